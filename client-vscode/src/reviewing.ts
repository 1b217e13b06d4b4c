// The decisions in the review queue that need more than one click.

import * as vscode from "vscode";

import { about, type Memory, type ReviewItem } from "./protocol";
import type { Server } from "./server";
import { headline, inert } from "./text";

const WAYS = {
  replaces: "replaces",
  narrows: "applies in a narrower scope than",
  exception: "is a 30-day exception to",
};

export async function settle(server: Server, item: ReviewItem): Promise<void> {
  const { memory: a, other: b } = item;
  if (!b) return;
  const choice = (way: string, label: string, first: Memory, second: Memory) => ({
    label,
    description: way === item.recommended && first === a ? `Recommended: ${inert(item.why)}` : "",
    detail: way === "replaces" ? `Keeps: ${headline(first.text)}` : undefined,
    argument: { ...about(first), way, other: second.id },
  });
  const choices = Object.entries(WAYS)
    .flatMap(([way, words]) => [choice(way, `A ${words} B`, a, b), choice(way, `B ${words} A`, b, a)])
    .concat(choice("both", "Both stand", a, b))
    .sort((one, another) => Number(!one.description) - Number(!another.description));
  const title = `A: ${headline(a.text, 36)}   B: ${headline(b.text, 36)}`;
  const picked = await vscode.window.showQuickPick(choices, { title, placeHolder: "How do they stand?" });
  if (picked) await server.command("pinlore.settle", picked.argument);
}

export async function relink(server: Server, memory: Memory): Promise<void> {
  const lost = memory.anchors.find((anchor) => anchor.resolved === null);
  if (!lost) return;
  const title = `Where is ${inert(lost.target)} now?`;
  const choices = [
    ...lost.suggestions.map((to) => ({ label: inert(to), to })),
    { label: "Somewhere else…", to: undefined },
  ];
  const picked = await vscode.window.showQuickPick(choices, { title });
  const to = picked && (picked.to ?? (await vscode.window.showInputBox({ title, value: lost.target })));
  if (to) await server.command("pinlore.relink", { ...about(memory), anchor: lost.target, to });
}

export async function archive(server: Server, memory: Memory): Promise<void> {
  await server.command("pinlore.archive", about(memory));
  const message = `${memory.status === "candidate" ? "Rejected" : "Archived"}: ${headline(memory.text, 80)}`;
  if (await vscode.window.showInformationMessage(message, "Undo")) {
    await server.command("pinlore.restore", about(memory));
  }
}

// Search by meaning, in a quick pick.

import * as vscode from "vscode";

import { reveal } from "./editor";
import { lookOf, stalenessOf } from "./kinds";
import type { Memory } from "./protocol";
import type { Server } from "./server";
import { headline, inert, messageOf } from "./text";

const PAUSE_MS = 150;

type Item = vscode.QuickPickItem & { memory?: Memory };

export function search(server: Server): void {
  const pick = vscode.window.createQuickPick<Item>();
  pick.placeholder = "Ask in your own words, such as: why are amounts integers?";
  // Not in the typings. Without it, VS Code puts literal matches before the server's best.
  Object.assign(pick, { sortByLabel: false });
  let timer: NodeJS.Timeout | undefined;
  pick.onDidChangeValue((query) => {
    clearTimeout(timer);
    pick.busy = true;
    timer = setTimeout(() => {
      void find(server, query).then((items) => {
        if (query !== pick.value) return;
        pick.items = items.map((item) => ({ ...item, alwaysShow: true }));
        pick.busy = false;
      });
    }, PAUSE_MS);
  });
  pick.onDidAccept(() => {
    const memory = pick.selectedItems[0]?.memory;
    if (memory) void reveal(memory);
  });
  pick.onDidHide(() => {
    clearTimeout(timer);
    pick.dispose();
  });
  pick.show();
}

async function find(server: Server, query: string): Promise<Item[]> {
  if (!query.trim()) return [];
  try {
    const projects = await server.request("pinlore/status");
    const found = await Promise.all(
      projects.map(({ root }) => server.request("pinlore/search", { uri: root, query })),
    );
    // The user's and the org's memories come back from every project.
    const memories = new Map(found.flatMap((each) => each.memories).map((memory) => [memory.uri, memory]));
    const notices = [...new Set(found.flatMap((each) => each.notices))];
    if (!memories.size) notices.unshift("Nothing relevant is recorded.");
    return [
      ...[...memories.values()].map(itemOf),
      ...notices.map((text) => ({ label: `$(info) ${inert(text)}` })),
    ];
  } catch (error) {
    return [{ label: `$(error) ${inert(messageOf(error))}` }];
  }
}

function itemOf(memory: Memory): Item {
  const places = memory.anchors.map((anchor) => anchor.resolved ?? anchor.target);
  const facts = [memory.kind, ...places, memory.updated ?? memory.created, stalenessOf(memory)];
  return {
    label: `$(${lookOf(memory).icon}) ${headline(memory.text)}`,
    detail: inert(facts.filter(Boolean).join(" · ")),
    memory,
  };
}

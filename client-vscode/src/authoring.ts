// Asking for a memory's words in an input box, where a client without a plugin would get a draft file.

import * as vscode from "vscode";

import { here } from "./editor";
import type { Argument } from "./protocol";
import type { Server } from "./server";
import { inert, messageOf } from "./text";

const HINTS: Record<string, string> = {
  decision: "What was decided, and why?",
  constraint: "What must stay true, and why?",
  pitfall: "What goes wrong here, and what works instead?",
};

const PROTECTIONS = [
  {
    label: "Signature",
    protect: "signature",
    detail: "Its name, parameters, defaults and types stay as they are.",
  },
  {
    label: "Compatible",
    protect: "compatible",
    detail: "It may change, so long as every existing call works.",
  },
  {
    label: "Content",
    protect: "content",
    detail: "Its code stays as it is. Comments and layout may change.",
  },
];

export async function runCommand(server: Server, command: string, argument: Argument): Promise<unknown> {
  if (argument.text !== undefined) return server.command(command, argument);
  if (command === "pinlore.record") {
    const kind = argument.kind ?? "decision";
    const symbol = argument.anchors?.[0]?.split("::").at(-1);
    const title = `Record a ${kind}${symbol ? ` on ${inert(symbol)}` : ""}`;
    return askAndSend(server, command, argument, { title, placeHolder: HINTS[kind] });
  }
  if (command === "pinlore.edit" || command === "pinlore.supersede") {
    const { memory } = await server.request("pinlore/history", argument);
    // An input box has one line, so a longer text is edited as a file.
    if (memory.text.includes("\n")) return server.command(command, argument);
    const title =
      command === "pinlore.edit" ? `Reword this ${memory.kind}` : "Replace it with a new conclusion";
    return askAndSend(server, command, argument, { title, value: memory.text });
  }
  return server.command(command, argument);
}

export async function protect(server: Server): Promise<void> {
  const place = here();
  const choice = await vscode.window.showQuickPick(PROTECTIONS, { title: "What must not change?" });
  if (choice) await server.command("pinlore.protect", { ...place, protect: choice.protect });
}

/** A refused text stays in the box, with the reason below it. */
function askAndSend(
  server: Server,
  command: string,
  argument: Argument,
  options: { title: string; placeHolder?: string; value?: string },
): Promise<void> {
  const box = vscode.window.createInputBox();
  box.title = options.title;
  box.placeholder = options.placeHolder;
  box.value = options.value ?? "";
  box.ignoreFocusOut = true;
  box.onDidChangeValue(() => (box.validationMessage = undefined));
  box.onDidAccept(async () => {
    if (box.busy || !box.value.trim()) return;
    box.busy = true;
    try {
      await server.command(command, { ...argument, text: box.value });
      box.hide();
    } catch (error) {
      box.validationMessage = inert(messageOf(error));
      box.busy = false;
    }
  });
  box.show();
  return new Promise((resolve) => {
    box.onDidHide(() => {
      box.dispose();
      resolve();
    });
  });
}

// The extension's own commands. The server's are registered by the language client.

import * as vscode from "vscode";

import { copyContext } from "./assistant";
import { protect, runCommand } from "./authoring";
import { here, reveal } from "./editor";
import type { Pages } from "./pages";
import { about, type Argument, type Memory } from "./protocol";
import { archive, relink, settle } from "./reviewing";
import { search } from "./search";
import type { Server } from "./server";
import { showError } from "./text";
import type { Row } from "./views/tree";

export function registerCommands(
  server: Server,
  pages: Pages,
  restart: () => Promise<void>,
): vscode.Disposable {
  const record = (kind: string) => () => runCommand(server, "pinlore.record", { ...here(), kind });
  const onMemory = (act: (memory: Memory) => unknown) => (row: Row) => row.memory && act(row.memory);
  const forward = (command: string) => onMemory((memory) => runCommand(server, command, about(memory)));
  const commands: Record<string, (argument: never) => unknown> = {
    recordDecision: record("decision"),
    recordConstraint: record("constraint"),
    recordPitfall: record("pitfall"),
    protectSymbol: () => protect(server),
    search: () => {
      search(server);
    },
    showReview: () => vscode.commands.executeCommand("pinlore.review.focus"),
    copyContext: () => copyContext(server),
    restart,
    showOutput: () => {
      server.output.show();
    },
    reveal,
    history: (argument: Argument) => pages.showHistory(argument),
    "item.accept": forward("pinlore.confirm"),
    "item.edit": forward("pinlore.edit"),
    "item.supersede": forward("pinlore.supersede"),
    "item.open": forward("pinlore.open"),
    "item.reject": onMemory((memory) => archive(server, memory)),
    "item.archive": onMemory((memory) => archive(server, memory)),
    "item.history": onMemory((memory) => pages.showHistory(about(memory))),
    "item.relink": onMemory((memory) => relink(server, memory)),
    "item.compare": ({ review }: Row) => review && pages.compare(review),
    "item.settle": ({ review }: Row) => review && settle(server, review),
    "item.approve": ({ approval }: Row) => approval && server.command("pinlore.approve", approval),
  };
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`pinlore.${name}`, async (argument: never) => {
        // A click on a list that is being redrawn comes without its row.
        if (name.startsWith("item.") && (argument as Row | undefined) === undefined) return;
        try {
          await run(argument);
        } catch (error) {
          showError(error);
        }
      }),
    ),
  );
}

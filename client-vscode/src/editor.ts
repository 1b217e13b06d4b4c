// Where the person is in the editor.

import * as vscode from "vscode";

import type { Argument, Memory } from "./protocol";

/** The file being worked on, also while a chat or an output pane has the focus. */
export function currentEditor(): vscode.TextEditor | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  return [activeTextEditor, ...visibleTextEditors].find((editor) => editor?.document.uri.scheme === "file");
}

/** The cursor, as a command's place. With no file open, it is the whole project. */
export function here(): Argument {
  const editor = currentEditor();
  if (!editor) return { anchors: [] };
  const { line, character } = editor.selection.active;
  return { uri: editor.document.uri.toString(), position: { line, character } };
}

/** Show a memory's code, or else its record. */
export async function reveal(memory: Memory): Promise<void> {
  const start = memory.location?.range.start;
  await vscode.window.showTextDocument(vscode.Uri.parse(memory.location?.uri ?? memory.uri), {
    selection: start && new vscode.Range(start.line, start.character, start.line, start.character),
  });
}

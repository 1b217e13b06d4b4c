// A mark beside each symbol that has a memory.

import * as vscode from "vscode";

import { LOOKS, lookOf } from "./kinds";
import type { Server } from "./server";

export class Gutter implements vscode.Disposable {
  private readonly types: vscode.TextEditorDecorationType[];

  constructor(
    private readonly server: Server,
    extension: vscode.Uri,
  ) {
    this.types = LOOKS.map(({ mark }) =>
      vscode.window.createTextEditorDecorationType({
        gutterIconPath: vscode.Uri.joinPath(extension, "media", `${mark}.svg`),
        gutterIconSize: "contain",
      }),
    );
  }

  refresh(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      if (editor.document.uri.scheme === "file") void this.mark(editor);
    }
  }

  dispose(): void {
    for (const type of this.types) type.dispose();
  }

  private async mark(editor: vscode.TextEditor): Promise<void> {
    const wanted = vscode.workspace.getConfiguration("pinlore").get<boolean>("gutterMarks");
    const uri = editor.document.uri.toString();
    const pins = wanted ? await this.server.peek("pinlore/memories", { uri }) : [];
    const lookByLine = new Map<number, number>();
    for (const { memory, selectionRange } of pins ?? []) {
      const { line } = selectionRange.start;
      lookByLine.set(line, Math.min(LOOKS.indexOf(lookOf(memory)), lookByLine.get(line) ?? Infinity));
    }
    this.types.forEach((type, index) => {
      const lines = [...lookByLine].filter(([, look]) => look === index);
      editor.setDecorations(
        type,
        lines.map(([line]) => new vscode.Range(line, 0, line, 0)),
      );
    });
  }
}

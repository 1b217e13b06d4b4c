// A tree view over rows that are fetched whole, and only while the view is on show.

import * as vscode from "vscode";

import { iconOf, stalenessOf } from "../kinds";
import { card } from "../pages";
import type { Argument, Memory, ReviewItem } from "../protocol";
import { headline } from "../text";

/** Its `contextValue` is a list of words, which the menus in package.json look for. */
export interface Row extends Pick<vscode.TreeItem, keyof vscode.TreeItem> {
  children?: Row[];
  memory?: Memory;
  review?: ReviewItem;
  approval?: Argument;
}

export class Tree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view: vscode.TreeView<Row>;
  private rows: Row[] = [];
  private loads = 0;

  constructor(
    id: string,
    private readonly load: () => Promise<Row[]>,
  ) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
    this.view.onDidChangeVisibility(() => this.refresh());
  }

  /** Redraws only if something differs, since a redraw flickers and this is called on every edit. */
  async refresh(): Promise<void> {
    if (!this.view.visible) return;
    const ticket = ++this.loads;
    const rows = await this.load();
    if (ticket !== this.loads || JSON.stringify(rows) === JSON.stringify(this.rows)) return;
    this.rows = rows;
    this.changed.fire(undefined);
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  getChildren(row?: Row): Row[] {
    return row ? (row.children ?? []) : this.rows;
  }

  dispose(): void {
    this.view.dispose();
  }
}

export function group(row: Row, children: Row[], expanded = true): Row {
  const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
  return { ...row, children, collapsibleState: !children.length ? None : expanded ? Expanded : Collapsed };
}

export function memoryRow(memory: Memory, ...tags: string[]): Row {
  const writable = memory.layer === "org" ? [] : [memory.status, ...tags];
  return {
    label: headline(memory.text),
    description: stalenessOf(memory),
    tooltip: card(memory),
    iconPath: iconOf(memory),
    contextValue: ["memory", ...writable].join(" "),
    command: { command: "pinlore.reveal", title: "Show", arguments: [memory] },
    memory,
  };
}

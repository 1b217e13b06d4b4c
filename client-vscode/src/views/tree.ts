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

  constructor(
    id: string,
    private readonly load: () => Promise<Row[]>,
  ) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
  }

  refresh(): void {
    this.changed.fire(undefined);
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  getChildren(row?: Row): Row[] | Promise<Row[]> {
    return row ? (row.children ?? []) : this.load();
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

// The count in the status bar.

import * as vscode from "vscode";

import type { Status } from "./protocol";
import { count } from "./text";

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("pinlore", vscode.StatusBarAlignment.Left);

  constructor() {
    this.item.name = "Pinlore";
  }

  /** `projects` is undefined while the server is not running. */
  show(projects: Status[] | undefined): void {
    const total = (key: "memories" | "rules" | "review") =>
      projects?.reduce((sum, each) => sum + each[key], 0) ?? 0;
    const jobs = projects?.flatMap((each) => each.jobs) ?? [];
    const warnings = [
      ...(projects?.flatMap((each) => each.warnings) ?? ["The server is not running. Click to start it."]),
      ...jobs
        .filter((job) => job.state === "failed")
        .map((job) => `Background ${job.name} failed: ${job.detail}`),
    ];
    const running = jobs
      .filter((job) => job.state === "running")
      .map((job) => `Background ${job.name} is running.`);
    const icon = warnings.length ? "warning" : running.length ? "sync~spin" : "pinned";
    const waiting = total("review") ? ` · ${total("review")} to review` : "";
    const summary = `Pinlore: ${count(total("memories"), "memory", "memories")}, ${count(total("rules"), "rule")}`;
    this.item.text = `$(${icon}) ${projects ? `${total("memories")}${waiting}` : "Pinlore"}`;
    this.item.tooltip = [summary, ...running, ...warnings].join("\n");
    this.item.command = projects ? "workbench.view.extension.pinlore" : "pinlore.restart";
    if (total("memories") || total("review") || warnings.length) this.item.show();
    else this.item.hide();
  }

  dispose(): void {
    this.item.dispose();
  }
}

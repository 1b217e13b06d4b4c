// Finding the server: the setting, then PATH. An untrusted folder has no say in it.

import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

export function findExecutable(): string | undefined {
  return candidates().find(isExecutable);
}

export function whyMissing(): string {
  const chosen = setting();
  return chosen
    ? `Pinlore's server is not at "${chosen}". Correct the setting pinlore.path, or clear it to use PATH.`
    : 'Pinlore\'s server is not on PATH. Install it with "pipx install ." in a clone of Pinlore, or set pinlore.path.';
}

export function environment(): Record<string, string> {
  // A folder can bring its own .git/config, and that can name programs for git to run.
  return vscode.workspace.isTrusted ? {} : { GIT_DIR: os.devNull };
}

function setting(): string {
  // In an untrusted folder, VS Code leaves out the workspace's value: see `restrictedConfigurations`.
  return vscode.workspace.getConfiguration("pinlore").get<string>("path", "").trim();
}

function candidates(): string[] {
  const name = setting().replace(/^~(?=[/\\])/, os.homedir()) || "pinlore";
  const endings = process.platform === "win32" && !path.extname(name) ? [".exe"] : [""];
  return places(name).flatMap((place) => endings.map((ending) => place + ending));
}

function places(name: string): string[] {
  if (path.isAbsolute(name)) return [name];
  const { isTrusted, workspaceFolders } = vscode.workspace;
  if (name !== path.basename(name)) {
    const relative = name.replace("${workspaceFolder}", ".");
    return isTrusted ? (workspaceFolders ?? []).map((folder) => path.join(folder.uri.fsPath, relative)) : [];
  }
  return (process.env.PATH ?? "")
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder))
    .filter((folder) => isTrusted || !vscode.workspace.getWorkspaceFolder(vscode.Uri.file(folder)))
    .map((folder) => path.join(folder, name));
}

function isExecutable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

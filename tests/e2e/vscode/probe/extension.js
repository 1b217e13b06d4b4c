// Stands where other extensions would: it starts a Python language server, and calls the tool as a chat does.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

exports.activate = () => {
  const python = { command: "ty", args: ["server"] };
  new LanguageClient("ty", python, { documentSelector: [{ scheme: "file", language: "python" }] }).start();
  vscode.commands.registerCommand("probe.invokeTool", async () => {
    const result = await vscode.lm.invokeTool("pinlore_context", { input: {} });
    require("node:fs").writeFileSync(`${process.env.HOME}/tool-result.txt`, result.content[0].value);
  });
};

"""Where each assistant keeps its settings, and what Pinlore's entries there look like."""

import os
import sys
from typing import Any, NamedTuple

from pinlore_server.hooks.entry import DEADLINE, DEADLINES
from pinlore_server.hooks.tools import MCP_TOOLS
from pinlore_server.install import launching

Json = dict[str, Any]


class Client(NamedTuple):
    name: str
    title: str
    program: str
    home: tuple[str, str]
    """The variable that moves its folder, and that folder's name in the user's home."""
    hooks: tuple[str, str]
    """The file for hooks: from the project's root, and from the client's own folder."""
    servers: tuple[tuple[str, ...], str]
    """The files for MCP servers, likewise."""
    events: dict[str, str]
    """The moment of each event that Pinlore listens to."""
    tools: str
    """A matcher for the tools that it judges."""
    trust: str
    """What the user must still do before the hooks run."""
    signs: tuple[str, ...] = ()
    """Files that show a project uses it, besides its folder."""

    def folder(self) -> str:
        variable, name = self.home
        return os.environ.get(variable) or os.path.join(os.path.expanduser("~"), name)

    def hooks_file(self, root: str | None) -> str:
        """A project's, or without a root the user's."""
        return os.path.join(root, self.hooks[0]) if root else os.path.join(self.folder(), self.hooks[1])

    def server_files(self, root: str | None) -> list[str]:
        if root:
            return [os.path.join(root, name) for name in self.servers[0]]
        is_beside = self.name == "claude-code" and not os.environ.get(self.home[0])
        return [os.path.join(os.path.dirname(self.folder()) if is_beside else self.folder(), self.servers[1])]

    @property
    def is_flat(self) -> bool:
        """Whether its hooks are listed directly under each event, in a file with a `version`."""
        return self.name in ("copilot", "cursor")

    def hook_entry(self, event: str, executable: str | None) -> Json:
        moment = self.events[event]
        margin = 1 if moment == "end" else 5  # Codex allows an end three seconds.
        seconds = int(DEADLINES.get(moment, DEADLINE)) + margin
        announces = event == "SessionStart"
        posix = launching.hook_command(self.name, executable, announces=announces)
        powershell = launching.powershell_command(self.name, executable)
        command = powershell if sys.platform == "win32" and self.name != "claude-code" else posix
        matcher = {"matcher": self.tools} if moment in ("before", "after") and self.tools else {}
        if self.name == "copilot":
            return {
                "type": "command",
                "bash": posix,
                "powershell": powershell,
                "timeoutSec": seconds,
            } | matcher
        if self.name == "cursor":
            return {"command": command, "timeout": seconds} | matcher
        timeout = seconds * 1000 if self.name == "gemini" else seconds
        return matcher | {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}


_COMMON_EVENTS = {
    "SessionStart": "start",
    "SubagentStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PreCompact": "compact",
    "Stop": "stop",
    "SessionEnd": "end",
}
_CAMEL_CASE_EVENTS = {
    "sessionStart": "start",
    "preToolUse": "before",
    "postToolUse": "after",
    "postToolUseFailure": "after",
    "preCompact": "compact",
    "sessionEnd": "end",
}

CLIENTS = {
    client.name: client
    for client in (
        Client(
            "claude-code",
            "Claude Code",
            "claude",
            ("CLAUDE_CONFIG_DIR", ".claude"),
            (".claude/settings.json", "settings.json"),
            ((".mcp.json",), ".claude.json"),
            _COMMON_EVENTS | {"PostToolUseFailure": "after"},
            f"^(Bash|Monitor|Read|Grep|Edit|MultiEdit|Write|NotebookEdit|mcp__.*{MCP_TOOLS})$",
            "Start Claude Code again. If it asks, trust the folder and approve the `pinlore` MCP server.",
            ("CLAUDE.md",),
        ),
        Client(
            "codex",
            "Codex",
            "codex",
            ("CODEX_HOME", ".codex"),
            (".codex/hooks.json", "hooks.json"),
            ((".codex/config.toml",), "config.toml"),
            _COMMON_EVENTS,
            f"^(Bash|apply_patch|mcp__.*{MCP_TOOLS})$",
            "Start Codex, trust the project, then trust Pinlore's hooks in `/hooks`. Until you do, and after "
            "any change to them, Codex skips them without a word.",
        ),
        Client(
            "gemini",
            "Gemini CLI",
            "gemini",
            ("", ".gemini"),
            (".gemini/settings.json", "settings.json"),
            ((".gemini/settings.json",), "settings.json"),
            {
                "SessionStart": "start",
                "BeforeAgent": "prompt",
                "BeforeTool": "before",
                "AfterTool": "after",
                "PreCompress": "compact",
                "AfterAgent": "stop",
                "SessionEnd": "end",
            },
            f"^(run_shell_command|read_file|grep_search|replace|write_file|mcp_.*{MCP_TOOLS})$",
            "Start Gemini again and trust the folder. It warns once of the new hooks, then runs them.",
            ("GEMINI.md",),
        ),
        Client(
            "copilot",
            "Copilot",
            "copilot",
            ("COPILOT_HOME", ".copilot"),
            (".github/hooks/pinlore.json", "hooks/pinlore.json"),
            ((".mcp.json", ".vscode/mcp.json"), "mcp-config.json"),
            _CAMEL_CASE_EVENTS | {"userPromptSubmitted": "prompt", "agentStop": "stop"},
            f"^(bash|view|grep|edit|create|apply_patch|.*{MCP_TOOLS})$",
            "Start Copilot and trust the folder; in an untrusted one, `copilot -p` skips hooks without a "
            "word. In VS Code, trust the workspace and start the `pinlore` MCP server.",
            (".github/copilot-instructions.md",),
        ),
        Client(
            "cursor",
            "Cursor",
            "cursor",
            ("", ".cursor"),
            (".cursor/hooks.json", "hooks.json"),
            ((".cursor/mcp.json",), "mcp.json"),
            _CAMEL_CASE_EVENTS | {"beforeSubmitPrompt": "prompt", "stop": "stop"},
            "",
            "Reload Cursor, trust the workspace, and approve the `pinlore` MCP server in its settings.",
            (".cursorrules",),
        ),
    )
}

"""Codex. It speaks Claude Code's protocol, but a key that it does not know voids a refusal."""

from pinlore_server.hooks.events import Json, all_text, exit_code
from pinlore_server.hooks.hosts.claude_code import ClaudeCode


class Codex(ClaudeCode):
    client = "codex"
    can_ask = False  # It runs the tool.

    def outcome(self, payload: Json) -> tuple[bool | None, str]:
        output = all_text(payload.get("tool_response"))
        # It gives a patch's exit code, and not a command's.
        code = exit_code(output[:20], "Exit code:") if output.startswith("Exit code:") else None
        return None if code is None else code == 0, output

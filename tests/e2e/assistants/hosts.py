"""Each real assistant, set up to trust the project and to talk to the mock model alone."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.e2e.assistants import tools
from tests.e2e.isolation import clean_environment, without_network
from tests.support import need_tool

KEY = "made-up-key"


class Run(NamedTuple):
    requests: list[str]
    """The text of each request to the model."""
    output: str


class Host:
    client = ""

    def __init__(self, repo, home):
        need_tool("npm")
        self.repo, self.home, self.programs = repo, Path(home), tools.install()

    def run(self, prompt, turns, *options):
        """Pinlore is left off PATH, so the hooks must find it as they would when it is in a venv."""
        command, variables = self.prepare(prompt)
        script, log = self.write("script.json", json.dumps(turns)), self.home / "requests.jsonl"
        mock = [sys.executable, Path(__file__).with_name("mock_model.py"), script, log]
        env = clean_environment(self.home, need_tool("node")) | variables
        env |= {name: os.environ[name] for name in ("PINLORE_HOME", "GIT_CONFIG_GLOBAL")}
        done = subprocess.run(
            without_network([*mock, *command, *options]),
            cwd=self.repo.root,
            env=env,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        requests = ["\n".join(_texts(json.loads(line))) for line in log.read_text().splitlines()]
        return Run(requests, done.stdout + done.stderr)

    def write(self, path, text):
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def path(self, name):
        return str(self.repo.root / name)


class ClaudeCode(Host):
    client = "claude-code"

    def prepare(self, prompt):
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY")
        variables = dict.fromkeys(quiet, "1") | {"ANTHROPIC_BASE_URL": "{url}", "ANTHROPIC_API_KEY": KEY}
        options = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
        return [tools.claude(), "-p", prompt, *options], variables

    def read(self, name):
        return {"tool": "Read", "input": {"file_path": self.path(name)}}

    def edit(self, name, old, new):
        return {"tool": "Edit", "input": {"file_path": self.path(name), "old_string": old, "new_string": new}}

    def shell(self, command):
        return {"tool": "Bash", "input": {"command": command}}


class Codex(Host):
    client = "codex"

    def prepare(self, prompt):
        self.write(
            ".codex/config.toml",
            f"""
            model = "gpt-5.5"
            model_provider = "mock"
            check_for_update_on_startup = false
            analytics.enabled = false
            features = {{ plugins = false, apps = false, daemon_updates = false, daemon_auto_start = false }}
            model_providers.mock = {{ name = "mock", wire_api = "responses", env_key = "MOCK_KEY" }}
            projects.{json.dumps(str(self.repo.root), ensure_ascii=False)}.trust_level = "trusted"
            """,
        )
        # The hooks are this test's own, so it trusts them as a user would in `/hooks`.
        options = ["--dangerously-bypass-hook-trust", "-s", "workspace-write"]
        address = ["-c", 'model_providers.mock.base_url="{url}/v1"']
        return [self.programs / "codex", "exec", *options, *address, prompt], {"MOCK_KEY": KEY}

    def read(self, name):
        return self.shell(f"cat {name}")

    def edit(self, name, old, new):
        patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return {"tool": "apply_patch", "input": patch}

    def shell(self, command):
        return {"tool": "exec_command", "input": {"cmd": command}}


class Gemini(Host):
    client = "gemini"

    def prepare(self, prompt):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False},
        }
        self.write(".gemini/settings.json", json.dumps(settings))
        self.write(".gemini/trustedFolders.json", json.dumps({str(self.repo.root): "TRUST_FOLDER"}))
        command = [self.programs / "gemini", "-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", prompt]
        return command, {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": "{url}"}

    def read(self, name):
        return {"tool": "read_file", "input": {"file_path": name}}

    def edit(self, name, old, new):
        arguments = {"file_path": name, "instruction": "Edit it.", "old_string": old, "new_string": new}
        return {"tool": "replace", "input": arguments}

    def shell(self, command):
        return {"tool": "run_shell_command", "input": {"command": command}}


class Copilot(Host):
    client = "copilot"

    def prepare(self, prompt):
        self.write(".copilot/config.json", json.dumps({"trustedFolders": [str(self.repo.root)]}))
        variables = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": "{url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "gpt-4.1",
        }
        return [self.programs / "copilot", "-p", prompt, "--allow-all-tools"], variables

    def read(self, name):
        return {"tool": "view", "input": {"path": self.path(name)}}

    def edit(self, name, old, new):
        return {"tool": "edit", "input": {"path": self.path(name), "old_str": old, "new_str": new}}

    def shell(self, command):
        return {"tool": "bash", "input": {"command": command, "description": "Run it."}}


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)

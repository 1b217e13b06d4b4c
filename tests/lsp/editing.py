"""An editor for tests: pytest-lsp's client on the real server, behind calls that block."""

import asyncio
import json
import time
from pathlib import Path

import pytest_lsp
from lsprotocol import types
from pygls.protocol import JsonRPCNotification, JsonRPCResponseMessage
from pygls.uris import to_fs_path

from tests.support import PINLORE

CURSOR = "‸"
ERROR, WARNING, INFORMATION, HINT = 1, 2, 3, 4
PATIENCE = 60


class Editor:
    """Paths are from `root`. A place is a piece of the text; the cursor is at `‸`, or at its start."""

    def __init__(self, root=None, *, profile="visual-studio-code", encoding="utf-16", options=None):
        self.root, self.encoding = root, encoding
        self.texts, self.versions, self.published, self.changes = {}, {}, {}, []
        self.loop = asyncio.new_event_loop()
        self.client = client = pytest_lsp.make_test_lsp_client()
        for kind in (JsonRPCResponseMessage, JsonRPCNotification):
            client.protocol._converter.register_structure_hook(kind, lambda data, kind: kind(**data))
        # lsprotocol would take every code action that has a command for a bare command.
        typed = client.protocol.get_result_type
        client.protocol.get_result_type = lambda method: None if "codeAction" in method else typed(method)
        client.protocol.fm.features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = self._on_diagnostics
        client.feature("pinlore/changed")(lambda params: self.changes.append(params))
        client.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda params: None)
        capabilities = pytest_lsp.client_capabilities(profile) if profile else types.ClientCapabilities()
        capabilities.general = types.GeneralClientCapabilities(position_encodings=[encoding])
        params = types.InitializeParams(
            client_info=types.ClientInfo(name=profile or "plain"),
            capabilities=capabilities,
            root_uri=root and root.as_uri(),
            initialization_options=options,
        )
        self._run(client.start_io(PINLORE, "lsp"))
        self.capabilities = self._run(client.initialize_session(params)).capabilities

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._run(self.client.shutdown_session())
        self._run(self.client.stop())
        self.loop.close()

    def uri(self, path=""):
        return path if str(path).startswith("file:") else (self.root / path).as_uri()

    def add_folder(self, folder):
        event = {"added": [{"uri": folder.as_uri(), "name": folder.name}], "removed": []}
        self.notify("workspace/didChangeWorkspaceFolders", {"event": event})

    def remove_folder(self, folder):
        event = {"removed": [{"uri": folder.as_uri(), "name": folder.name}], "added": []}
        self.notify("workspace/didChangeWorkspaceFolders", {"event": event})

    def open(self, path, text=None):
        self.texts[path] = (self.root / path).read_bytes().decode() if text is None else text
        self.versions[path] = self.versions.get(path, 0) + 1
        document = {"uri": self.uri(path), "languageId": "", "version": self.versions[path]}
        self.notify("textDocument/didOpen", {"textDocument": document | {"text": self.texts[path]}})
        return self.diagnostics(path)

    def type(self, path, old, new, *, wait=True):
        """Replace some text without saving, and return the diagnostics."""
        assert old in self.texts[path]
        self.texts[path] = self.texts[path].replace(old, new) if old else self.texts[path] + new
        self.versions[path] += 1
        document = {"uri": self.uri(path), "version": self.versions[path]}
        changes = [{"text": self.texts[path]}]
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})
        return self.diagnostics(path) if wait else None

    def save(self, path):
        (self.root / path).write_bytes(self.texts[path].encode())
        self.notify("textDocument/didSave", {"textDocument": {"uri": self.uri(path)}})

    def close(self, path):
        del self.texts[path]
        self.notify("textDocument/didClose", {"textDocument": {"uri": self.uri(path)}})

    def diagnostics(self, path):
        """Those last published for the latest text of an open file, or for a closed one."""
        uri, version = self.uri(path), self.versions[path] if path in self.texts else None
        self.until(lambda: uri in self.published and self.published[uri].get("version") == version)
        return self.published[uri]["diagnostics"]

    def at(self, path, place):
        text = self.texts[path]
        before = text[: text.index(place.replace(CURSOR, "")) + max(place.find(CURSOR), 0)]
        line = before.rpartition("\n")[2]
        units = (
            len(line.encode(self.encoding + "-le" * (self.encoding != "utf-8"))) * 8 // int(self.encoding[4:])
        )
        return {"line": before.count("\n"), "character": units}

    def ask(self, method, path, place, **more):
        params = {"textDocument": {"uri": self.uri(path)}, "position": self.at(path, place)}
        return self.request(method, params | more)

    def hover(self, path, place):
        found = self.ask("textDocument/hover", path, place)
        return found["contents"]["value"] if found else ""

    def actions(self, path, place, **context):
        """By title."""
        where = dict.fromkeys(("start", "end"), self.at(path, place))
        params = {
            "textDocument": {"uri": self.uri(path)},
            "range": where,
            "context": {"diagnostics": []} | context,
        }
        return {action["title"]: action for action in self.request("textDocument/codeAction", params)}

    def act(self, path, place, title):
        """Pick the one code action whose title starts so."""
        offered = self.actions(path, place)
        (command,) = (action["command"] for name, action in offered.items() if name.startswith(title))
        return self.request(
            "workspace/executeCommand", {key: command[key] for key in ("command", "arguments")}
        )

    def command(self, name, **argument):
        argument = {"uri": self.uri()} | argument
        return self.request(
            "workspace/executeCommand", {"command": f"pinlore.{name}", "arguments": [argument]}
        )

    def pinlore(self, name, **params):
        return self.request(f"pinlore/{name}", {"uri": self.uri()} | params)

    def shown(self):
        """The next file that the server opens, and the line."""
        self.until(lambda: self.client.shown_documents)
        shown = self.client.shown_documents.pop(0)
        return Path(to_fs_path(shown.uri)), shown.selection.start.line

    @property
    def messages(self):
        return [each.message for each in self.client.messages]

    def request(self, method, params=None):
        async def send():
            return await self.client.protocol.send_request_async(method, self._typed(method, params))

        return self._plain(self._run(send()))

    def notify(self, method, params):
        async def send():
            self.client.protocol.notify(method, self._typed(method, params))
            await asyncio.sleep(0)

        self._run(send())

    def until(self, condition):
        """Let messages arrive until something is so, and return it."""
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            assert time.monotonic() < deadline, f"It never happened. The server said: {self.messages}"
            self._run(asyncio.sleep(0.01))
        return found

    def _typed(self, method, params):
        kind = types.METHOD_TO_TYPES.get(method, [None] * 3)[2]
        return self.client.protocol._converter.structure(params, kind) if kind else params

    def _plain(self, value):
        return json.loads(json.dumps(value, default=self.client.protocol._serialize_message))

    def _on_diagnostics(self, params):
        self.published[params.uri] = self._plain(params)

    def _run(self, work):
        return self.loop.run_until_complete(asyncio.wait_for(work, PATIENCE))


def summary(diagnostics):
    """Each one's severity, memory and line."""
    return [(each["severity"], each.get("code"), each["range"]["start"]["line"]) for each in diagnostics]

"""The least of an MCP client, on the real server's stdio."""

import contextlib
import itertools
import json
import subprocess

from tests.support import PINLORE


class Client:
    def __init__(self, process):
        self.process = process
        self._ids = itertools.count()
        about = {"name": "tester", "version": "1"}
        self.greeting = self.request(
            "initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=about
        )
        self.send(method="notifications/initialized")

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0"} | message), file=self.process.stdin, flush=True)

    def request(self, method, **params):
        id = next(self._ids)
        self.send(id=id, method=method, params=params)
        reply = json.loads(self.process.stdout.readline())
        assert reply["id"] == id
        return reply["result"]

    def call(self, tool, **arguments):
        return self.request("tools/call", name=tool, arguments=arguments)

    def recall(self, query):
        return [
            memory["text"] for memory in self.call("recall", query=query)["structuredContent"]["memories"]
        ]


@contextlib.contextmanager
def connected(repo):
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [PINLORE, "mcp"], cwd=repo.root, stdin=pipe, stdout=pipe, encoding="utf-8"
    ) as process:
        try:
            yield Client(process)
        finally:
            process.terminate()

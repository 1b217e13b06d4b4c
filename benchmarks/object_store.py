"""A real S3-compatible server on loopback: SeaweedFS, from conda-forge."""

import contextlib
import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from tests.e2e import conda

BUCKET = "standards"
_KEY, _SECRET = "made-up-key", "made-up-secret"


class ObjectStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._program = str(conda.install("seaweedfs", "4.18") / "bin" / "weed")
        self._ports = dict(zip(("master", "volume", "filer", "s3"), _free_port_pairs(4), strict=True))
        self.env = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._ports['s3'][0]}",
            "AWS_ACCESS_KEY_ID": _KEY,
            "AWS_SECRET_ACCESS_KEY": _SECRET,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        """What a client needs."""

    def start(self) -> None:
        identity = {
            "name": "test",
            "credentials": [{"accessKey": _KEY, "secretKey": _SECRET}],
            "actions": ["Admin"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = [
            "-ip=127.0.0.1", "-dir=.", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0",
            "-master.peers=none", "-master.telemetry=false", "-master.volumeSizeLimitMB=1024",
            "-volume.max=32", "-volume.minFreeSpace=100MiB",
            "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
        ]  # fmt: skip
        for part, (http, grpc) in self._ports.items():
            options += [f"-{part}.port={http}", f"-{part}.port.grpc={grpc}"]
        alone = {"HOME": str(self.folder)}
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                [self._program, "server", *options], cwd=self.folder, env=alone, stdout=log, stderr=log
            )
        deadline = time.monotonic() + 90
        while not _is_open(self._ports["s3"][0]):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError((self.folder / "log").read_text()[-2000:])
            time.sleep(0.1)
        master = "127.0.0.1:{}.{}".format(*self._ports["master"])
        subprocess.run(
            [self._program, "shell", f"-master={master}"],
            input=f"s3.bucket.create -name {BUCKET}\n".encode(),
            cwd=self.folder,
            env=alone,
            capture_output=True,
            timeout=60,
        )

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def object_store(folder: Path) -> Iterator[ObjectStore]:
    os.makedirs(folder, exist_ok=True)
    store = ObjectStore(folder)
    try:
        store.start()
        yield store
    finally:
        store.stop()


def _free_port_pairs(count: int) -> list[tuple[int, int]]:
    with contextlib.ExitStack() as stack:
        taken = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2 * count)]
        ports = [each.getsockname()[1] for each in taken]
    return list(zip(ports[::2], ports[1::2], strict=True))


def _is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

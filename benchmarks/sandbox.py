"""What `pinlore run` adds to a command in a repository of 10,000 files."""

import statistics
import sys

from benchmarks.support import PINLORE, Workspace, milliseconds, report, workspace

FILES = 10_000
ROUNDS = 15
MOST_ADDED = 250
SUFFIXES = ("py", "py", "py", "ts", "md", "html", "json", "yaml", "txt", "png")
COMMANDS = {
    "a command that writes nothing": "true",
    "a command that changes a file": "date +%N > p0/m0/f8.txt",
    "a command that edits a guarded file": "date +'x = 1%N' >> p0/m0/f0.py",
}


def furnish(space: Workspace) -> None:
    for n in range(FILES):
        file = space.root / f"p{n // 100}/m{n // 10 % 10}/f{n % 10}.{SUFFIXES[n % 10]}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"def handle(request, retries={n}):\n    return request.send(retries)\n")
    space.commit()
    (space.root / ".env").write_text("KEY=value\n")
    rule = {"kind": "constraint", "enforce": "block"}
    space.add_all(
        [
            *(
                rule
                | {
                    "text": f"Clients call handler {n}.",
                    "anchors": [f"p{n}/m0/f0.py::handle"],
                    "protect": "signature",
                }
                for n in range(20)
            ),
            rule | {"text": "Releases go through CI.", "forbid_command": ["git push"]},
        ]
    )


def added(space: Workspace, script: str) -> float:
    """The median difference between whole processes, run in turn."""
    command = ("sh", "-c", script)
    return statistics.median(
        milliseconds(lambda: space.run(PINLORE, "run", "--", *command))
        - milliseconds(lambda: space.run(*command))
        for _ in range(ROUNDS)
    )


def main() -> bool:
    with workspace() as space:
        furnish(space)
        met = [
            report(f"run adds to {name}", added(space, script), "ms", most=MOST_ADDED)
            for name, script in COMMANDS.items()
        ]
        deleting = milliseconds(lambda: space.run(PINLORE, "run", "--", "sh", "-c", "rm -r p*/m[1-9]"))
        report(f"a run that deletes {FILES * 9 // 10:,} files", deleting, "ms")
        report("undoing it", milliseconds(lambda: space.run(PINLORE, "undo")), "ms")
        restored = sum(1 for _ in space.root.glob("p*/m*/f*")) == FILES
    return all(met) and restored


if __name__ == "__main__":
    sys.exit(0 if main() else 1)

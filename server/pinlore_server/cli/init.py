"""`pinlore init`."""

import os

from pinlore_indexing import disk
from pinlore_indexing.errors import Refusal
from pinlore_memory import org
from pinlore_memory.project import Project
from pinlore_server.cli import terminal
from pinlore_server.cli.common import Json, open_store, shown_path

_FILES = {
    "config.toml": """\
# This project's settings. It may tighten what each user has chosen, and never loosen it.
#
# [gate]
# profile = "strict"
#
# [org]
# recommend = ["https://git.example.com/acme/standards.git"]
""",
    "memories/README.md": """\
Each file here is one memory of this project: a constraint, a decision or a pitfall, pinned to code.
Edit and review them like code. `pinlore list` shows them all, and `pinlore add` records a new one.
""",
}


def init(as_json: Json = False) -> None:
    """Set up Pinlore in this project. Running it again changes nothing."""
    project = Project.find()
    created = [name for name, text in _FILES.items() if _create(project, name, text)]
    store = open_store()
    if as_json:
        terminal.print_json({"root": project.root, "created": [f".pinlore/{name}" for name in created]})
        return
    folder = shown_path(project, project.shared_dir)
    terminal.say(
        ("Set up" if created else "Already set up:", "green"), f" {folder}. Commit it with your code."
    )
    for url in org.recommended(store.project):
        terminal.say(
            f"This project recommends the standards at {url}. Accept them with `pinlore org add URL`."
        )


def _create(project: Project, name: str, text: str) -> bool:
    file = os.path.join(project.shared_dir, name)
    if project.relative(os.path.dirname(file)) is None:
        raise Refusal(f"{os.path.dirname(file)} links out of the project. Replace it with a real folder.")
    if os.path.lexists(file):
        return False
    disk.write_atomically(file, text.encode())
    return True

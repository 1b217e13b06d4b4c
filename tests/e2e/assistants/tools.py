"""The pinned assistants. `python -m tests.e2e.assistants.tools` installs them into .tools/assistants."""

import subprocess

from filelock import FileLock

from tests.support import ROOT

PACKAGES = (
    "@anthropic-ai/claude-code@2.1.358",
    "@openai/codex@0.177.3",
    "@google/gemini-cli@0.72.0",
    "@github/copilot@1.0.102",
)
FOLDER = ROOT / ".tools" / "assistants"


def install():
    """Returns the folder of their commands."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    receipt = FOLDER / "installed"
    with FileLock(FOLDER / "lock"):
        if not receipt.exists() or receipt.read_text().split() != list(PACKAGES):
            options = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error"]
            subprocess.run(["npm", "install", "--prefix", FOLDER, *options, *PACKAGES], check=True)
            receipt.write_text("\n".join(PACKAGES))
    return FOLDER / "node_modules" / ".bin"


def claude():
    """Its binary, which the package's install script would otherwise have to put in place."""
    return next(FOLDER.glob("node_modules/@anthropic-ai/claude-code-*/claude"))


if __name__ == "__main__":
    print(install())

"""Flask's own test suite gives the same results inside the sandbox as outside."""

import re
import shutil
import subprocess
import sys

from benchmarks.support import release
from tests.support import need_tool

FLASK = "3.1.2"
REQUIREMENTS = (
    "pytest==8.4.1", "asgiref==3.9.1", "python-dotenv==1.1.1", "greenlet==3.2.4", "werkzeug==3.1.3",
    "jinja2==3.1.6", "click==8.2.1", "itsdangerous==2.2.0", "blinker==1.9.0", "markupsafe==3.0.2",
)  # fmt: skip
PYTEST = (".venv/bin/python", "-m", "pytest", "-q", "-rA", "--color=no", "tests")


def outcomes(output):
    return sorted(re.findall(r"(?m)^(?:PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS) .*", output))


def test_flasks_suite_passes_inside_as_it_does_outside(repo):
    need_tool("bwrap")
    shutil.copytree(release("flask", FLASK, "sdist"), repo.root, dirs_exist_ok=True)
    repo.write(".gitignore", ".venv/\n__pycache__/\n")
    repo.commit()
    repo.add("Extensions subclass it.", "src/flask/app.py::Flask", protect="signature", enforce="block")
    subprocess.run([sys.executable, "-m", "venv", ".venv"], cwd=repo.root, check=True)
    install = [".venv/bin/python", "-m", "pip", "install", "-q", "-e", ".", *REQUIREMENTS]
    subprocess.run(install, cwd=repo.root, check=True)

    inside = repo.run("run", "--", *PYTEST)
    outside = subprocess.run(PYTEST, cwd=repo.root, capture_output=True, text=True)

    assert (inside.status, outside.returncode) == (0, 0), inside.out[-3000:] + inside.err
    assert outcomes(inside.out) == outcomes(outside.stdout)
    assert len(outcomes(inside.out)) > 450
    print(inside.out.splitlines()[-1], outside.stdout.splitlines()[-1], inside.err, sep="\n")

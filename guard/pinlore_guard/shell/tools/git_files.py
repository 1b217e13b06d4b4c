"""The git commands that read, write or list files of the work tree."""

import os

from pinlore_guard.shell.call import Call
from pinlore_guard.shell.model import MOST_FILES, MOVE, READ, REMOVE, REVERT, UNKNOWN
from pinlore_guard.shell.options import Options
from pinlore_guard.shell.state import Output
from pinlore_guard.shell.tools.git import top_of
from pinlore_indexing import disk, git


def on_files(call: Call, name: str, arguments: list[str]) -> Output | None:
    options = Options(
        arguments, "-b -B -s -L -p --source --orphan --conflict" if name != "checkout" else "-b -B"
    )
    if name == "diff" and options.has("--no-index"):
        return call.opaque(call.read(options.operands))
    if name in ("ls-files", "diff"):
        return (
            (lambda: _listed(call, name, options))
            if name == "ls-files" or options.has("--name-only")
            else None
        )
    if name in ("show", "blame"):
        return _show(call, name, options)
    if options.has("--dry-run", "--cached", "--check", "--stat", "--numstat", "-n", "--help", "-h"):
        return None
    if name == "apply":
        from pinlore_guard.shell.tools.patching import apply_diff

        text = "".join(map(call.text, options.operands or ["-"]))
        apply_diff(call, text, strip=options.value("-p") or "1", reverse=options.has("-R", "--reverse"))
    elif name == "mv" and options.operands:
        from pinlore_guard.shell.tools.writers import transfer

        transfer(call, options.operands[:-1], options.operands[-1], options, moves=True, into=False)
    elif name == "rm":
        for word in options.operands:
            _remove(call, word, forced=options.has("-f", "--force"))
    elif name == "restore":
        if options.has("-W", "--worktree") or not options.has("-S", "--staged"):
            _restore(
                call,
                options.value("-s", "--source") or ("HEAD" if options.has("-S", "--staged") else ""),
                options.operands,
            )
    elif not options.has("-b", "-B", "--orphan", "--detach", "--ours", "--theirs") and options.operands:
        first = options.operands[0]
        is_path = first.startswith(":") or "*" in first or os.path.lexists(call.path(first))
        split = options.dashes if options.dashes is not None else 0 if is_path else 1
        _restore(call, "".join(options.operands[:split][:1]), options.operands[split:])
    return None


def _remove(call: Call, word: str, *, forced: bool) -> None:
    """Without force git refuses to lose a change, so one file is only put away. A folder is a deletion."""
    names = _names(call.cwd, "ls-files", "-z", "--", word)
    for name in [word] if names is None else names[:MOST_FILES]:
        call.remove(name, REMOVE if names is None or len(names) > 1 else REVERT if forced else MOVE)


def _restore(call: Call, revision: str, words: list[str]) -> None:
    if not words:
        return
    if UNKNOWN in call.cwd + revision + "".join(words):
        call.note(REVERT, os.path.join(call.cwd, UNKNOWN))
        return
    top = top_of(call.cwd)
    compared = ["--end-of-options", revision] if revision else []
    names = _names(
        call.cwd, "diff", "--name-only", "--no-renames", "--diff-filter=u", "-z", *compared, "--", *words
    )
    blobs = git.read_blobs(top, (f"{revision}:{name}" for name in names[:MOST_FILES])) if names else {}
    for name in names or ():
        if f"{revision}:{name}" in blobs:
            call.write(os.path.join(top, name), disk.decode(blobs[f"{revision}:{name}"]), kind=REVERT)


def _show(call: Call, name: str, options: Options) -> Output | None:
    if name == "blame":
        first, _, last = (options.value("-L") or "").partition(",")
        is_range = first.isdecimal() and last.isdecimal() and len(first + last) < 18
        call.read(options.operands[-1:], *((int(first), int(last)) if is_range else ()))
        return None
    blob = options.operands[0] if len(options.operands) == 1 else ""
    if ":" not in blob or UNKNOWN in blob + call.cwd:
        return None
    file = blob.partition(":")[2]
    call.note(READ, call.files.resolve(call.cwd if file.startswith("./") else top_of(call.cwd), file))

    def content() -> str:
        try:
            return disk.decode(git.read_blobs(call.cwd, [blob])[blob])
        except (git.GitError, KeyError):
            return UNKNOWN

    return content


def _listed(call: Call, name: str, options: Options) -> str:
    """Runs git with only those of the options that are known to do no more than list."""
    safe = (
        "-z",
        "-m",
        "-o",
        "-d",
        "-i",
        "--modified",
        "--others",
        "--deleted",
        "--ignored",
        "--exclude-standard",
    )
    flags = [flag for flag, _ in options.given]
    if any(flag not in (*safe, "--name-only", "--cached", "--staged") for flag in flags):
        return UNKNOWN
    names = _names(call.cwd, name, "-z", *flags, "--end-of-options", *options.operands)
    return UNKNOWN if names is None else "".join(path + "\n" for path in names)


def _names(cwd: str, *arguments: str) -> list[str] | None:
    try:
        return None if UNKNOWN in cwd + "".join(arguments) else git.paths(cwd, *arguments)
    except git.GitError:
        return None

"""Programs that write, move and remove files."""

import os
from itertools import islice

from pinlore_guard.shell.call import Call
from pinlore_guard.shell.model import CREATE, EDIT, MODE, MOST_FILES, MOVE, REMOVE, REPLACE, UNKNOWN, USE
from pinlore_guard.shell.options import Options
from pinlore_guard.shell.state import Output

_COPY_VALUES = {
    "install": "-t -m -o -g -S --target-directory --mode --owner --group",
    "rsync": "-e -f --exclude --include --filter --exclude-from --rsh",
    "scp": "-i -P -o -F -J",
}
_REWRITES_IN_PLACE = frozenset(("-U", "--update-all", "-in-place", "--accept-all"))


def tee(call: Call) -> Output:
    options = Options(call.arguments)
    text = call.stdin() if options.operands else ""
    for file in options.operands:
        call.write(file, text, append=options.has("-a", "--append"))
    return (lambda: text) if options.operands else call.stdin


def remove(call: Call) -> Output:
    options = Options(call.arguments, "-n -s" if call.name == "shred" else "")
    takes_folders = call.name not in ("rm", "unlink", "shred") or any(
        name in ("-r", "-R") or (len(name) > 2 and "--recursive".startswith(name))
        for name, _ in options.given
    )
    for word in options.operands:
        path = call.path(word, follow=False)
        if takes_folders or os.path.islink(path) or not call.files.is_folder(path):
            call.remove(word)
    return str


def copy(call: Call) -> Output:
    options = Options(call.arguments, _COPY_VALUES.get(call.name, "-t -S --target-directory --suffix"))
    if options.has("--dry-run") or (call.name == "rsync" and options.has("-n")):
        return call.opaque()
    if call.name == "install" and options.has("-d", "--directory"):
        return _make(call, options.operands, folders=True)
    folder = options.value("-t", "--target-directory") if call.name not in ("rsync", "scp") else None
    *sources, target = [*options.operands, folder] if folder else options.operands or [""]
    transfer(call, sources, target, options, moves=call.name == "mv", into=bool(folder))
    return str


def transfer(
    call: Call, sources: list[str], target: str, options: Options, *, moves: bool, into: bool
) -> None:
    is_remote = call.name in ("rsync", "scp") and ":" in target.partition("/")[0]
    destination = call.path(target)
    into = into or len(sources) > 1 or target.endswith("/") or call.files.is_folder(destination)
    for word in sources:
        source = call.path(word, follow=not moves)
        call.note(USE, source)
        if is_remote or target.startswith("/dev/std"):
            continue
        # A `*` that matched nothing stands for files that an earlier, unknown program will have made.
        merges = word.endswith(("/.", "/*")) or word == "." or (call.name == "rsync" and word.endswith("/"))
        path = destination
        if into and not merges and not options.has("-T", "--no-target-directory"):
            path = os.path.join(destination, os.path.basename(word.rstrip("/")))
        if path == source or (options.has("-n", "--no-clobber") and call.files.exists(path)):
            continue
        if any(name.startswith("--del") for name, _ in options.given) and call.files.is_folder(path):
            _remove_extras(call, source, path)
        if path != "/dev/null":
            _place(call, source, path)
        if moves:
            call.remove(word.rstrip("/") or word, REMOVE if path == "/dev/null" else MOVE)


def _place(call: Call, source: str, path: str) -> None:
    files = call.files
    if not files.is_folder(source):
        call.note(REPLACE, path, source)
        if source != "/dev/null" and files.exists(source):
            files.copy(source, path)
        elif not files.is_folder(path):
            files.write(path, "" if source == "/dev/null" else UNKNOWN)
        return
    files.make_folder(path)
    inside = list(islice(files.files_in(source), MOST_FILES + 1))
    for file in inside[:MOST_FILES]:
        call.note(REPLACE, path + file[len(source) :], file)
        files.copy(file, path + file[len(source) :])
    if not inside or len(inside) > MOST_FILES:
        call.note(CREATE, os.path.join(path, UNKNOWN) if inside else path)


def _remove_extras(call: Call, source: str, folder: str) -> None:
    inside = list(islice(call.files.files_in(folder), MOST_FILES + 1))
    if len(inside) > MOST_FILES:
        call.remove(os.path.join(folder, UNKNOWN) if any(call.files.files_in(source)) else folder)
        return
    for file in inside:
        if not call.files.exists(source + file[len(folder) :]):
            call.remove(file)


def link(call: Call) -> Output:
    options = Options(call.arguments, "-t -S")
    *sources, target = options.operands if len(options.operands) > 1 else [*options.operands, "."]
    for word in sources:
        path = call.path(target, follow=False)
        if call.files.is_folder(path) and not options.has("-n", "-T", "-h"):
            path = os.path.join(call.path(target), os.path.basename(word.rstrip("/")))
        source = call.files.resolve(
            os.path.dirname(path) if options.has("-s", "--symbolic") else call.cwd, word
        )
        if not call.files.exists(path):
            call.note(CREATE, path)
        elif options.has("-f", "--force"):
            call.note(REPLACE, path, source)
            call.files.copy(source, path)
        call.files.link(path, source)
    return str


def create(call: Call) -> Output:
    options = Options(call.arguments, "-m -d -r -t --mode --date --reference")
    return _make(call, options.operands, folders=call.name == "mkdir")


def _make(call: Call, words: list[str], *, folders: bool) -> Output:
    for path in map(call.path, words):
        if not call.files.exists(path):
            call.note(CREATE, path)
            if folders:
                call.files.make_folder(path)
            else:
                call.files.write(path, "")
    return str


def truncate(call: Call) -> Output:
    options = Options(call.arguments, "-s -r --size --reference")
    for file in options.operands:
        call.write(file, "" if options.value("-s", "--size") == "0" else UNKNOWN)
    return str


def dd(call: Call) -> Output:
    given = {key: value for key, _, value in (word.partition("=") for word in call.arguments)}
    text = call.read([given["if"]] if "if" in given else [])
    if "of" not in given:
        return call.opaque(text)
    if given.get("if", "").startswith("/dev/") and call.files.exists(call.path(given["of"])):
        call.note(REMOVE, call.path(given["of"]))  # Filling a file with zeros or noise wipes it.
    call.write(given["of"], text() if set(given) <= {"if", "of", "bs", "status"} else UNKNOWN)
    return str


def change_mode(call: Call) -> Output:
    # The mode can look like an option (`-x`), so it is told by its place.
    words = [word for word in call.arguments if not word.startswith("--") and word.strip("RLHPfvch") != "-"]
    by_reference = any(word.startswith("--reference") for word in call.arguments)
    for word in words[0 if by_reference else 1 :]:
        call.note(MODE, call.path(word))
    return str


def edit(call: Call) -> Output | None:
    """Editors driven by a script, whose result is not worked out."""
    options = Options(call.arguments, "-c -u -f --cmd --eval" if call.name != "sd" else "-f -n")
    files = [word for word in options.operands if not word.startswith("+") and word != "-"]
    for file in files[{"sd": 2, "rename": 1}.get(call.name, 0) :]:
        if call.files.exists(call.path(file)) or UNKNOWN in file:
            call.read([file])
            call.write(file, kind=EDIT)
    return None


def codemod(call: Call) -> None:
    """Search and replace over a tree, which covers the current folder unless it is given others."""
    if _REWRITES_IN_PLACE.isdisjoint(call.arguments):
        return
    options = Options(call.arguments, "-c -d -e -l -p -r --config --lang --pattern --rewrite --rule")
    words = (*options.operands, *options.values("-d"))
    for word in [word for word in words if word and call.files.exists(call.path(word))] or ["."]:
        path = call.path(word)
        path = os.path.join(path, UNKNOWN) if call.files.is_folder(path) else path
        call.script.write(path, UNKNOWN, call.command._replace(gathered=True), EDIT)


def sqlite(call: Call) -> None:
    file, *statements = [word for word in call.arguments if not word.startswith("-")] or [""]
    words = (" ".join(statements) or call.stdin()).lower().replace(";", " ").split()
    if file != ":memory:" and not {"insert", "update", "delete", "drop", "create", "alter"}.isdisjoint(words):
        call.write(file, kind=EDIT)

"""The notes on the symbol under the cursor, at its definition or at a use."""

from lsprotocol import types

from pinlore_indexing.symbols import Span, span_of
from pinlore_memory import presenting
from pinlore_memory.model import Memory, split_target
from pinlore_server.lsp import markup
from pinlore_server.lsp.analyst import POLISHING
from pinlore_server.lsp.documents import Document
from pinlore_server.lsp.editor import Editor
from pinlore_server.lsp.pins import MOST_SHOWN, Note
from pinlore_server.lsp.projects import OpenProject

_LONGEST_TEXT = 1200
_LONGEST_DIFFERENCE = 16
"""Lines."""
_DIFFERENCE_PATIENCE = 0.05


def hover(owner: OpenProject, document: Document, position: types.Position) -> types.Hover | None:
    owner.catch_up()
    span, notes = notes_at(owner, document, *document.point(position))
    if not notes:
        return None
    editor = owner.editor
    differences = _differences(owner, document, notes[:MOST_SHOWN])
    if editor.reads_markdown:
        cards = [_card(owner, note, text) for note, text in zip(notes, differences, strict=False)]
    else:
        cards = [_plain_card(note, text) for note, text in zip(notes, differences, strict=False)]
    if len(notes) > MOST_SHOWN:
        cards.append(f"{len(notes) - MOST_SHOWN} more; `pinlore list --on ANCHOR` shows all.")
    kind = types.MarkupKind.Markdown if editor.reads_markdown else types.MarkupKind.PlainText
    contents = types.MarkupContent(kind=kind, value="\n\n---\n\n".join(cards))
    return types.Hover(contents=contents, range=document.range(span))


def notes_at(owner: OpenProject, document: Document, line: int, column: int) -> tuple[Span, list[Note]]:
    """Those on the name at a place. A file's own notes show on its first line."""
    pins, path = owner.analyst.pins, document.path
    if path is None or not pins.placements:
        return document.line_span(line), []
    if use := owner.use_at(document, line, column):
        notes = [note for target in use.targets for note in pins.on(*split_target(target))]
        if found := [note for note in notes if note.placement.resolved and note.place[1]]:
            return span_of(use.node), found
    return document.line_span(line), pins.on(path, None) if line == 0 else []


def _differences(owner: OpenProject, document: Document, notes: list[Note]) -> list[str | None]:
    """Each is shown once, and only for an open file: the others would keep the hover waiting for git."""
    found: list[str | None] = []
    for note in notes:
        text = None
        if note.placement.needs_review and (file := owner.analyst.code_documents.get(note.place[0])):
            if note.anchor not in owner.analyst.differences.get(file.file, ()):
                owner.analyst.worker.wait(POLISHING, _DIFFERENCE_PATIENCE if not found else 0)
            known = owner.analyst.differences.get(file.file, {}).get(note.anchor)
            text = known and known.text and _shortened(known.text)
        found.append(None if text in found else text or None)
    return found


def _shortened(difference: str) -> str:
    lines = [line[:200] for line in difference.split("\n")[3:]]  # Without the headings.
    more = len(lines) - _LONGEST_DIFFERENCE
    return "\n".join(lines[:_LONGEST_DIFFERENCE] + ([f"… {more} more lines"] if more > 0 else []))


def _card(owner: OpenProject, note: Note, difference: str | None) -> str:
    memory = note.memory
    title, *facts = _heading(memory)
    parts = [" · ".join([f"**{title}**", *map(markup.plain, facts)]), markup.plain(_text(memory))]
    state = markup.plain(_state(note))
    if note.placement.needs_review:
        parts.append(f"**Needs review:** {state}")
    if difference:
        parts.append(markup.fenced(difference, "diff"))
    footer = [markup.plain(_origin(memory)), *([] if note.placement.needs_review else [state])]
    links = _links(owner.editor, owner.project.root, note)
    return "\n\n".join([*parts, " · ".join(filter(None, footer)) + "  \n" + " · ".join(links)])


def _plain_card(note: Note, difference: str | None) -> str:
    memory = note.memory
    footer = " · ".join(filter(None, (_origin(memory), _state(note))))
    lines = (" · ".join(_heading(memory)), _text(memory), difference, footer, memory.file)
    return presenting.printable("\n".join(filter(None, lines)))


def _heading(memory: Memory) -> list[str]:
    facts = [memory.kind.capitalize()]
    if rule := presenting.rule_summary(memory):
        facts.append(f"{presenting.headline(rule, 200)} ({memory.enforce})")
    facts += [memory.layer] if memory.layer != "project" else []
    facts += [memory.sensitivity] if memory.sensitivity != "normal" else []
    return facts + ([f"until {memory.expires}"] if memory.expires else [])


def _text(memory: Memory) -> str:
    return memory.text if len(memory.text) <= _LONGEST_TEXT else memory.text[:_LONGEST_TEXT].rstrip() + "…"


def _origin(memory: Memory) -> str:
    return " · ".join(filter(None, (presenting.headline(memory.source or "written by hand"), memory.date)))


def _state(note: Note) -> str:
    placement = note.placement
    if not (note.anchor.symbol or note.anchor.fingerprint or placement.changed):
        return f"on {presenting.headline(placement.target)}"
    state = presenting.STALENESS_LABELS[placement.staleness] or "code unchanged"
    is_followed = placement.resolved not in (None, placement.target)
    return f"{state}, followed from {presenting.headline(placement.target, 200)}" if is_followed else state


def _links(editor: Editor, root: str, note: Note) -> list[str]:
    memory = note.memory
    links = [markup.link("Open record", editor.uri(memory.file))]
    if editor.command_links:
        titles = ["Confirm", "Edit", "Supersede", "History"] if memory.layer != "org" else ["History"]
        argument = {"uri": editor.uri(root), "id": memory.id}
        links += [markup.command_link(title, f"pinlore.{title.lower()}", argument) for title in titles]
    return links

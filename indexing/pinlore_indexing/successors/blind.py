"""Following code whose old text is not at hand, as in a shallow clone, by its stored fingerprint alone.

Nothing tells which candidates were there all along, so much more likeness is needed than otherwise.
"""

from collections.abc import Iterable
from typing import NamedTuple

from pinlore_indexing.fingerprints import Fingerprint
from pinlore_indexing.successors.change import stem
from pinlore_indexing.successors.matching import Trace
from pinlore_indexing.successors.units import is_conventional, overlap, parts, path_likeness, plain

_ENOUGH = 0.9
_MARGIN = 0.12
_WORTH_SUGGESTING = 0.45
_SUBSTANTIAL = 24
"""Syntax nodes. Shorter code than this is too easily the same by chance."""


class Candidate(NamedTuple):
    path: str
    name: str
    """Empty for a file."""
    fingerprint: Fingerprint
    size: int
    is_new: bool = False
    """Whether it is known not to have been there when the old code was."""

    @property
    def target(self) -> str:
        return f"{self.path}::{self.name}" if self.name else self.path


def trace_blindly(path: str, name: str, recorded: Fingerprint, candidates: Iterable[Candidate]) -> Trace:
    by_target = {candidate.target: candidate for candidate in candidates}
    scored = [(_score(path, name, recorded, candidate), target) for target, candidate in by_target.items()]
    ranked = sorted(scored, reverse=True)[:3]
    (score, best), (second, _) = [*ranked, (0.0, ""), (0.0, "")][:2]
    if ranked and score - _doubt(path, name, by_target[best]) >= _ENOUGH and score - second >= _MARGIN:
        return Trace(best)
    return Trace(None, tuple(target for score, target in ranked if score >= _WORTH_SUGGESTING))


def _doubt(path: str, name: str, candidate: Candidate) -> float:
    """How much more it takes to believe in a symbol of another file that may always have been there."""
    if not name or candidate.is_new or candidate.path == path:
        return 0.0
    parent, new_parent = name.rpartition(".")[0], candidate.name.rpartition(".")[0]
    if parent and new_parent not in ("", parent):
        return 0.25  # Classes are full of members that were copied from one another.
    # A namesake in a file of another name may be a second implementation.
    return 0.1 if name == candidate.name and stem(path) != stem(candidate.path) else 0.0


def _score(path: str, name: str, recorded: Fingerprint, candidate: Candidate) -> float:
    code = recorded.resemblance(candidate.fingerprint) * (1.0 if candidate.size >= _SUBSTANTIAL else 0.6)
    if not name:
        return code + 0.45 * path_likeness(path, candidate.path)
    (parent, _, short), (new_parent, _, new_short) = name.rpartition("."), candidate.name.rpartition(".")
    if plain(short) != plain(new_short):
        naming = 0.15 * overlap(parts(short), parts(new_short))
    elif parent == new_parent:
        naming = 0.6
    else:
        naming = 0.0 if is_conventional(short) else 0.25
    if code < 0.2 and not naming:
        return 0.0
    at_home = (path, parent) == (candidate.path, new_parent)
    return (
        code
        + naming
        + 0.05 * (path_likeness(path, candidate.path) + at_home)
        + 0.25 * candidate.is_new * at_home
    )

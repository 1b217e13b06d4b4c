"""Standing instructions, corrections and decisions in what a person said to an assistant."""

import re
from typing import NamedTuple

from pinlore_memory.consolidation import passing, standing
from pinlore_memory.consolidation.speech import own_sentences
from pinlore_memory.proposing.wording import IMPERATIVES, is_imperative, kind_of, plain

LONGEST_SENTENCE = 500

_QUOTATION = re.compile(r""""[^"]{1,400}"|“[^”]{1,400}”|(?<!\w)'[^']{12,400}'(?!\w)""")
_FILLER = re.compile(
    r"^(?:(?:also|and|but|so|oh|ok(?:ay)?|btw|by the way|please|pls|actually|again|well|hey|hmm+|ugh|look|listen"
    r"|seriously|yes|yeah|right(?=,)|plus|one more thing|anyway|(?:thanks|great|nice|perfect|sorry)(?=[,!])"
    r"|(?:no+|nope|nah|wrong|not quite|that'?s (?:wrong|not right))(?=\s?[,.!:;—–-]))\b[\s,.!:;—–-]*)+",
    re.IGNORECASE,
)
_POLITE = re.compile(r"^(?:can|could|would|will) you (?:please )?(?=always|never|stop \w+ing)", re.IGNORECASE)
_PREAMBLE = re.compile(
    r"^(?:from (?:now|here) on(?: out)?|(?:going|moving) forward|in (?:the )?future|for future reference|fyi"
    r"|heads[- ]up|for the record|(?:just )?so you know|note to self|(?:remember|note|(?:keep|bear) in mind"
    r"|be aware)(?: that|(?=[:,]))|remember(?! to| this))\b[\s,:—–-]*(?:please )?",
    re.IGNORECASE,
)
# Where a task and a standing remark share one sentence.
_TURN = re.compile(
    r"(?:[,;]|\s[—–-]|—)\s*(?=(?:but|and|also|oh and|btw|by the way|though)\b)"
    r"|(?:[,;]|\s[—–-]|—|\s(?:and|but))\s*(?=(?:from now on|going forward|in (?:the )?future|in general|next time"
    r"|remember|note that|keep in mind|always|never|we (?:always|never|use|don'?t))\b)|;\s+",
    re.IGNORECASE,
)
_EXPLAINS = re.compile(r"^(?:it|they|that|otherwise|because|since|those|last time|ever|use \S+ instead)\b")
_REFERS_BACK = re.compile(
    r"^(?:[\w']+ ){1,4}(?:it|them|that|this|there|those)\b(?! \w+ (?:is|are)\b)|^stick\b"
)
_ABOUT_ME = re.compile(r"\b(?:me|(?:your|every|each) (?:answer|repl|response)\w*|apologi[sz]\w+)\b")
_EMPTY_WORDS = frozenset(
    "a again always an do ever for forward from future going i in is it never next not now on please "  # noqa: SIM905
    "remember so that the them there this time to we you".split()
)
_OPENERS = IMPERATIVES | {"we", "i", "the", "our", "always", "never", "don't", "do", "all", "every", "no"}


class Instruction(NamedTuple):
    text: str
    kind: str
    confidence: float
    said: str
    """The words as they were typed."""


class _Verdict(NamedTuple):
    confidence: float
    kind: str = ""


def instructions_in(prompt: str) -> list[Instruction]:
    paragraphs = [
        [
            clause
            for sentence in paragraph
            if len(sentence) <= LONGEST_SENTENCE
            for clause in _clauses(sentence)
        ]
        for paragraph in own_sentences(prompt)
    ]
    everything = [_words(clause) for paragraph in paragraphs for clause in paragraph]
    in_task = any(_is_task(words) or passing.TEMPORARY.search(words) for words in everything)
    found: list[Instruction] = []
    heading = ""
    for clauses in paragraphs:
        if len(clauses) == 1 and clauses[0].endswith(":"):
            heading = _words(clauses[0])
        else:
            found += _in_paragraph(clauses, heading, in_task)
    return found


def _in_paragraph(clauses: list[str], heading: str, in_task: bool) -> list[Instruction]:
    """`heading` is a line such as "From now on:" or "For this task:", which speaks for what follows."""
    declared = bool(standing.EXPLICIT.search(heading) or re.search(r"\b(?:rules|conventions)\b", heading))
    if passing.TEMPORARY.search(heading) and not standing.EXPLICIT.search(heading):
        return []
    verdicts = [
        _judge(clause, in_task, corrected=_corrects(clauses[max(0, index - 1) : index + 1]))
        or (_Verdict(0.7) if declared and not passing.QUESTION.search(_words(clause)) else None)
        for index, clause in enumerate(clauses)
    ]
    found = []
    for index, verdict in enumerate(verdicts):
        if not verdict:
            continue
        parts = [clauses[index]]
        if index and not verdicts[index - 1] and _needs_previous(clauses[index - 1], clauses[index]):
            parts.insert(0, clauses[index - 1])
        if index + 1 < len(clauses) and not verdicts[index + 1] and _gives_reason(clauses[index + 1]):
            parts.append(clauses[index + 1])
        text = " ".join(_tidy(part) for part in parts)
        if len(set(re.findall(r"\w+", plain(text, code=None))) - _EMPTY_WORDS) >= (
            2 if text.isascii() else 1
        ):
            found.append(Instruction(text, _kind(text, verdict), verdict.confidence, " ".join(parts)))
    return found


def _judge(clause: str, in_task: bool, *, corrected: bool = False) -> _Verdict | None:
    words = _words(clause)
    vetoes = (passing.QUESTION, passing.TENTATIVE, passing.SOMEBODY_ELSES)
    if any(veto.search(words) for veto in vetoes):
        return None
    cue = next((cue for cue in standing.CUES if cue.pattern.search(words)), None)
    if standing.EXPLICIT.search(words):
        return _Verdict(0.85, cue.kind if cue else "")
    if any(veto.search(words) for veto in (passing.TEMPORARY, passing.IDIOM, passing.SPECIFICATION)):
        return None
    if standing.NOTICE.search(words) and not standing.NEWS.search(words):
        return _Verdict(0.8, cue.kind if cue else "")
    if cue:
        return _Verdict(cue.confidence, cue.kind)
    if standing.WHOLE_PROJECT.search(words) and standing.MANNER.search(words):
        return _Verdict(0.7)
    if corrected and standing.CORRECTED_FACT.search(words):
        return _Verdict(0.6)
    if not in_task and standing.PROHIBITION.match(words) and standing.GENERAL_PROHIBITION.search(words):
        return _Verdict(0.55)
    return None


def _clauses(sentence: str) -> list[str]:
    """The sentence whole, or in two where only one side of it is about the task at hand."""
    masked = _QUOTATION.sub(lambda quotation: "x" * len(quotation[0]), sentence)
    for turn in _TURN.finditer(masked):
        first, second = sentence[: turn.start()], sentence[turn.end() :]
        if _is_momentary(first) and not _is_momentary(second) and _judge(second, in_task=True):
            return [first, second]
        if _is_momentary(second) and _FILLER.match(second) and _judge(first, in_task=True):
            return [first, second]
    return [sentence]


def _is_momentary(clause: str) -> bool:
    words = _words(clause)
    if standing.EXPLICIT.search(words):
        return False
    signs = (passing.TEMPORARY, passing.IDIOM, passing.QUESTION)
    return _is_task(words) or any(sign.search(words) for sign in signs)


def _is_task(words: str) -> bool:
    """A request to do something to a thing at hand."""
    words = re.sub(r"^(?:(?:can|could|would) you (?:please )?|just |now |then |let us )", "", words)
    return (
        is_imperative(words)
        and not words.startswith(("use ", "keep ", "prefer ", "avoid ", "stick "))
        and not any(cue.pattern.search(re.split(r"[,;]", words)[0]) for cue in standing.CUES)
    )


def _words(clause: str) -> str:
    clause = _FILLER.sub("", clause.strip())
    if _POLITE.match(clause):
        clause = _POLITE.sub("", clause).rstrip("?")
    words = plain(_QUOTATION.sub("\0", clause)).replace("\0", "QUOTE")
    return re.sub(r",? please\b(?=\W*$)", "", words).rstrip(".! ") if not words.startswith("no ") else words


def _corrects(clauses: list[str]) -> bool:
    return any(standing.CORRECTION.match(plain(clause)) for clause in clauses)


def _needs_previous(previous: str, clause: str) -> bool:
    words = _words(previous)
    usable = len(words.split()) > 2 and not _is_task(words) and not passing.QUESTION.search(words)
    return usable and bool(_REFERS_BACK.match(_words(_PREAMBLE.sub("", clause))))


def _gives_reason(clause: str) -> bool:
    return bool(_EXPLAINS.match(_words(clause))) and not _is_momentary(clause)


def _kind(text: str, verdict: _Verdict) -> str:
    worded = kind_of(text, "convention" if re.search(r"\b(?:we|stop|quit)\b", plain(text)) else "fact")
    if worded == "security":
        return worded
    return verdict.kind or ("preference" if _ABOUT_ME.search(plain(text)) else worded)


def _tidy(clause: str) -> str:
    """The clause as a sentence that stands alone, in the person's own words."""
    text = _FILLER.sub("", clause.strip())
    if _POLITE.match(text):
        text = _POLITE.sub("", text).rstrip("?")
    text = _PREAMBLE.sub("", text).strip(" ,;") or text
    # Other first words may be names, such as `pnpm`, whose case matters.
    if text.split(" ", 1)[0] in _OPENERS:
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "!", "?", "。", "！")) else text + "."

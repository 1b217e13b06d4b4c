"""Whether two texts contradict or repeat each other.

This goes by what the words say, never by similarity: to an embedder a contradiction looks more
like its opposite than a restatement does.
"""

import re

from pinlore_memory.conflicts.claims import ORDER, RIVALS, Claim, Word, claims, wording


def is_repeat(first: str, second: str) -> bool:
    """Whether the texts differ only in case, punctuation and grammar, so that merging loses nothing."""
    words = wording(first)
    return words == wording(second) and (bool(words[0]) or first.strip() == second.strip())


def resembles(first: str, second: str) -> bool:
    """Whether the texts seem to make the same claims. Good for a warning, not for a merge."""
    gists = [{(c.negative, c.topic, c.choices, c.numbers) for c in claims(text)} for text in (first, second)]
    return bool(gists[0]) and gists[0] == gists[1] and not contradiction(first, second)


def contradiction(first: str, second: str) -> str:
    """Why the texts cannot both hold, or the empty string."""
    return contradiction_between(claims(first), claims(second))


def contradiction_between(ours: tuple[Claim, ...], theirs: tuple[Claim, ...]) -> str:
    if not _same_field(ours, theirs):
        return ""
    # A claim that both make is common ground, even if one of them goes on to qualify it.
    for a in (claim for claim in ours if claim not in theirs):
        for b in (claim for claim in theirs if claim not in ours):
            if reason := _clash(a, b):
                return reason
    return ""


def _same_field(ours: tuple[Claim, ...], theirs: tuple[Claim, ...]) -> bool:
    """Two long texts that meet in a single clause are about different things."""
    a, b = ({stem for claim in text for stem in _stems(claim)} for text in (ours, theirs))
    return min(len(a), len(b)) <= 2 * len(a & b) + 2


def _clash(a: Claim, b: Claim) -> str:
    if a.negative != b.negative:
        denial, assertion = (a, b) if a.negative else (b, a)
        return "one rules out what the other asks for" if _denies(denial, assertion) else ""
    if a.negative:
        return ""  # Two prohibitions can always both be kept.
    tests = (_rival_choices, _rival_numbers, _rival_answers, _two_answers, _rival_orders)
    return next(filter(None, (test(a, b) for test in tests)), "")


def _denies(denial: Claim, assertion: Claim) -> bool:
    denied, asserted = _stems(denial), _stems(assertion)
    shared = denied & asserted
    if denial.numbers and assertion.numbers and not denial.numbers & assertion.numbers:
        return False
    if _rivals(denial, assertion):
        return False  # "Do not use tabs" agrees with "use spaces".
    if denied <= asserted:
        answers = {word.stem for word in assertion.words if word.opener} | assertion.choices
        return len(asserted) <= 3 * len(shared) + (1 if shared & answers else -1 if denial.is_contrast else 0)
    if asserted <= denied:
        return False  # A narrower prohibition reads as an exception.
    return len(shared) >= 3 * len(denied - asserted) >= len(asserted - denied) and not _contrasted(
        denial, assertion
    )


def _rival_choices(a: Claim, b: Claim) -> str:
    rivals = _rivals(a, b)
    if not rivals:
        return ""
    if any(ours in ORDER for ours, _ in rivals) and _mirrored(a, b):
        return ""
    apart = {choice for pair in rivals for choice in pair}
    # "JSON keys are camelCase" and "YAML keys are snake_case" differ in subject as well as in answer.
    if len(rivals) > 1 and any(a.words[0].stem in pair or b.words[0].stem in pair for pair in rivals):
        return ""
    # "JSON files are sorted" and "YAML files are sorted" differ in subject only.
    if all(_is_subject(a, ours) and _is_subject(b, theirs) for ours, theirs in rivals):
        return ""
    if not _same_subject(_without(a, apart), _without(b, apart)):
        return ""
    ours, theirs = min(rivals)
    return f"they choose differently: {_spelling(a, ours)} or {_spelling(b, theirs)}"


def _rival_numbers(a: Claim, b: Claim) -> str:
    ours, theirs = a.numbers - b.numbers, b.numbers - a.numbers
    comparable = {dimension for dimension, _ in ours} & {dimension for dimension, _ in theirs}
    bounds = [{"max", "min", "default"} & claim.topic for claim in (a, b)]
    if not comparable or (all(bounds) and bounds[0] != bounds[1]) or _rivals(a, b):
        return ""
    if not _same_subject(_without(a, bounds[0]), _without(b, bounds[1])):
        return ""
    return "they give different numbers"


def _rival_answers(a: Claim, b: Claim) -> str:
    """The same sentence with something else in the place of its answer."""
    shared = _stems(a) & _stems(b)
    ours, theirs = _answer(a, shared), _answer(b, shared)
    if not (shared and ours and theirs) or (a.numbers and b.numbers and a.numbers != b.numbers):
        return ""
    x, y = ours[0], theirs[0]
    known = sum(word.stem in RIVALS for word in (x, y))
    if known == 2 or x.stem in y.stem or y.stem in x.stem:
        return ""  # Known choices that are no rivals answer different questions.
    openers = {x.opener, y.opener}
    if openers == {"use"} or (x == a.words[0] and y == b.words[0]):  # "Use X for dates"
        is_rival = len(ours) == len(theirs) == 1 or all(word.is_name for word in ours + theirs)
    elif all(word.is_name or word.stem in RIVALS for word in (x, y)):  # "Errors go to Sentry"
        is_rival = len(openers) == 1 or bool(openers & {"use", "uses", "is", "are"})
    else:  # "Drafts are kept in the wiki"
        ends = ours[-1] == a.words[-1] and theirs[-1] == b.words[-1]
        is_rival = (
            ends and not known and len(openers) == 1 and _excludes_others(ours) and _excludes_others(theirs)
        )
    spelled = (" ".join(word.spelling for word in each) for each in (ours, theirs))
    return f"they choose differently: {' or '.join(spelled)}" if is_rival else ""


def _two_answers(a: Claim, b: Claim) -> str:
    """To a question that has one, such as where a thing lives or who owns it."""
    if not (a.answer and b.answer) or a.answer[:2] != b.answer[:2]:
        return ""
    ours, theirs = ({word.stem.strip("./") for word in each.value} for each in (a.answer, b.answer))
    # Known choices that are no rivals answer different questions: "stored in UTC", "stored in Postgres".
    both_known = (ours - theirs) & a.choices and (theirs - ours) & b.choices
    if ours <= theirs or theirs <= ours or both_known:
        return ""
    spelled = (" ".join(word.spelling for word in each.value) for each in (a.answer, b.answer))
    return f"they choose differently: {' or '.join(spelled)}"


def _excludes_others(phrase: tuple[Word, ...]) -> bool:
    """Unlike "errors are fatal" and "errors are logged with their id", which leave room for more."""
    opener = phrase[0].opener
    return phrase[-1].spelling.endswith("s") if opener in ("is", "are") else opener != "with"


def _answer(claim: Claim, shared: frozenset[str]) -> tuple[Word, ...]:
    """The claim's own words, if they are one short phrase that stands where an answer does."""
    own = [index for index, word in enumerate(claim.words) if word.stem not in shared]
    phrase = claim.words[own[0] : own[-1] + 1] if own else ()
    is_answer = (
        0 < len(phrase) <= 3 and phrase[0].opener and not re.search(r"[a-z]{3}ed$", phrase[0].spelling)
    )
    # "Use blue for hints" and "use red for errors" answer different questions.
    return phrase if is_answer and not any(word.is_purpose for word in phrase) else ()


def _rival_orders(a: Claim, b: Claim) -> str:
    """`X before Y` against `Y before X`."""
    linked = ORDER & a.choices & b.choices
    return "they give opposite orders" if linked and _stems(a) == _stems(b) and _mirrored(a, b) else ""


def _mirrored(a: Claim, b: Claim) -> bool:
    """Whether what stands before `before` or `after` in one stands behind it in the other."""
    (a_left, a_right), (b_left, b_right) = _sides(a), _sides(b)
    return bool((a_left - a_right) & b_right) and bool((a_right - a_left) & b_left)


def _same_subject(a: Claim, b: Claim) -> bool:
    """One says all that the other does, or they share most words and do not set any against each other."""
    ours, theirs = _stems(a), _stems(b)
    shared = ours & theirs
    if ours <= theirs or theirs <= ours:
        return len(ours ^ theirs) <= len(shared) + 1
    return len(shared) >= max(2, len(ours - theirs), len(theirs - ours)) and not _contrasted(a, b)


def _contrasted(a: Claim, b: Claim) -> bool:
    """Whether each has a word of its own in the same place, as in `read timeout` and `connect timeout`."""
    shared = _stems(a) & _stems(b)

    def places(claim: Claim) -> set[tuple[str, str]]:
        stems = ["^", *(word.stem for word in claim.words), "$"]
        own = [index for index in range(1, len(stems) - 1) if stems[index] not in shared]
        return {("after", stems[i - 1]) for i in own} | {("before", stems[i + 1]) for i in own}

    return bool(places(a) & places(b))


def _rivals(a: Claim, b: Claim) -> set[tuple[str, str]]:
    return {(x, y) for x in a.choices - b.choices for y in (b.choices - a.choices) & RIVALS[x]}


def _is_subject(claim: Claim, stem: str) -> bool:
    first = claim.words[0]
    return first.stem == stem and not first.opener and len(claim.words) > 2


def _sides(claim: Claim) -> tuple[set[str], set[str]]:
    stems = [word.stem for word in claim.words]
    link = next(index for index, stem in enumerate(stems) if stem in ORDER)
    return set(stems[:link]), set(stems[link + 1 :])


def _without(claim: Claim, stems: set[str]) -> Claim:
    words = tuple(word for word in claim.words if word.stem not in stems)
    return claim._replace(words=words, topic=claim.topic - stems, choices=claim.choices - stems)


def _stems(claim: Claim) -> frozenset[str]:
    return claim.topic | claim.choices


def _spelling(claim: Claim, stem: str) -> str:
    return next(word.spelling for word in claim.words if word.stem == stem)

"""Signs that a remark is only about the moment. Patterns match the output of `wording.plain`."""

import re


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns))


PROJECT = (
    r"(?:repo|repository|project|code ?base|team|company|org|monorepo|shop|product|workspace|house|stack)"
)
TROUBLE = (
    r"(?:crash\w*|fail\w*|broken?|breaks?|hang\w*|hung|stuck|down|flaky|slow|wrong|missing|empty|null|undefined"
    r"|blank|red|green|passing|done|fine|ready|gone|weird|off|misaligned|tim(?:es?|ing) out|throw\w*|freez\w+)"
)

TEMPORARY = any_of(
    r"\b(?:this|one|just this) (?:time|once)\b|\bjust once\b|\bone[- ]off\b|\bas an exception\b",
    r"\b(?:for|right|just) now\b|\bfor (?:the (?:moment|time being|day|demo)|a (?:sec\w*|minute|moment|bit|while))\b",
    r"\b(?:at the moment|atm|in the meantime|meanwhile|temporar(?:y|ily)(?! (?:files?|dir|folder|tables?)))\b",
    r"\b(?:today|tonight|tomorrow|yesterday|yet|asap|real quick|throwaway|currently|for starters)\b",
    r"\b(?:this|next) (?:morning|afternoon|evening|week|weekend|sprint|session|round|turn|conversation|chat)\b",
    rf"\b(?:for|in|on|during|with) (?:this|that|these|the current) (?!(?:\w+ )?{PROJECT}|app\b|service|reason)\w+",
    r"\b(?:until|till|while) (?:i|you are|we are)\b|\buntil (?:we|you) (?:finish|fix|merge|are|have|hear)\b",
    r"\buntil (?:lunch|noon|\w+day|the (?:demo|meeting|call|review|end of))\b|\bby (?:noon|eod|\w+day|\d)",
    r"\b(?:when|once) you are (?:done|finished)\b|\bfor the (?:next|rest of the) (?:\w+ )?(?:hour|minute|day|task|run)",
)

TENTATIVE = any_of(
    r"\b(?:maybe|perhaps|not sure|unsure|i wonder|wondering|what if|some ?day|one day|eventually|at some point)\b",
    r"\b(?:i guess|i suppose|i wish|i doubt|hypothetical\w*|in theory|thinking (?:about|of)|considering|tempted)\b",
    r"\b(?:we|i|you|it) (?:might|could|may want)\b|\bshould probably\b|\bprobably should\b",
    r"\bwould be (?:nice|cool|good|great)\b|\b(?:not|never) (?:decided|agreed|settled)\b|\bundecided\b",
    r"^(?:suppose|imagine|pretend|assuming|let us say|say we|if only|ideally)\b|\bjust (?:kidding|a thought)\b",
)

SOMEBODY_ELSES = any_of(
    r"(?<!\bi )(?<!\bwe )(?<!\bi have )(?<!\bi already )\b(?:says?|said|saying|claims?|claimed|suggest(?:s|ed)"
    r"|recommends|thinks|wrote|argues?|insists?|told me|tells me|complains?)\b"
    r"(?=:| that\b| to\b| QUOTE| (?:you|we|it|i|they|the|never|always)\b| \w+ (?:must|should|is|are|cannot)\b)",
    r"\baccording to\b|\bi (?:read|heard|saw)\b|\b(?:some|other|most) (?:people|teams|projects|companies)\b",
    r"\b(?:my|our|an?) (?:last|old|previous|former|other) (?:job|company|team|project|employer|place)\b",
    r"(?<!\bis )(?<!\bare )\bused to\b|\bback in the day\b",
)

IDIOM = any_of(
    r"^never ?mind\b|^never (?:heard|seen|saw|knew|thought|got|had|been|again\W*$|say never|too)",
    r"^always (?:nice|good|great|fun|happy|glad|a |the same|something|wanted|been|thought|wondered|happens)",
    r"^do not (?:worry|bother|mind|know|care|think|see|understand|get|panic|stop|sweat|overthink|apologi[sz]e for th)",
    r"^no (?:need|worries|problem|idea|rush|thanks|luck|way|clue|wait|hurry|change|difference|dice|more questions)",
    r"^(?:thanks?|thank you|sorry|great|nice|perfect|looks|lgtm|good (?:job|work|catch|morning))\b",
    r"^keep (?:going|at it|it up|working|trying|looking|digging)\b",
    r"\bas always\b|\bbetter late than never\b|\byou never know\b|\bi (?:can )?(?:never|always) (?:remember|forget|mix)",
    r"\bi must (?:have|be|say|admit|go|run|leave)\b|\bthere (?:must|should|has to) (?:be|have)\b(?! (?:no|exactly|only))",
    r"\bmust have (?:been|\w+ed|\w+en|got|gone|done|set|left|lost|run|hit|made|put)\b(?<!open)(?<!token)",
    r"^(?:it|that|this|something|someone|you) (?:must|should|has to) (?:be|have|work|do|fix)\b",
    rf"\bmust be (?:{TROUBLE}|\w+ing\b(?<!running)|stale|the (?:cause|reason|problem|issue|culprit)|why|some\w*|an? (?:bug|typo|race))",
)

QUESTION = any_of(
    r"\?\W*$",
    r"^(?:why|how|what|where|who|which)(?: \w+)? (?:is|are|do|does|did|can|should|would|was|were|about|come|happen\w*)\b",
    r"^(?:is|are|does|did|can|could|should|would|will|was|were|have|has|shall|must|do) (?:not )?"
    r"(?:i|we|you|it|this|that|the|there|they)\b",
    r"^(?:i (?:do not|cannot) (?:understand|see|know|remember|tell|find|get|figure)|tell me|show me|explain)\b"
    r".*\b(?:why|what|how|whether|where|if)\b",
)

# "Write a function that always returns…" describes the thing to make.
SPECIFICATION = any_of(
    r"^(?:write|add|create|make|build|implement|generate|draft|design|find|list|show|change|update|fix|refactor)"
    r" (?!sure)[^,;]{0,80}\b(?:that|which|so|where|why|to|whether|saying|called|named)\b[^,;]{0,40}"
    r"\b(?:always|never|must|should|every|whenever|only)\b",
    r"^(?:check|verify|test|confirm|see|find out|assert|prove|figure out|investigate) (?:if|whether|that|why)\b",
    r"^make (?!sure)(?:the|it|this|that)\b",
)

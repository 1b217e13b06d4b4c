"""Signs that a remark is meant to outlast the task. Patterns match the output of `wording.plain`.

Outside the explicit markers, most turn on one distinction: a standing remark is about a kind of thing
("migrations need a rollback"), and a passing one about a thing at hand ("this migration needs a rollback").
"""

import re
from typing import NamedTuple

from pinlore_memory.consolidation.passing import PROJECT, TROUBLE, any_of


class Cue(NamedTuple):
    pattern: re.Pattern[str]
    confidence: float
    kind: str = ""
    """Empty where the wording decides."""


# What opens a phrase about something at hand, or no noun phrase at all.
_AT_HAND = (
    r"(?:the|this|that|these|those|it|its|them|they|my|your|his|her|their|i|we|you|he|she|me|us|a|an|there|here"
    r"|some\w*|any(?:thing|more)|everything|nothing|both|one|now|then|so|if|when|what|which|let|too|other|another)\b"
)
_KIND = rf"(?!{_AT_HAND})[\w.@/-]+"
_SUBJECT = rf"^{_KIND}(?: [\w.@/'-]+){{0,6}}?"
_OCCASION = (
    r"(?:commit|push|pr|pull request|merge|release|deploy|change|edit|migration|bug ?fix|review|repl(?:y|ie)"
    r"|answer|response|task|session)"
)
_HARM = (
    r"(?:broke|breaks?|crash\w*|fail\w*|deadlock\w*|corrupt\w*|leak\w*|slower|worse|too slow|(?:did|does) not "
    r"(?:work|help|scale|pan out)|never worked|timed out|outage|disaster|mess|backfired|blew up|blows up|lost"
    r"|took down|takes down|fell over|revert\w*|roll\w* (?:it )?back|regress\w*|caus(?:ed|es)|wip(?:es|ed)|hangs?|hung"
    r"|dead end|gave up|abandoned|nightmare|killed|doubled|ran out|locks|locked)"
)
_HABIT = (
    r"(?!(?:need|want|have|had|has|should|could|might|may|must|will|would|can|cannot|are|were|was|did|do|got|get"
    r"|see|saw|seem|think|thought|know|knew|just|still|also|really|only|never|always|all|both|now|already|probably"
    r"|went|made|ran|broke|lost|found|left|forgot|took|said|sent|wrote|built|spoke|met|began|hit|hope|meet|good"
    r"|gotta|kinda|almost|finally|actually|no|not|care|understand|agree|look|start|move|go|lose|end)\b)"
    r"[a-z]+\b(?<!ed)(?<!ing)"
)
_ADVERB = (
    r"(?:(?:always|never|only|usually|normally|generally|typically|all|also|still|now|just|no longer) )?"
)
_NOT_TROUBLE = rf"(?!(?:not |all |still |always |now |being )?(?:{TROUBLE}|\w+ing|too|so)\b)"

# The person says outright that it lasts. This outweighs "today" and "this PR" in the same sentence.
EXPLICIT = any_of(
    r"\bfrom (?:now|here|today|this point) (?:on|onwards?|forward)\b|\b(?:going|moving) forwards?\b|\bhenceforth\b",
    r"\b(?:in|for) (?:the )?future\b(?! (?:we (?:might|may|could|will)|i (?:might|may)|it))|\bstarting (?:now|today)\b",
    r"\b(?:all|any|every) future\b|\bas a (?:general )?(?:rule|policy|habit)\b|\brule of thumb\b",
    r"\b(?:house|golden|ground|hard|standing|general|new|team|project) (?:rule|policy|instruction)s?(?::|,| is| here)",
    r"^(?:rule|policy|convention|reminder|lesson learn\w+|note to self|for next time)\s?:|^next time\b",
    r"\bnot (?:just|only) (?:this time|today|for now|here)\b|\bunder no circumstances?\b|\bat all times\b",
    r"\b(?:never|not)\b.*\b(?:ever again|ever$)|\bdo not ever\b|\bno exceptions\b|\bmake it a (?:habit|rule)\b",
    r"以后|今后|从现在(?:开始|起)|记住|永远不|今後|これからは|\bab (?:jetzt|sofort)\b|\bin zukunft\b",
    r"\b(?:a partir de ahora|de ahora en adelante|désormais|dorénavant|à partir de maintenant|daqui (?:pra|para) frente)",
)

# The person hands over something to know.
NOTICE = any_of(
    r"^(?:remember|note|know|be aware|(?:keep|bear) in mind|do not forget|never forget)(?: that\b|:|,| this:)",
    r"^(?:remember|be aware|(?:keep|bear) in mind|do not forget|note) (?!to\b|when\b|how\b|what\b|about\b)"
    r".*\b(?:is|are|has|have|only|must|cannot|we|\w+s (?:a|an|the|on|in|at|to|every|per))\b",
    r"^(?:fyi|heads[- ]up|for (?:the record|your information|reference)|(?:just )?so you know|important|nb|psa)\b",
    r"^(?:good|worth|something|one thing) (?:to know|knowing|to remember|remembering|noting|you should know)\b",
)
NEWS = any_of(
    r"\bi (?:am|will|was|just|have|already|\w+ed)\b|\b(?:we|someone) (?:just|already)\b",
    rf"\b(?:is|are) (?:still |now )?(?:{TROUBLE}|back|up|late|out)(?: again)?(?:\W*$|,)",
)

CORRECTION = re.compile(
    r"^(?:no+|nope|nah|wrong|incorrect|not quite|(?:that|this) is (?:wrong|not right))[,.!:;—– -]"
)
CORRECTED_FACT = any_of(
    r"^(?!(?:i|it|that|the (?:bug|problem|error|issue|typo|crash|other|one))\b).{2,60}\b(?:is|are|lives?|uses?|runs?"
    r"|goes|go|comes?|takes?)\b.*\bnot\b",
    rf"^(?:it is|use) {_KIND}.*(?:\bnot|instead of) {_KIND}",
)

CUES = [
    Cue(
        any_of(
            rf"\b(?:we|i|someone|somebody|the team) (?:have |had |already |once )*(?:tried|attempted|experimented)\b.*"
            rf"\b{_HARM}\b.*\b(?:so|do not|never|avoid|stick)\b",
            rf"\b(?:we|someone|somebody|the team) (?:have |had |already |once )*(?:tried|attempted|used)\b.*\b{_HARM}\b",
            rf"\b(?:last (?:time|year|month|quarter)|in the past|(?:months?|years?) ago|previously)\b.*\b{_HARM}\b",
            rf"\b{_HARM}\b.*\b(?:last (?:time|year|quarter)|in the past|(?:months?|years?) ago)\b",
            r"\b(?:bit|bitten|bites|burned|burnt) (?:us|by)\b|\bthe hard way\b|\bgotcha\b[:,]|\bknown (?:issue|trap|pitfall)",
            r"^(?:be )?(?:careful|beware|watch out)\b.{15,}",
            rf"^(?:if|when) you\b.*\b(?:will|it|they|you)\b.*\b{_HARM}\b",
            rf"{_SUBJECT} {_HARM}\b.*\b(?:so|that is why|which is why) (?:do not|never|always|avoid|we|use|stick|keep)\b",
            rf"^\w+ing\b(?<!thing) .{{3,60}} (?:breaks|corrupts|deadlocks|leaks|wipes|causes|will {_HARM})\b",
        ),
        0.7,
        "pitfall",
    ),
    Cue(
        any_of(
            r"\b(?:we|team|i) (?:have |has |all |already |finally )*(?:decided|settled on|standardi[sz]ed on|ruled out)\b",
            r"\b(?:we|team) (?:have |has |all |already |deliberately )*(?:agreed|chose|chosen|picked|opted|went with"
            r"|adopted|committed to|(?:switched|moved|migrated) (?:\w+ ){0,2}(?:to|from|off|away)|deprecated|retired|banned)\b",
            rf"\bwe (?:have )?(?:dropped|ditched|abandoned|rejected|stopped (?:using|supporting)) {_KIND}",
            r"\bwe are (?:not |never )?(?:sticking|staying|going with|going back|standardi[sz]ing|moving (?:away|off))\b",
            r"\b(?:decision|verdict)(?: is| was|:)|\bit (?:was|has been|is) (?:decided|agreed)\b|\b(?:was|were) chosen\b",
            r"\b(?:is|are|was|were|we)\b.*\b(?:on purpose|deliberate(?:ly)?|intentional(?:ly)?|by design)\b",
            r"\b(?:that|which|this) is why we\b|\bthe reason we\b",
        ),
        0.75,
        "decision",
    ),
    Cue(
        any_of(
            r"\bi (?:always|never|usually|generally) (?:want|like|prefer|expect|need|use)\b",
            rf"\bi (?:really |much |strongly |personally )?(?:prefer|hate|dislike|like|cannot stand|do not like"
            rf"|am not a fan of) (?:{_KIND}|it when|when|my \w+s\b)(?<!\bhow)(?<!\bwhere)",
            r"\bi (?:would )?(?:much )?(?:rather|prefer|prefer that|prefer it if) you\b|\bmy preference is\b",
            rf"\bi would (?:much )?rather (?:have|see|read|get) {_KIND}",
            rf"\bi (?:want|expect|like) (?:all|every|your) \w+|\bi do not (?:ever )?want (?:to see )?{_KIND}s\b",
            r"^(?:call|address) me\b|\b(?:in|of|from) your (?:answers|replies|responses|explanations|summaries)\b",
            r"^keep (?:your )?(?:answers|replies|responses|explanations|summaries)\b",
        ),
        0.7,
        "preference",
    ),
    Cue(
        any_of(
            r"(?:^|[,;:] (?:so |and |but |just )?| so )(?:always|never) (?!\w+(?:ed|[^su]s)\b)[a-z]+",
            r"^(?:make sure|be sure|ensure|remember|try|i (?:want|need) you|you (?:need|have|are))"
            r"(?: to| you| that you| we)? (?:always|never)\b",
            r"\b(?:must|should|shall|can|may|has to|have to|needs? to|is to|are to) (?:always|never|only ever|not ever)\b",
            r"\b(?:always|never) (?:has|have|needs?) to\b|, (?:always|never|every time)\W*$",
            r"^(?:stop|quit|cut out|enough with|no more) (?!working|running the|trying|looking|thinking|every|any)\w+ing\b",
            rf"^(?:no more|enough with the) {_KIND}",
            r"\bi (?:have )?(?:already )?(?:told you|keep telling you|keep saying|said before)\b.{12,}|\bhow many times\b",
            r"^you (?:keep \w+ing|always (?!\w+ed\b)\w+)\b",
            r"\b(?:is|are) (?:strictly |completely )?(?:banned|forbidden|prohibited|not (?:allowed|permitted|acceptable)"
            r"|off[- ]limits|mandatory|non-negotiable|a no-go|frozen|discouraged|preferred|compulsory)\b",
            r"\b(?:our|company|team|project|house|the) (?:\w+ )?(?:convention|policy|standard|practice|rule|style|norm)s?"
            r"(?: here| \w+ \w+)?(?: is| are|:| to)\b|\b(?:by|per) (?:convention|policy)\b|\bagainst (?:our )?policy\b",
            r"^(?:nobody|no one|nothing|only \w+(?: \w+){0,2}) (?:should|may|must|can|is allowed|are allowed)\b",
            r"^(?:whenever|every ?time|any ?time|each time) (?:you|we|someone|a new)\b",
            r"\b(?:whenever|every ?time|any ?time|each time) you\b",
            rf"\b(?:before|after|with|on|for|in) (?:every|each|any) (?:new \w+|{_OCCASION}\b)",
            r"^(?:in general|generally|by default|normally|as a default),? (?!it|the|this|i )|\bfor (?:all |any )?new (?:code|\w+s)\b",
            r"^(?:do not|avoid)\b.*\b(?:again|any ?more|anywhere|ever)\b",
        ),
        0.75,
    ),
    Cue(
        any_of(
            r"\b(?:must|shall)\b",
            r"\b(?:should|has to|have to|needs? to) (?:stay|remain|be kept|go through|not change)\b",
            rf"{_SUBJECT} (?:should|has to|have to|needs? to|ought to|may not|may only|(?:is|are) (?:to be|required"
            rf"|expected to|supposed to|meant to))\b",
            r"^(?:all|every|each|any|new) (?!of\b|i\b|you\b|we\b|that\b|time\b)[\w -]{2,50}?\b(?:needs?|requires?|gets?"
            r"|goes|go|uses?|takes?|returns?|starts?|ends?|ships?|lives?|follows?|carr(?:y|ies)|includes?)\b",
            r"^(?:anything|everything|whatever) (?:in|under|that|which|\w+ing)\b.*\b(?:needs?|should|has to|goes|is \w+ed)\b",
            rf"\bwe {_ADVERB}(?:do not (?:ever )?(?:do\b|{_HABIT})|never (?:do|have|go)\b|{_HABIT})",
            r"\bwe (?:cannot|are not allowed to) (?:use|upgrade|change|break|drop|store|depend|rely|ship|add)\b",
            r"\bwe (?:still )?(?:have|need) to (?:support|stay|remain|comply)\b|\bwe are (?:stuck|pinned|locked) (?:on|to)\b",
            r"\bwe (?:do not|never) want\b(?! (?:to do )?(?:that|this|it)\b)|\bwe are an? [\w -]+ (?:shop|team|house)\b",
            r"\byou (?:have|need) to\b.*\b(?:before|after|first|or|otherwise)\b",
            r"\byou (?:are not (?:allowed|supposed) to|should not|may not)\b(?! (?:have|need|see))",
            rf"{_SUBJECT} (?:belongs? (?:in|to|under)|go(?:es)? (?:in|into|under|through)|lives? (?:in|under|next))\b",
            rf"^(?:prefer|favou?r|default to|stick (?:to|with)) {_KIND}|^only (?:ever )?use {_KIND}",
            rf"^use {_KIND}(?: [\w.-]+){{0,3}},? (?:not|instead of|rather than|over|never) {_KIND}",
            rf"^use (?:the )?[\w. -]{{2,40}} (?:for|in|on|when) (?:all|every|any|\w+ing\b|{_KIND}(?: \w+)?s\b)",
            r"^(?:use|keep|write|follow)\b.*\b(?:everywhere|throughout|across the board|in all|for all|by default)\b",
            rf"^(?:keep|name|prefix|write|put) {_KIND}(?: \w+)?(?<=s) (?:under|below|short|small|in|with|as|next|out|free|after)\b",
            r"^(?:when|before|after|if) (?:you )?(?:add|writ|creat|chang|touch|edit|commit|push|merg|open|modify|review"
            r"|deploy|releas|nam|updat)\w*(?:,| (?!(?:it|this|that)\b)[^,]{1,60},) ",
            r"\bbefore (?:you )?(?:commit|push|merg|deploy|releas|open\w* a)\w*(?: anything| code| pr)?\W*$",
            r"^(?:ask|check with) (?:me )?(?:first )?before\b",
        ),
        0.65,
    ),
    Cue(
        any_of(
            r"\bonly (?:works?|runs?|builds?|pass(?:es)?|supports?|accepts?|allows?|compiles?) (?!sometimes|once|half|for me)\w+",
            r"\b(?:is|are) only (?:\w+ed|available|reachable|accessible|valid|safe)\b|\bwill not \w+ (?:unless|without)\b",
            r"^(?!it|this|that|i\b)[\w. /-]{2,50} (?:requires?|depends? on|relies on|rely on|expects|assumes)\b",
            r"\b(?:tests|suite|build|server|app|ci|script)s? needs? .*\b(?:running|installed|set|first|to (?:run|pass|work|start))\b",
            r"\b(?:is|are|gets?) (?:auto-?)?(?:generated|deprecated|read-only|rate[- ]limited|vendored|pinned|owned by|managed"
            r"|maintained by|shared (?:with|by|between)|append-only|immutable|case[- ]sensitive|limited to|capped at"
            r"|the (?:single )?source of truth|not thread[- ]safe|eventually consistent|hosted|legacy)\b",
            r"\b(?:\w+ed|runs?|resets?|expires?|rotates?|restarts?|refreshe?s?)\b.{0,20}\b(?:(?:every|each) (?:\d+ )?"
            r"(?:night|morning|hour|minute|week|month|\w*day)s?|nightly|weekly|daily|hourly)\b",
            rf"^(?:all|every|each) (?!of\b|i\b|that\b)[\w -]{{2,40}} (?:is|are) {_NOT_TROUBLE}",
            rf"{_SUBJECT} (?:is|are) (?:always|never) {_NOT_TROUBLE}",
            rf"^{_KIND}(?: \w+){{0,3}} (?:are|is) (?:stored|kept|written|handled|measured|expressed|named|defined|deployed"
            r"|served|cut|done|configured|loaded|tracked) (?:in|as|by|with|from|via|through|on|under)\b",
            rf"^(?:this|the|our) (?:whole |entire )?(?:{PROJECT}|app|service|library|backend|frontend) {_ADVERB}"
            r"(?:uses|targets|follows|supports|runs on|does not (?:use|support)|is (?:written|built|on|an?)\b)",
            r"^our [\w -]{2,30} (?:uses?|runs?|targets?|supports?|lives?|allows?|blocks?|has no|(?:is|are) (?:on|in|called|behind))\b",
            r"^(?:prod|production|staging|ci) (?:still |only )?(?:runs|uses|has no|is (?:still )?on|does not have)\b",
        ),
        0.6,
    ),
]

# A bare prohibition is usually a limit on the task. It stands when it is about a kind of thing, a way of
# working, or gives a lasting reason.
PROHIBITION = re.compile(r"^(?:do not|avoid|no)\b(?!,)")
GENERAL_PROHIBITION = any_of(
    rf"^(?:do not (?!forget|start|run|do|be|go|make|take|spend|waste|wait)[\w-]+(?: (?:to|on|in|up))?|avoid(?: \w+ing)?) {_KIND}",
    rf"^no {_KIND}(?: [\w-]+){{0,2}} (?:in|on|to|inside|outside|without|allowed|please)\b(?! (?:the (?:logs?|output|console)|my|sight))",
    r"\b(?:by hand|manually|directly|without (?:asking|checking|approval|permission|telling|a review))\b",
    r"\b(?:because|since|(?<=[,;] )(?:it|they) (?:is|are|gets?|will|\w+s)\b)",
)
WHOLE_PROJECT = re.compile(
    rf"\b(?:in|for|on|across|throughout) (?:this|our) (?:whole )?{PROJECT}\b|\baround here\b"
)
MANNER = any_of(
    r"^(?:use|do not|no|avoid|keep|follow|prefer|only|stick)\b",
    rf"^(?:in|for|on) (?:this|our) {PROJECT},? (?!i\b|add|fix|find|list|show|there)",
    rf"{_SUBJECT} (?:is|are) {_NOT_TROUBLE}",
)

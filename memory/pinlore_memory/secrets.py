"""Finding secrets and personal data in text.

A hook redacts everything that it journals, and can afford neither detect-secrets' import nor compiling
every pattern. So each pattern has cheap triggers, and detect-secrets is added where a memory is saved.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple


class _Pattern(NamedTuple):
    kind: str
    triggers: tuple[str, ...]
    """It cannot match unless the text, in lower case, has one of these."""
    expression: str
    """Its group `value`, if it has one, is the part to hide."""
    holds: Callable[[re.Match[str]], bool] | None = None
    signs: tuple[str, ...] = ("",)
    """Nor unless the text has one of these."""


def find_secret(text: str) -> str | None:
    """The kind of the first secret in `text`, such as "a GitHub token"; never its value."""
    for kind, _ in _matches(text, _SECRETS):
        return kind
    for kind, expression in _detector_rules():
        if any(not _is_placeholder(match[0]) for match in expression.finditer(text)):
            return kind
    return None


def redact(text: str) -> str:
    """`text` with its secrets, random-looking tokens and personal data replaced by `[redacted]`."""
    patterns = _SECRETS + _EMAIL
    if len(text) >= 32 and any(len(word) >= 32 for word in text.replace("/", " ").split()):
        patterns += _RANDOM
    if sum(map(text.count, "0123456789")) >= 9:
        patterns += _NUMBERS
    parts, done = [], 0
    for start, end in sorted(span for _, span in _matches(text, patterns)):
        if start >= done:
            parts += [text[done:start], "[redacted]"]
        done = max(done, end)
    return "".join([*parts, text[done:]])


def _matches(text: str, patterns: tuple[_Pattern, ...]) -> Iterator[tuple[str, tuple[int, int]]]:
    lowered = text.lower()
    for pattern in patterns:
        if any(map(lowered.__contains__, pattern.triggers)) and any(map(text.__contains__, pattern.signs)):
            for match in re.finditer(pattern.expression, text):
                if pattern.holds is None or pattern.holds(match):
                    yield pattern.kind, match.span("value" if "value" in match.re.groupindex else 0)


@cache
def _detector_rules() -> list[tuple[str, re.Pattern[str]]]:
    from importlib import import_module

    # Only its vendor formats: its keyword and entropy rules flag commit hashes and prose.
    plugins = {
        "azure_storage_key.AzureStorageKeyDetector": "an Azure storage key",
        "discord.DiscordBotTokenDetector": "a Discord bot token",
        "gitlab_token.GitLabTokenDetector": "a GitLab token",
        "mailchimp.MailchimpDetector": "a Mailchimp key",
        "npm.NpmDetector": "an npm token",
        "openai.OpenAIDetector": "an OpenAI key",
        "sendgrid.SendGridDetector": "a SendGrid key",
        "square_oauth.SquareOAuthDetector": "a Square secret",
        "telegram_token.TelegramBotTokenDetector": "a Telegram bot token",
        "twilio.TwilioKeyDetector": "a Twilio key",
    }
    rules = []
    for name, kind in plugins.items():
        module, _, detector = name.partition(".")
        plugin = getattr(import_module(f"detect_secrets.plugins.{module}"), detector)
        rules += [(kind, expression) for expression in plugin.denylist]
    return rules


def _is_placeholder(value: str) -> bool:
    lowered = value.lower()
    marks = ("${", "{{", "=$", "xxxx", "***", "...", "…", "redacted", "placeholder", "your_", "your-")
    words = ("none", "null", "true", "false", "pass", "password", "passwd", "secret", "token", "changeme")
    return value[:1] in "$<{%[(" or lowered in words or any(mark in lowered for mark in marks)


def _is_real(match: re.Match[str]) -> bool:
    return not _is_placeholder(match["value"])


def _is_mixed(value: str) -> bool:
    """Letters with digits, and not the name of an algorithm or a type, or a span of time."""
    named = re.match(
        r"(?i)(hmac-?)?(sha|argon|base|pbkdf|utf|aes|rsa|oauth|md|hs|rs|ed|x|u?int|uuidv?|rfc)-?\d{1,5}"
        r"([a-z]{0,2}|url)\b|\d{1,6}-?(m?s|[mhd]|(sec|second|min|minute|hour|day|byte|bit|char)s?)\.?$",
        value,
    )
    return len(value) >= 6 and any(map(str.isdigit, value)) and any(map(str.isalpha, value)) and not named


def _is_token(match: re.Match[str]) -> bool:
    return _is_real(match) and _is_mixed(match["value"])


def _is_literal(match: re.Match[str]) -> bool:
    """Whether an assignment's right side is a secret itself, and not code or prose about one."""
    value, name = match["value"], match["name"]
    if _is_placeholder(value) or value.startswith(("/", "~/", "./")):
        return False
    # The name of a variable that holds it, or its path in a vault.
    if re.fullmatch(r"[A-Z]+(_[A-Z0-9]+)+|[a-z0-9_.-]{1,20}(/[a-z0-9_.-]{1,20})+", value):
        return False
    if name.startswith(("_KEY", "_key")):  # Most keys are those of a cache or a table.
        return name.isupper() and len(value) >= 16 and value.isalnum() and _is_mixed(value)
    if match["quote"]:
        return "pass" in name.lower() or _is_mixed(value) or (len(value) >= 12 and " " not in value)
    if re.match(r"[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(\.[A-Za-z_]\w*)+\.?$", value):
        return False
    return _is_mixed(value) or (match["sign"] == "=" and name.isupper() and not value.isdigit())


def _is_random(match: re.Match[str]) -> bool:
    shapes = ["9" if c.isdigit() else "A" if c.isupper() else "a" for c in match[0]]
    changes = sum(shape != shapes[i] for i, shape in enumerate(shapes[1:]))
    return len(set(shapes)) == 3 and changes > 0.45 * len(shapes)


def _passes_luhn(match: re.Match[str]) -> bool:
    digits = [int(c) for c in reversed(match[0]) if c.isdigit()]
    return sum(sum(divmod(digit * (1 + i % 2), 10)) for i, digit in enumerate(digits)) % 10 == 0


_SECRETS: tuple[_Pattern, ...] = (
    _Pattern(
        "a private key",
        ("private key",),
        r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z0-9 ]{0,50}-----|\Z)",
    ),
    _Pattern("an AWS access key", ("akia", "asia"), r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b"),
    _Pattern(
        "a GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"\b(?P<value>(?:gh[pousr]|github_pat)_\w{20,})",
        _is_real,
    ),
    _Pattern("a GitLab token", ("glpat-",), r"\bglpat-[\w-]{20,}"),
    _Pattern("a Slack token", ("xox", "xapp-"), r"\b(?:xox[abposr]|xapp)-\d[\w-]{10,}"),
    _Pattern("a Slack webhook", ("hooks.slack.com",), r"hooks\.slack\.com/services/(?P<value>T\w+/B\w+/\w+)"),
    _Pattern("a Stripe key", ("k_live_", "k_test_", "whsec_"), r"\b(?:[sr]k_(?:live|test)|whsec)_\w{16,}"),
    _Pattern("an API key", ("sk-",), r"(?<![\w-])sk-[\w-]{20,}", lambda match: _is_mixed(match[0])),
    _Pattern("a Google API key", ("aiza",), r"\bAIza[\w-]{30,}"),
    _Pattern(
        "an access token", ("npm_", "hf_", "pypi-"), r"\b(?:(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,})"
    ),
    _Pattern("a JSON Web Token", ("eyj",), r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"),
    _Pattern(
        "a password in a URL",
        ("://",),
        r"://[^\s/:@]{0,100}:(?!\d+[?#])(?P<value>[^\s/]{1,200})@[\w\[]",
        _is_real,
    ),
    _Pattern("a token in a URL", ("://",), r"://(?P<value>\w{24,200})@\w", _is_token, signs=("@",)),
    _Pattern(
        "a signed URL", ("sig=", "signature="), r"(?i)[?&-]sig(?:nature)?=(?P<value>[\w%]{24,})", _is_token
    ),
    _Pattern("a private key", ("age-secret-key-",), r"AGE-SECRET-KEY-1[0-9A-Z]{50,}"),
    _Pattern(
        "an AWS secret key",
        ("secret_access_key ",),
        r"(?i)secret_access_key +(?P<value>[a-z0-9/+]{40})(?!\S)",
        _is_token,
    ),
    _Pattern("a password", ("</password>",), r"(?i)<password>(?P<value>[^<\s]{4,200})</password>", _is_real),
    _Pattern(
        "an authorization token",
        ("bearer ", "authorization: "),
        r"(?i)\b(?:bearer|authorization: (?:basic|token)) (?P<value>[\w.~+/=-]{12,})",
        lambda match: _is_real(match) and (_is_mixed(match["value"]) or match["value"].endswith("=")),
    ),
    _Pattern(
        "a password or key in an assignment",
        ("pass", "pwd", "secret", "token", "key", "credential"),
        r"(?i)(?P<name>passw(?:or)?d|passphrase|_pass|[_;]pwd|secret|token|credentials?"
        r"|(?:api|access|secret|private|auth|signing|encryption)[_ -]?key(?:_base)?|_key)"
        # Markdown's marks and a type may stand between the name and its value.
        r"""(?:["'`]\]?|\]|\*\*|: str(?:ing)?(?= ?=))?(?P<sign>[ \t]{0,8}(?::=|=>|=(?!=)|:)[ \t]{0,8})"""
        r"""(?:\*\*(?!\*) ?)?`?(?P<quote>["'])?(?P<value>(?(quote)[^"'\n]{4,500}|[^\s"'`,;)]{4,500}))""",
        _is_literal,
        signs=("=", ":"),
    ),
    _Pattern(
        "a password or key",
        ("password is ", "key is ", "token is ", "--password ", "--token ", "--api-key ", "--secret "),
        r"(?i)(?:(?:password|api key|token) is|--(?:password|token|api-key|secret)) [`\"']?"
        r"(?P<value>[^\s`\"']+)",
        lambda match: _is_token(match) and not match["value"][0].isdigit(),
    ),
    _Pattern(
        "a password in a command",
        ("curl ", "mysql", "sshpass "),
        r"(?:\bcurl [^\n|;]{0,300}?(?:-u|--user) ['\"]?[^\s:]{1,100}:"
        r"|\bmysql\w* [^\n|;]{0,300}?(?<= )-p|\bsshpass -p ?)"
        r"['\"]?(?P<value>[^\s'\"]{3,})",
        _is_real,
    ),
)
_EMAIL = (
    _Pattern(
        "an e-mail address",
        ("@",),
        r"(?<![\w.+-])(?!git@)[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24}\b",
    ),
)
_RANDOM = (_Pattern("a random token", ("",), r"[A-Za-z0-9+_-]{32,}={0,2}", _is_random),)
_NUMBERS = (
    _Pattern("a card number", ("",), r"(?<![\w.-])[2-6](?:[ -]?\d){13,18}(?![\w-])", _passes_luhn),
    _Pattern(
        "a phone number",
        ("",),
        r"(?<![\w.+-])(?:\+\d(?:[ ().-]{0,2}\d){8,14}"
        r"|(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}|0\d{2,4} \d{3,4} ?\d{3,4})"
        r"(?![\w-])",
    ),
)

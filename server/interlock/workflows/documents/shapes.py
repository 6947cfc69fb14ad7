"""Credentials that show in running text: in code, a URL, a header, a log, or JSON written as a string."""

import re
from collections.abc import Iterator

Range = tuple[int, int]

SECRET_WORD = (
    r"(?:(?:api|access|secret|private|subscription|license|functions|app|auth|encryption|signing)[-_ ]?key"
    r"|token|secret|passw(?:or)?d|passphrase|pwd|authorization|cookie|bearer|jwt|x-auth|-signature"
    r"|(?-i:(?<!SESSION)(?<!PRIMARY)_KEY))"
)
"""How the name of a credential ends."""
SOMETIMES_SECRET = r"(?:key|sig|auth|appid|code)"
"""These also name ordinary parameters, whose values are shorter."""
SCHEME = r"(?:(?:bearer|basic|token|digest|bot|api-?key|key) +)?+"
"""What stands before a credential in a header, and is none of it."""

_QUOTE = r"""\\{0,15}+["'`]"""
_QUOTED = rf"(?P<quote>{_QUOTE})=?{SCHEME}(?P<secret>(?:(?!(?<!\\)(?P=quote)).){{4,8000}}+)(?=(?P=quote))"
_HAS_DIGIT = r"(?=[\w.~+/%-]{0,200}\d)"
_NOT_A_FIELD = r"(?![a-z_]\w{0,15}\.[a-z_])"
_IN_URL = r"""[^&#\s"'`\\{$<]"""
_NAMED = r"key|token|secret|passw|passphrase|pwd|auth|cookie|bearer|jwt|sig"

# Each with a far quicker search for something that the text must have, in lower case.
_SHAPES = (
    # password = "...", and headers["X-Api-Key"] = "..."
    (_NAMED, rf"{SECRET_WORD}(?:{_QUOTE}\]?)?\s{{0,3}}[:=]\s{{0,3}}{_QUOTED}"),
    # {"name": "token", "value": "..."}
    ("value", rf"{SECRET_WORD}{_QUOTE}\s*+,\s*+(?:{_QUOTE})?value(?:{_QUOTE})?\s*+:\s*+{_QUOTED}"),
    # A header among other text.
    (
        "authorization:|cookie:",
        rf"""(?:authorization|cookie): ?{SCHEME}(?=[^\s{{$"'`(]{{6}})(?![\w.]+ ?[,;)(\[}}])"""
        r"""(?P<secret>[^\r\n{"'`\\]+)""",
    ),
    # A line of Dify's headers or parameters.
    (_NAMED, rf"""(?m:^[\w-]{{0,40}}{SECRET_WORD}: ?{SCHEME}(?P<secret>[^\s{{$"'`(,]{{4,}}+)\r?$)"""),
    # --token=..., with no quotes.
    (_NAMED, rf"{SECRET_WORD}(?:: ?|=){_HAS_DIGIT}{_NOT_A_FIELD}(?P<secret>[\w.~+/%=-]{{8,}}+)(?![(\[])"),
    (_NAMED, rf"[?&][\w-]{{0,30}}(?:{SECRET_WORD}|signature)=(?P<secret>{_IN_URL}+)"),
    ("=", rf"[?&]{SOMETIMES_SECRET}=(?P<secret>{_IN_URL}{{16,}})"),
    (SOMETIMES_SECRET, rf"(?m:^{SOMETIMES_SECRET}: ?{_HAS_DIGIT}(?P<secret>[\w.~+/%=-]{{16,}}+)\r?$)"),
    ("bearer ", rf"\bbearer +{_HAS_DIGIT}(?P<secret>[\w.~+/=-]{{8,}})"),
    ("basic ", r"\bbasic +(?=[a-z+/]{0,200}[\d=])(?P<secret>[a-z\d+/]{12,}={0,2})"),
    ("://", r"""://[^\s/:@"]{0,200}:(?P<secret>[^\s/@{$"]{1,200})@"""),
    (
        r"hook|telegram",
        r"(?:hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/|api\.telegram\.org/bot|/bot/v2/hook/)"
        r"(?P<secret>[\w/:-]{20,})",
    ),
    ("private key", r"begin [a-z ]{0,20}private key-----(?P<secret>[^-]{16,})"),
    # The prefixes that vendors give their keys.
    (
        r"-[a-z\d]{16}",
        r"(?<![\w-])(?P<secret>(?:sk|rk|pk|app|dataset|tvly|fc|pplx|xai|glpat|xox[a-z]|xapp)-"
        rf"{_HAS_DIGIT}(?=[\w-]{{0,200}}[a-z\d]{{16}})[\w-]{{20,}})",
    ),
    (
        r"_[a-z\d]{16}|sk-",
        r"(?<![\w-])(?P<secret>(?:(?:gh[pousr]|github_pat|[sr]k_live|[sr]k_test|whsec|gsk|hf|pat|ntn|shpat|jina)_"
        rf"|sk-(?:ant|proj)-){_HAS_DIGIT}[\w-]{{20,}})",
    ),
    (
        r"akia|asia|aiza|ya29|sg\.|eyj",
        r"(?<![\w-])(?P<secret>(?-i:A[KS]IA[A-Z\d]{16}\b|AIza[\w-]{35}|ya29\.[\w-]{20,}"
        r"|SG\.[\w-]{16,}+\.[\w-]{16,}|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*))",
    ),
)
_SEARCHES = [(re.compile(hint), re.compile(shape, re.IGNORECASE | re.ASCII)) for hint, shape in _SHAPES]
_ANY_HINT = re.compile("|".join(dict.fromkeys(hint for hint, _ in _SHAPES)))
_INTERPOLATED = re.compile(r"\{\{|\$\{|\{[A-Za-z_][^{}]{0,80}\}|^\$[A-Za-z_(]\w*(?:$|[.\['\"])")


def by_shape(text: str) -> Iterator[Range]:
    lower = text.lower()
    for hint, shape in _SEARCHES if _ANY_HINT.search(lower) else ():
        for found in shape.finditer(text) if hint.search(lower) else ():
            if not _INTERPOLATED.search(found["secret"]):
                yield found.span("secret")

"""The tools' own words, less what is about the private copy or about Java."""

import re

from interlock.protocol.lints.safety import PRIVATE_PREFIX
from interlock.tlc import checks, places
from interlock.tlc.private_copy import PrivateCopy
from interlock.tlc.strings import decoded

_NOISE = re.compile(
    "|".join(
        [
            r"(?s:TLC threw an unexpected exception\..*?The exception was a \S+\s*:?)",
            r"\b(?:tlc2|util|java)\.[\w.$]+Exception: ",
            r"^(?:Parsing file|Semantic processing of|Linting of) .*",
            r"^(?:Semantic errors:|!! WARNING: Either the PlusCal|\*\*\* ?(?:Errors|Parse)).*",
            r"^Evaluating (?:invariant|assumption).* failed\.",
            r"(?s:^(?:Residual stack trace|Fatal errors while|While working on|Note that a bug).*)",
        ]
    ),
    re.MULTILINE,
)
_MOST_QUOTED = 2000


def tidied(copy: PrivateCopy, words: str) -> str:
    own = {alias: string for string, alias in copy.aliases.items()}
    own |= {name: invariant.name for name, invariant in checks.invariants(copy.protocol).items()}

    def in_users_words(word: re.Match[str]) -> str:
        return own.get(word[0]) or copy.renames.original(word[0])[0].removeprefix(PRIVATE_PREFIX)

    text = decoded(re.sub(r"\w+", in_users_words, places.without_places(_NOISE.sub("", words))))
    lines = (line.rstrip() for line in text.splitlines())
    return "\n".join(line for line in lines if line.strip(" ."))[:_MOST_QUOTED].strip()

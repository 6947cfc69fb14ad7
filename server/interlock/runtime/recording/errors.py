"""Why a recording cannot be used."""

from pathlib import Path

from interlock.core import Code, Finding, FindingError, Source


def refusal(path: Path, problem: str, advice: str, code: Code = Code.UNREADABLE) -> FindingError:
    return FindingError(Finding(code, f"{path} {problem}", Source("", "").span(), advice))

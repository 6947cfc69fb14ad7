"""The `interlock/status` notification."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from interlock.check import Engine
from interlock.core import Code, EngineReport, Result, Verdict
from interlock.report import engine_json, summary

STATUS = "interlock/status"


@dataclass(frozen=True)
class Status:
    state: str
    detail: str
    engines: tuple[EngineReport, ...] = ()
    running: Sequence[Engine] = ()

    def params(self, folder_uri: str) -> dict[str, Any]:
        return {
            "folder": folder_uri,
            "state": self.state,
            "detail": self.detail,
            "engines": [engine_json(engine) for engine in self.engines],
            "running": [engine.value for engine in self.running],
        }


UNCHECKED = Status("unchecked", "No engine has checked this text; save to check it")
LINT_ONLY = Status("unchecked", "Lint only: no engine is allowed to run")
GONE = Status("unchecked", "No workspace is open here")


def checking(running: Sequence[Engine]) -> Status:
    return Status("checking", "Trying every schedule" if running else "Reading the files", (), running)


def status_of(result: Result, running: Sequence[Engine]) -> Status:
    reasons = [finding.message for finding in result.findings if _explains(finding.code, result.verdict)]
    detail = "; ".join(filter(None, [*reasons[:1], summary(result), _what_is_next(result, running)]))
    # One engine's giving up is no verdict while the other may still reach one.
    state = "checking" if running and result.verdict is Verdict.INCONCLUSIVE else result.verdict.value
    return Status(state, " ".join(detail.split()), result.engines, running)


def _explains(code: Code, verdict: Verdict) -> bool:
    if verdict is Verdict.INCONCLUSIVE:
        return code in (Code.INCOMPLETE, Code.ENGINES_DISAGREE)
    return code.verdict is verdict


def _what_is_next(result: Result, running: Sequence[Engine]) -> str:
    if running:
        return "; ".join(f"{engine} is still running" for engine in running)
    if [engine.name for engine in result.engines] != [Engine.EXPLORER]:
        return ""
    return "save for the full check" if result.verdict is Verdict.INCONCLUSIVE else "tlc runs when you save"

"""The `interlock/status` notification."""

from dataclasses import dataclass
from typing import Any

from interlock.core import Code, EngineReport, Result, Verdict
from interlock.report import engine_json, summary

STATUS = "interlock/status"


@dataclass(frozen=True)
class Status:
    state: str
    detail: str
    engines: tuple[EngineReport, ...] = ()

    def params(self, folder_uri: str) -> dict[str, Any]:
        engines = [engine_json(engine) for engine in self.engines]
        return {"folder": folder_uri, "state": self.state, "detail": self.detail, "engines": engines}


CHECKING = Status("checking", "Trying every schedule")
UNCHECKED = Status("unchecked", "No engine has checked this text; save to check it")
LINT_ONLY = Status("unchecked", "Lint only: no engine is allowed to run")
GONE = Status("unchecked", "No workspace is open here")


def status_of(result: Result) -> Status:
    reasons = [finding.message for finding in result.findings if _explains(finding.code, result.verdict)]
    detail = "; ".join(filter(None, [*reasons[:1], summary(result)]))
    return Status(result.verdict.value, " ".join(detail.split()), result.engines)


def _explains(code: Code, verdict: Verdict) -> bool:
    return code is Code.INCOMPLETE if verdict is Verdict.INCONCLUSIVE else code.verdict is verdict

"""The figures as JSON."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from interlock.assurance.metrics.figures import Figure, Metrics
from interlock.assurance.metrics.intervals import CONFIDENCE

_NO_DATA = dict.fromkeys(("value", "low", "high"))


def metrics_json(metrics: Metrics) -> dict[str, Any]:
    return {
        "runs": len(metrics.runs),
        "left_out": len(metrics.left_out),
        "confidence": CONFIDENCE,
        "success": _figure(metrics.success),
        "termination": _figure(metrics.termination),
        "refusal": _figure(metrics.refusal),
        "steps_between_failures": _figure(metrics.steps_between_failures),
        "unsupported_claims": _figure(metrics.unsupported_claims),
        "claim_propagation": _figure(metrics.claim_propagation),
        "fault_detection": _figure(metrics.fault_detection),
        "fault_mitigation": _figure(metrics.fault_mitigation),
        "fault_containment": _figure(metrics.fault_containment),
        "contracts": _each(metrics.contracts),
        "failures": _each(metrics.failures),
        "decisions": _each(metrics.decisions),
    }


def _each(figures: Mapping[Any, Figure]) -> dict[str, Any]:
    return {str(name): _figure(figure) for name, figure in figures.items()}


def _figure(figure: Figure) -> dict[str, Any]:
    known = {key: _number(each) for key, each in asdict(figure.estimate).items()} if figure.estimate else None
    return (known or _NO_DATA) | {"count": figure.hits, "total": figure.chances, "runs": figure.runs}


def _number(value: float) -> float | None:
    """The last digits would differ with the platform's logarithms."""
    return None if math.isinf(value) else float(f"{value:.8g}")

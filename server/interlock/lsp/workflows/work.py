"""What a worker runs. The server only names these functions, so their imports wait until they are called."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from interlock.core import Control, Finding, Fix, Span, Trace
from interlock.lsp.repairs.work import Reply
from interlock.lsp.workflows.inputs import Inputs

if TYPE_CHECKING:
    from interlock.workflows.specify import Assertion


@dataclass(frozen=True, slots=True)
class Examined:
    """A diagnosis, cut down to what an editor shows. Every text and span in it is masked."""

    findings: tuple[Finding, ...]
    """The most suspect first."""
    patchable: frozenset[int] = frozenset()
    """The places in `findings` of those that a patch can be asked for."""
    cards: tuple[tuple[Span, str], ...] = ()
    """Each node's name, with its assertions in Markdown."""
    summary: str = ""
    """What the run comes to."""
    trace: Trace | None = None
    """The run, if no finding has it."""
    refusal: Finding | None = None
    """Why the workflow, or its run, could not be used."""


def examine(inputs: Inputs, _: Control) -> Examined:
    from interlock.lsp.workflows import examining

    return examining.examined(inputs)


def fixes_by_rule(inputs: Inputs, finding: int, _: Control) -> list[Fix]:
    from interlock.lsp.workflows import examining

    return examining.fixes_by_rule(inputs, finding)


def ask_for_patch(inputs: Inputs, finding: int, control: Control) -> tuple[Reply, Fix | None]:
    from interlock.lsp.workflows import asking

    return asking.for_patch(inputs, finding, control)


def ask_for_assertions(inputs: Inputs, control: Control) -> tuple[Reply, tuple[Assertion, ...]]:
    from interlock.lsp.workflows import asking

    return asking.for_assertions(inputs, control)

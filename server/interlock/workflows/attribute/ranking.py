"""Gathers the evidence, folds each echo into what brought it about, and puts the nodes in order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from interlock.core import Code, Note
from interlock.workflows.attribute.agents import agents
from interlock.workflows.attribute.blemishes import blemishes
from interlock.workflows.attribute.branches import branches
from interlock.workflows.attribute.evidence import Evidence, Flaw, Suspect
from interlock.workflows.attribute.failures import failures
from interlock.workflows.attribute.loops import loops
from interlock.workflows.attribute.overlaps import overlaps
from interlock.workflows.attribute.scene import Scene
from interlock.workflows.attribute.silences import silences
from interlock.workflows.attribute.violations import violations
from interlock.workflows.attribute.wiring import unconnected
from interlock.workflows.attribute.wording import suspect_of
from interlock.workflows.model import Execution, Run, Status, Workflow
from interlock.workflows.specify import Check

_SIGNS = (unconnected, agents, loops, blemishes, branches, silences, overlaps)


@dataclass
class _Root:
    """Evidence that nothing earlier explains."""

    evidence: Evidence
    at: Execution
    echoes: list[Evidence] = field(default_factory=list)

    @property
    def failed(self) -> list[Execution]:
        sightings = dict.fromkeys(each.seen_at for each in (self.evidence, *self.echoes))
        return [each for each in sightings if each and each.failure]


def attributed(workflow: Workflow, run: Run, checks: Sequence[Check]) -> tuple[list[Suspect], list[Suspect]]:
    """The nodes at fault, the most suspect first, and those with only minor evidence against them."""
    scene = Scene(workflow, run)
    evidence = [*(each for sign in _SIGNS for each in sign(scene)), *violations(scene, checks)]
    evidence += failures(scene, evidence)
    roots = sorted(_roots(scene, evidence), key=lambda root: _rank(scene, root))
    blamed = [root for root in roots if not root.evidence.is_minor or root.failed]
    minor = [root for root in roots if all(root.evidence.node is not each.evidence.node for each in blamed)]
    return _suspects(scene, blamed, Code.FAULTY_NODE), _suspects(scene, minor, Code.FRAGILE_NODE)


def _roots(scene: Scene, evidence: Iterable[Evidence]) -> list[_Root]:
    roots: list[_Root] = []
    sighted = [_Root(each, each.seen_at) for each in evidence if each.seen_at]
    for new in sorted(sighted, key=lambda each: (each.at.index, each.evidence.flaw.may_be_an_echo)):
        earlier = (
            {scene.host(new.at).index, *scene.before(new.at)} if new.evidence.flaw.may_be_an_echo else set()
        )
        upstream = (root for root in roots if scene.host(root.at).index in earlier and _explains(root, new))
        if cause := min(upstream, key=lambda root: root.evidence.is_minor, default=None):
            cause.echoes.append(new.evidence)
        else:
            roots.append(new)
    return roots


def _explains(root: _Root, later: _Root) -> bool:
    if root.evidence.is_minor:
        return later.at.failure is not None and root.at is not later.at
    is_beside = root.at is later.at and root.evidence.flaw.may_be_an_echo
    return not is_beside or later.evidence.flaw is Flaw.FAILED


def _rank(scene: Scene, root: _Root) -> tuple[bool, bool, int, int]:
    """What ended the run comes first, then what did the most harm, then what went wrong first."""
    is_fatal = any(scene.host(each).status is Status.FAILED for each in root.failed)
    is_endless = root.evidence.flaw is Flaw.ENDLESS_LOOP
    blamed_at = root.evidence.execution or root.at
    return not is_endless, not is_fatal, -len({each.seen_at for each in root.echoes}), blamed_at.index


def _suspects(scene: Scene, roots: list[_Root], code: Code) -> list[Suspect]:
    by_node: dict[str, dict[str, Evidence]] = {}
    for root in roots:
        told = replace(root.evidence, notes=(*root.evidence.notes, *_harm(scene, root)))
        by_node.setdefault(told.node.id, {}).setdefault(told.text, told)
    return [suspect_of(list(evidence.values()), code) for evidence in by_node.values()]


def _harm(scene: Scene, root: _Root) -> list[Note]:
    blamed = root.evidence
    others = [each for each in root.echoes if each.node is not blamed.node]
    notes = [
        Note(each.span, f"so {each.node.name} {each.text}")
        for each in others
        if not (each.seen_at and each.seen_at.failure)
    ]
    for execution in root.failed:
        node, failure = scene.node(execution), execution.failure
        assert failure
        if execution is not blamed.execution or blamed.reference:
            notes.append(Note(node.span, f"{node.name} then fails: {failure.gist}"))
    return list({note.text: note for note in notes}.values())

"""An agent does to the world what it did before: the same effects, keys and order, and each commit once."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import permutations

from interlock.pluscal import tree
from interlock.pluscal.expressions import Expr, Name, shape, walk
from interlock.protocol.acts import Act
from interlock.repair.flow import Flow, act_of, assigned_by
from interlock.repair.gate.answers import atoms, only_tests
from interlock.repair.gate.lineage import Lineage
from interlock.repair.gate.statements import identity, quoted_at
from interlock.repair.grounds import EFFECTS, HAZARDS, TOOL_CHANGES, USES, does, unasked_receives
from interlock.repair.version import Version

_Statements = list[tree.Statement]


def objections(lineage: Lineage) -> Iterator[str]:
    yield from _additions(lineage)
    yield from _changed_keys(lineage)
    yield from _changed_order(lineage)
    yield from _repeated_commits(lineage)
    yield from _dropped_work(lineage)
    yield from _own_checks(lineage)


def unseen_additions(old: Version, new: Version) -> Iterator[str]:
    """No flow leads into a procedure. So where one uses stores or tools, a patch may only ask and wait."""
    procedures = (new.bodies[each] for each in new.protocol.algorithm.procedures)
    if any(act_of(each) for body in procedures for each in tree.statements(body)):
        left = Counter(identity(old, each) for each in _acts(old))
        for statement in _acts(new):
            left[key := identity(new, statement)] -= 1
            if left[key] < 0:
                yield f"adds {quoted_at(statement)}, and what that hides cannot be followed into procedures"


def _acts(version: Version) -> Iterator[tree.Statement]:
    telling = [act for act in Act if not act.only_asks and act is not Act.AWAIT_EFFECTS]
    return filter(
        does(*telling), (each for body in version.bodies.values() for each in tree.statements(body))
    )


def _additions(lineage: Lineage) -> Iterator[str]:
    agent, after = lineage.agent, lineage.after
    for statement in lineage.novelties():
        act, target = act_of(statement) or (None, "")
        if act in (*EFFECTS, *TOOL_CHANGES, Act.RETRACT):
            yield f"adds {act}({target}) to {agent}; what an agent does to {target} is the user's to choose"
        elif act and act.attempts:
            yield f"lets {agent} give up on {target}, which hides a wait without ending it"
    # Where its grounds are retracted, an agent drops the task, and may forget it.
    old, new = (
        [each for each in filter(does(Act.FORGET), flow.label_of) if not _follows_await_final(flow, each)]
        for flow in (lineage.before, after)
    )
    if len(new) > len(old):
        yield f"adds forget() to {agent}, which hides what its work rests on"


def _follows_await_final(flow: Flow, statement: tree.Statement) -> bool:
    return any(only_tests(flow, each, Act.AWAIT_FINAL) for each in next(flow.deciders([statement]), {}))


def _changed_keys(lineage: Lineage) -> Iterator[str]:
    """A retry under a new key is no duplicate to the check, and pays twice all the same."""
    sides = (lineage.old, lineage.before), (lineage.new, lineage.after)
    for _, statements, heirs in lineage.families():
        effect = statements[0]
        if not (does(*EFFECTS)(effect) and isinstance(effect, tree.MacroCall)):
            continue
        for name in sorted(lineage.old.names(effect.arguments[1:2])):
            old, new = (
                Counter(
                    setter and identity(version, setter)
                    for setter in {each for call in calls for each in flow.setters(call, name)}
                )
                for (version, flow), calls in zip(sides, (statements, heirs), strict=True)
            )
            if new - old:
                yield f"changes {name}, and so the key of {quoted_at(effect)}"


def _changed_order(lineage: Lineage) -> Iterator[str]:
    effects = [(was, now) for _, was, now in lineage.families() if now and does(*EFFECTS)(was[0])]
    for (first, first_now), (second, second_now) in permutations(effects, 2):
        was_ordered = _precedes(lineage.before, first, second) and not _precedes(
            lineage.before, second, first
        )
        if does(Act.ISSUE)(first[0]) and was_ordered and not _precedes(lineage.after, first_now, second_now):
            yield f"puts {quoted_at(second[0])} before {quoted_at(first[0])}, which was issued first"


def _precedes(flow: Flow, first: _Statements, second: _Statements) -> bool:
    early = flow.reached([flow.start], lambda point: point in second).intersection(first)
    return not flow.reached(early).isdisjoint(second)


def _repeated_commits(lineage: Lineage) -> Iterator[str]:
    """Going back over a commit that has succeeded, as in the second half of a transfer, applies it twice."""
    for _, statements, heirs in lineage.families():
        ran_once = does(Act.COMMIT)(statements[0]) and not any(map(lineage.before.repeats, statements))
        if ran_once and any(map(lineage.after.repeats, heirs)):
            yield f"lets {lineage.agent} repeat {quoted_at(statements[0])}"


def _dropped_work(lineage: Lineage) -> Iterator[str]:
    """Leaving out the commit when `validate` fails loses the update as surely as the race does."""
    if _validations_without_retry(lineage.after) > _validations_without_retry(lineage.before):
        yield f"gives {lineage.agent} no way from a failed validate back to its read, for the same task"


def _own_checks(lineage: Lineage) -> Iterator[str]:
    """`if (doc.value = x) { commit(doc, x + 1); }` ends the hazard by dropping the work, also in a loop."""
    old, before = lineage.old, lineage.before
    if not (old.survey and any(code in HAZARDS for code, _ in old.survey.faulty)):
        return
    values = {store.variable for store in old.protocol.topology.stores}
    values.update(
        name for each in filter(does(Act.READ), lineage.after.label_of) for name in assigned_by(each)
    )
    for _, statements, heirs in lineage.families():
        if heirs and does(*USES)(statements[0]):
            known = set(map(shape, _tested(before, statements)))
            for atom in _tested(lineage.after, heirs, lineage.reasons):
                if shape(atom) not in known and not values.isdisjoint(lineage.new.names([atom])):
                    yield f"drops {quoted_at(statements[0])} by a new test of a store: {atom.span.text[:60]}"


def _tested(flow: Flow, statements: _Statements, spared: Collection[tree.Statement] = ()) -> Iterator[Expr]:
    """The parts of the conditions that decide whether they run."""
    for test in (each for layer in flow.deciders(statements) for each in layer if each not in spared):
        yield from atoms(test.condition) if isinstance(test, tree.If | tree.While) else ()


def _validations_without_retry(flow: Flow) -> int:
    unread = flow.avoiding(set(filter(does(Act.READ), flow.label_of)))

    def is_retried(validation: tree.Statement) -> bool:
        (flag,) = assigned_by(validation)
        tests = (each for each in flow.label_of if isinstance(each, tree.If | tree.While))
        tasks = unasked_receives(flow, flow.next[validation])
        onward = flow.reached(flow.next[validation], lambda point: does(Act.COMMIT)(point) or point in tasks)
        return validation in onward and any(
            validation in flow.setters(test, flag) and not unread.issuperset(flow.next[test])
            for test in tests
            if flag in (part.name for part in walk(test.condition) if isinstance(part, Name))
        )

    return sum(not is_retried(each) for each in filter(does(Act.VALIDATE), flow.label_of))

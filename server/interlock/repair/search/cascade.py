"""Strategies for retractable writes: hold an effect until what it rests on is final, and make it final."""

from collections.abc import Iterator
from dataclasses import replace

from interlock.core import Code, Edit, listed
from interlock.pluscal import tree
from interlock.protocol.acts import Act
from interlock.repair.flow import Flow, Point
from interlock.repair.grounds import EFFECTS, SETTLEMENTS, does, is_receive, last_writes
from interlock.repair.search import costs
from interlock.repair.search.calls import Call, at_fault, calls, told_instead, using, where
from interlock.repair.search.candidate import Candidate
from interlock.repair.search.outline import Place, Side
from interlock.repair.search.scene import Scene


def held_effects(scene: Scene) -> Iterator[Candidate]:
    if scene.finding.code is not Code.CAUSAL_CASCADE:
        return
    effects, (confirming, confirms) = at_fault(scene, Code.CAUSAL_CASCADE, *EFFECTS), _confirmations(scene)
    it = "them" if len({each.words for each in effects}) > 1 else "it"
    ending = f"; {confirming}" if confirms else ""
    rounds = [each for each in effects if _takes_more_messages(each)]
    # A message stays in the context, so without `forget` one retraction would hold back every later round.
    ways = [("at once", 0.0), ("after the round", costs.FALLBACK), ("never", 2 * costs.FALLBACK)]
    for forgets, surcharge in ways if rounds else [("never", 0.0)]:
        edits = [e for each in effects for e in _held(scene, each, forgets if each in rounds else "never")]
        outcome = f"leave {it} out" + " and forget the task" * (forgets != "never")
        words = f"Await final writes before {where(effects)}, and {outcome} if one is retracted"
        yield using(scene, Act.AWAIT_FINAL, costs.AWAIT_FINAL + surcharge, words + ending, edits + confirms)


def missing_confirmations(scene: Scene) -> Iterator[Candidate]:
    """An agent waits for a write that its writer has left open."""
    waiting = {wait.span.start for wait in scene.trace.waits}
    if any(each.statement.span.start in waiting for each in calls(scene, Act.AWAIT_FINAL)):
        words, edits = _confirmations(scene)
        if edits:
            yield using(scene, Act.CONFIRM, costs.LIKE_OTHER_BRANCH, words[0].upper() + words[1:], edits)


def _takes_more_messages(effect: Call) -> bool:
    flow = effect.flow
    return flow.repeats(effect.statement) and any(map(is_receive, flow.reached([effect.statement])))


def _held(scene: Scene, effect: Call, forgets: str) -> Iterator[Edit]:
    rewriter, written = scene.rewriter, effect.place.statement
    flag, declaration = rewriter.flag(effect.role.process, "is_final")
    yield from declaration
    # The "ok" of an earlier call must not pass for this one's.
    instead = told_instead(scene, effect, "") + ["forget()"] * (forgets == "at once")
    otherwise = [("", instead)] if instead else []
    yield rewriter.guard(effect.place, written, f"await_final({flag})", flag, otherwise)
    if forgets == "after the round":
        loops = (each for each in tree.statements(effect.role.process.body) if isinstance(each, tree.While))
        for loop in [each for each in loops if each.span.contains(written.span)][-1:]:
            yield from rewriter.insert(
                scene.place_of(effect.role, loop.body[-1]), f"if (~{flag}) {{ forget(); }}"
            )


def _confirmations(scene: Scene) -> tuple[str, list[Edit]]:
    """A `confirm` wherever a write can no longer be retracted and would stay open, and that in words."""
    retractable = {store.variable for store in scene.protocol.topology.stores if store.retractable}
    writers = dict.fromkeys((c.role, c.target) for c in calls(scene, Act.COMMIT) if c.target in retractable)
    words, edits = [], []
    for role, store in writers:
        flow = scene.version.flow(role)
        for point, way in _left_open(flow, store):
            place = _on_way(scene, scene.place_of(role, point), way)
            words.append(f"confirm {store} {place.words}")
            edits += scene.rewriter.insert(place, f"confirm({store})")
    return listed(dict.fromkeys(words)), edits


def _left_open(flow: Flow, store: str) -> Iterator[tuple[tree.Statement, int]]:
    """Each statement and way out of it that leaves an open write with nothing to settle it."""
    commits, settles = does(Act.COMMIT, to=store), does(*SETTLEMENTS, to=store)
    # An agent that confirms at all has left a write open on purpose if it goes on to replace it.
    replaces = any(map(does(Act.CONFIRM, to=store), flow.label_of))

    def is_settled(start: Point, *, past_commits: bool) -> bool:
        onward = flow.reached([start], lambda point: commits(point) and not past_commits)
        return any(settles(each) or (past_commits and commits(each)) for each in onward)

    for point in (each for each in flow.label_of if each in flow.live):
        ways = flow.next[point]
        if commits(point) and not is_settled(ways[0], past_commits=True):
            yield point, 0
        elif ways[1:] and any(map(commits, last_writes(flow, point, store))):
            settled = [is_settled(each, past_commits=replaces) for each in ways]
            yield from ((point, way) for way in range(len(ways)) if any(settled) and not settled[way])


def _on_way(scene: Scene, after: Place, way: int) -> Place:
    """At the end of the first step of a branch; or after a statement that has no such branch."""
    statement, own = after.statement, scene.places[after.role]
    if not isinstance(statement, tree.If | tree.Either):
        return after
    branch = [each for each in tree.blocks(statement)[way] if not isinstance(each, tree.Label)]
    if not branch:
        return next(each for each in own if each.statement is statement and each.side is Side.ELSE)
    start = next(each for each in own if each.statement is branch[0])
    plain = [each for each in start.neighbours if not isinstance(each, tree.Goto)]
    return replace(start, statement=plain[-1], side=Side.AFTER) if plain else start

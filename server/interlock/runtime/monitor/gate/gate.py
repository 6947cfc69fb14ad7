"""Decides what becomes of a call in each mode, and carries it out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from interlock.check.hazards import HAZARDS
from interlock.core import Finding, listed
from interlock.protocol.acts import Act, Target
from interlock.protocol.bookkeeping import GONE
from interlock.protocol.standard import FREE, Op
from interlock.runtime.monitor.calls import RejectionError, Reply, ToolOutcome
from interlock.runtime.monitor.gate import advice
from interlock.runtime.monitor.gate.checkpoint import Checkpoint
from interlock.runtime.monitor.gate.effects import Effects, Use
from interlock.runtime.monitor.gate.replies import Replies, nothing
from interlock.runtime.monitor.gate.requests import Request, misuse_of_ref, violation
from interlock.runtime.monitor.order.rulings import Broken, Go, Hold, Landing, Miss, NotReady, Ruling
from interlock.runtime.monitor.order.signs import ACQUIRE, DONE, GIVES_UP, RELEASE, TAKE_STEP, Wish
from interlock.runtime.monitor.order.touches import mask_of
from interlock.runtime.monitor.state import findings
from interlock.runtime.monitor.state.floor import Place
from interlock.runtime.monitor.state.journal import Answer
from interlock.runtime.monitor.state.waits import ANYTHING, Wait
from interlock.runtime.monitor.state.world import World
from interlock.runtime.monitor.values import from_json, to_json
from interlock.runtime.operations import OPERATIONS, Mode
from interlock.runtime.recording import RUNNING
from interlock.semantics import Attempt, Blocked, Fault, UnsupportedError, Value
from interlock.topology import Channel, Effect, Resource, ResourceKind, Tool

_BRANCHES = {ToolOutcome.OK: 0, ToolOutcome.TIMEOUT: 1, ToolOutcome.NO_EFFECT: 2}
"""Of `call_tool`, for a tool that may time out."""


@dataclass(slots=True)
class _Case:
    """One try at a request."""

    request: Request
    ruling: Ruling | None = None
    """None if the protocol has no say, in a mode that can do without."""
    objection: str = ""

    @property
    def go(self) -> Go | None:
        return self.ruling if isinstance(self.ruling, Go) else None


class Gate:
    """A method that raises `RejectionError` or `HeldError` has changed nothing."""

    def __init__(self, world: World, mode: Mode, tools: frozenset[str]) -> None:
        self._world, self.mode, self.tools = world, mode, tools
        self.checkpoint = Checkpoint(world.protocol)
        self._floor, self._order = world.floor, world.order
        self._replies = Replies(world.floor, world.payloads)
        self.effects = Effects(world)
        self._keys: dict[tuple[str, str], Value] = {}
        """The key that each agent last used for each tool."""

    def attempt(self, request: Request, *, expired: bool = False) -> Answer | Wait:
        case = _Case(request)
        if request.violation:
            self._object(case, violation(request.violation))
            for stray in request.targets:
                if isinstance(stray, Channel | Resource):
                    self._floor.improvise(stray)
        self._consult(case, request.wish)
        if misuse := misuse_of_ref(request, self._world.payloads) or self._foreign_release(case):
            self._object(case, violation(misuse))
        if not OPERATIONS[request.name].macros:
            return self._step(case)
        if self._world.strict and isinstance(case.ruling, Hold):
            return self._hold(case, case.ruling)
        target = self._target(case)
        if request.targets and target is None:
            return self._unavailable(case, expired)
        return self._perform(case, target)

    def _object(self, case: _Case, rejection: RejectionError) -> None:
        if rejection.finding:
            self._world.journal.report(rejection.finding)
        if self.mode is not Mode.OBSERVE:
            raise rejection
        case.objection = case.objection or str(rejection)

    def _consult(self, case: _Case, wish: Wish) -> None:
        """Asks the protocol. Where the mode does not hold agents to it, it only follows them."""
        agent = case.request.agent
        try:
            case.ruling = ruling = self._order.rule(agent, wish)
        except UnsupportedError as error:
            if self._world.strict:
                self._object(
                    case, _fault(findings.unsupported(error.text, error.span or self._place(case)[1]))
                )
            return
        if isinstance(ruling, Miss | NotReady) and self.mode is not Mode.TOPOLOGY:
            self._object(case, advice.correction(self._order.judge(agent), case.request, ruling))
        # Outside order mode, a hazard is left to the floor, which has the real values.
        elif isinstance(ruling, Broken) and (self._world.strict or ruling.fault.code not in HAZARDS):
            finding = self._explain(ruling)
            if self.mode is Mode.TOPOLOGY:
                self._world.journal.report(finding)
            else:
                self._object(case, _fault(finding))
            case.ruling = self._order.judge(agent).rule(wish)  # It goes on, past an invariant if need be.

    def _explain(self, broken: Broken) -> Finding:
        return self._order.history(self._world.left, broken).explain(broken.fault)

    def _foreign_release(self, case: _Case) -> str:
        request = case.request
        lock = request.targets[0] if request.name == RELEASE and not case.go else None
        if (
            isinstance(lock, Resource)
            and lock.kind is ResourceKind.LOCK
            and not (self._world.strict and case.ruling)
        ):
            holder = self._floor.value(lock)
            if holder != request.agent:
                who = "nobody" if holder == FREE else holder
                return f"{request.agent} releases {lock.id}, which {who} holds"
        return ""

    def _place(self, case: _Case) -> Place:
        """Where the protocol has the call, or else where the agent stands."""
        agent = case.request.agent
        role = self._world.protocol.role_of[agent]
        if isinstance(case.ruling, Go | Hold | Broken) and (sign := case.ruling.sign).step:
            return sign.step.label, sign.site
        step = self._order.machine.step(self._order.state, agent) or [*role.steps.values()][-1]
        return step.label, step.span

    def _accept(self, case: _Case) -> None:
        agent = case.request.agent
        if go := case.go:
            self._world.moved(agent, self._order.accept(agent, go.landings, go.claim))
        elif isinstance(case.ruling, Hold) and self.mode is Mode.OBSERVE and not case.objection:
            case.objection = f"the protocol would have {agent} wait first"

    def _answer(self, case: _Case, reply: Reply, links: Sequence[int] = ()) -> Answer:
        return Answer(reply, self._place(case)[1], links, case.objection)

    def _step(self, case: _Case) -> Answer | Wait:
        """`choose`, `take_step` or `signal_done`, which ask nothing of the floor."""
        request, agent, place = case.request, case.request.agent, self._place(case)
        if isinstance(case.ruling, Hold) and (self._world.strict or request.name != DONE):
            return self._hold(case, case.ruling)
        reply: Reply = {"status": "ok"}
        if request.name == TAKE_STEP and case.go:
            reply["variables"] = advice.variables(
                self._order.judge(agent), [way.stop for way in case.go.ways]
            )
        self._accept(case)
        if request.name == DONE:
            self._floor.finish(agent, place)
            reply = {"status": "done", "agent": agent}
            if held := [lock.id for lock in self._floor.held_by(agent)]:
                reply |= {
                    "held_locks": held,
                    "warning": f"{agent} still holds {listed(held)}, which stays locked",
                }
            self._world.journal.report(*findings.kept_locks(self._world, agent, "finishes"))
        return Answer(reply, place[1], (), case.objection)

    def _hold(self, case: _Case, hold: Hold) -> Answer | Wait:
        request, agent = case.request, case.request.agent
        if request.name == "poll_channels":
            # A look commits the agent to nothing, unless others must see what it has done on the way.
            if any(run.touch.changes for each in hold.landings for run in each.route):
                self._rest(agent, hold.landings)
            return self._answer(case, nothing(request, "none"))
        self._rest(agent, hold.landings)
        touch = self._order.judge(agent).menu.touch
        return Wait(self._place(case), touch.reads, touch.takes, hold.behind, objection=case.objection)

    def _rest(self, agent: str, landings: list[Landing]) -> None:
        if route := self._order.rest(agent, landings):
            self._world.moved(agent, route)

    def _target(self, case: _Case) -> Target | None:
        """None if the call needs a message or a lock that is not there."""
        request = case.request
        if go := case.go:
            found = (each for each in request.targets if each.id == go.sign.target)
            return None if go.sign.outcome == GIVES_UP else next(found, None)
        takes = any(
            isinstance(macro := request.macro(each), Op) and macro.can_block for each in request.targets
        )
        return next((each for each in request.targets if not takes or self._floor.is_available(each)), None)

    def _unavailable(self, case: _Case, expired: bool) -> Answer | Wait:
        request, agent = case.request, case.request.agent
        gives_up = request.name == Act.RECEIVE_OR_TIMEOUT
        own = [
            id
            for id, each in zip(request.ids, request.targets, strict=True)
            if self._floor.value(each) == agent
        ]
        if own and request.wish.name == ACQUIRE:
            self._follow_as_if_free(case, request.targets[request.ids.index(own[0])])
            return self._answer(case, {"status": "already_held", "lock": own[0]})
        if request.name == Act.TRY_LOCK or (gives_up and expired):
            self._accept(case)
            return self._answer(case, nothing(request, "timeout" if gives_up else "busy"))
        if isinstance(case.ruling, Hold) and request.name == "poll_channels":
            return self._hold(case, case.ruling)
        if request.name == "poll_channels":
            return self._answer(case, nothing(request, "none"))
        place, reads = self._place(case), 0
        if isinstance(case.ruling, Hold):
            self._rest(agent, case.ruling.landings)
        elif case.go:
            stops = (way.stop for way in case.go.ways)
            landings = [Landing(stop.position, stop.route, stop.written, stop.said) for stop in stops]
            self._rest(agent, self._order.judge(agent).alike(landings))
            reads = self._order.judge(agent).menu.touch.reads
        takes = mask_of(map(self._floor.slot, request.targets))
        return Wait(
            place, reads, takes, follows_protocol=False, is_patient=gives_up, objection=case.objection
        )

    def _follow_as_if_free(self, case: _Case, lock: Target) -> None:
        """An agent that took a lock too early has caught up when it comes to the place that takes it."""
        if isinstance(case.ruling, Hold):
            with self._order.supposing({self._floor.slot(lock): FREE}):
                self._consult(case, case.request.wish)
                self._accept(case)

    def _perform(self, case: _Case, target: Target | None) -> Answer | Wait:
        request, agent, place = case.request, case.request.agent, self._place(case)
        macro, given = request.macro(target), self._given(case, target)
        if behind := self.effects.in_the_way(agent, macro, target):
            return Wait(place, behind=behind, objection=case.objection)
        if macro is Act.AWAIT_EFFECTS and self.effects.is_running(agent):
            return Wait(place, ANYTHING, is_patient=True, objection=case.objection)
        if isinstance(macro, Act):
            attempts = self._guard(case, macro, target, given)
            if isinstance(attempts[0], Blocked):
                if isinstance(case.ruling, Hold):
                    self._rest(agent, case.ruling.landings)
                return Wait(place, ANYTHING, follows_protocol=False, objection=case.objection)
            if isinstance(target, Tool) and macro in (Act.CALL_TOOL, Act.ISSUE):
                assert given is not None
                clearance = self.checkpoint.clear(request.call, place[1])
                return clearance.on(self._use(case, target, given, attempts), request.call)
        self._accept(case)
        reply, links = self._carry_out(request, target, given, place)
        if macro is Act.AWAIT_EFFECTS:
            reply["effects"], links = self.effects.collect(agent)
        return Answer(reply, place[1], links, case.objection)

    def _given(self, case: _Case, target: Target | None) -> Value | None:
        """The protocol's message, value or key, or else the agent's."""
        value = case.go.sign.value if case.go else case.request.wish.value
        if (
            value is None
            and isinstance(case.ruling, Broken | Hold)
            and case.request.wish.fits(case.ruling.sign)
        ):
            value = case.ruling.sign.value
        macro = case.request.macro(target)
        if value is None and macro is Act.COMMIT:
            raise RejectionError("bad_call", "commit needs a value here, since the protocol has none for it")
        if value is None and isinstance(target, Tool) and macro in (Act.CALL_TOOL, Act.ISSUE):
            return self._missing_key(case, target)
        return value

    def _missing_key(self, case: _Case, tool: Tool) -> Value:
        """A call that the protocol does not foresee is a retry: with a new key, an effect could run twice."""
        key = self._keys.get((case.request.agent, tool.id))
        if key is None and tool.effect is Effect.AT_MOST_ONCE:
            message = f"{case.request.name} needs a key here, since the protocol has none for it"
            self._object(case, RejectionError("bad_call", message))
        return "" if key is None else key

    def _guard(self, case: _Case, act: Act, target: Target | None, given: Value | None) -> list[Attempt]:
        agent, graph = case.request.agent, self._floor.graph(act, target, self._place(case))
        attempts = self._floor.attempts(agent, graph, given, guarded=True)
        for fault in [each for each in attempts if isinstance(each, Fault)][:1]:
            if fault.code not in HAZARDS:
                raise RejectionError("bad_call", f"this value does not fit those before it: {fault.reason}")
            self._object(case, _fault(self._floor.explain(fault, self._world.left)))
            return self._floor.attempts(agent, graph, given, guarded=False)
        return attempts

    def _carry_out(
        self, request: Request, target: Target | None, given: Value | None, place: Place, branch: int = -1
    ) -> tuple[Reply, list[int]]:
        floor, before = self._floor, self._floor.state
        graph = floor.graph(request.macro(target), target, place)
        move = floor.attempts(request.agent, graph, given, guarded=False)[branch]
        self._world.make(move)
        return self._replies.to(request, target, given, move, before, self._world.journal.next_step)

    def _use(self, case: _Case, tool: Tool, key: Value, attempts: list[Attempt]) -> Answer:
        """An effect counts from its start, unless only its reply can tell whether it took place."""
        request, agent, place = case.request, case.request.agent, self._place(case)
        is_issue, about = request.name == Act.ISSUE, {"tool": tool.id, "key": to_json(key)}
        self._keys[agent, tool.id] = key
        is_gone = self._floor.slot(tool) not in attempts[0].written
        status = GONE if is_gone else RUNNING if tool.id in self.tools else "issued" if is_issue else "ok"
        if tool.may_time_out and not (is_issue or is_gone):
            if case.go:
                self._world.moved(agent, self._order.begin(agent, case.go))
            self.effects.calling[agent] = Use(request, tool, key, place)
            links = [] if status == RUNNING else self.finish_call(agent, ToolOutcome.OK)
        else:
            self._accept(case)
            pending = self._floor.pending(tool)
            _, links = self._carry_out(request, tool, key, place)
            if is_issue and not is_gone:
                self.effects.issue(Use(request, tool, key, place), pending, is_running=status == RUNNING)
        return Answer({"status": status, **about}, place[1], links, case.objection)

    def finish_call(self, agent: str, outcome: ToolOutcome) -> list[int]:
        """For a tool that may time out. It has run, so nothing can be refused any more."""
        use = self.effects.calling.pop(agent)
        outcome = ToolOutcome.TIMEOUT if outcome is ToolOutcome.FAILED else outcome
        wish = replace(use.request.wish, value=from_json(to_json(use.key)), outcome=outcome.value)
        with suppress(UnsupportedError):
            if isinstance(ruling := self._order.rule(agent, wish), Broken):
                if ruling.fault.code not in HAZARDS:
                    self._world.journal.report(self._explain(ruling))
                ruling = self._order.judge(agent).rule(wish)
            if isinstance(ruling, Go):
                self._accept(_Case(use.request, ruling))
        self._world.changed |= 1 << self._floor.slot(use.tool)
        return self._carry_out(use.request, use.tool, use.key, use.place, _BRANCHES[outcome])[1]


def _fault(finding: Finding) -> RejectionError:
    """A hazard's detail is about the agent's own doings. Another's may show what others sent or hold."""
    told = findings.in_one_line(finding) if finding.code in HAZARDS else finding.message
    return RejectionError(finding.code.value, told, finding=finding)

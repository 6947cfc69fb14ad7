"""Reads the invariants and the bound that the cfg names.

A scaffold's invariant is known by its form and dropped, since the built-in checks cover it. Taken
as the user's, `TypeInvariant` would read every variable and so forbid any reduction of the search.
"""

from collections.abc import Iterator, Mapping

from interlock.core import Code, Finding
from interlock.pluscal import Config
from interlock.pluscal.config import Section, misspelt_keyword
from interlock.pluscal.expressions import Apply, Binder, Bound, Call, Definition, Expr, Literal, Name
from interlock.protocol.constants import members, unfold
from interlock.protocol.findings import MOST_FINDINGS, Findings
from interlock.protocol.model import Invariant, Properties, QueueBound
from interlock.protocol.standard import DEFAULT_BOUND, DONE, FREE
from interlock.topology import Topology

_USUAL = {"SPECIFICATION": "Spec", "INIT": "Init", "NEXT": "Next", "CHECK_DEADLOCK": "TRUE"}
_WHY_IGNORED = {
    "PROPERTY": "Interlock checks invariants; to see that every run can finish, it needs no setting",
    "CHECK_DEADLOCK": "deadlock is always checked",
    **dict.fromkeys(["SPECIFICATION", "INIT", "NEXT"], "the algorithm is checked as it is written"),
}


class PropertyReader:
    def __init__(
        self,
        topology: Topology,
        definitions: Mapping[str, Definition],
        assigned: set[str],
        findings: Findings,
    ) -> None:
        self.topology = topology
        self.definitions = definitions
        self.assigned = assigned
        self.findings = findings
        self.agents = {agent.id for agent in topology.agents}
        self.channels = {channel.variable for channel in topology.channels}
        self.locks = {lock.variable for lock in topology.locks}
        self.counters = {counter.variable for counter in topology.counters}

    def read(self, config: Config | None) -> Properties:
        if config is None:
            channels = self.topology.channels
            return Properties(
                (), {ch.variable: QueueBound(DEFAULT_BOUND, ch.span) for ch in channels}, (), ()
            )
        invariants = tuple(
            Invariant(name, formula, self._when_done(formula))
            for name, formula in self._named(config, "INVARIANT")
            if not self._is_built_in(formula)
        )
        bounds: dict[str, QueueBound] = {}
        constraints = []
        for _, formula in self._named(config, "CONSTRAINT"):
            channel, most = self._queue_bound(formula)
            if not channel:
                constraints.append(formula)
            elif channel not in bounds or most < bounds[channel].most:
                bounds[channel] = QueueBound(most, formula.span)
        unchecked = tuple(name for section in config.sections for name in self._ignored(section))
        return Properties(invariants, bounds, tuple(constraints), unchecked)

    def _named(self, config: Config, keyword: str) -> Iterator[tuple[str, Expr]]:
        seen: set[Expr] = set()
        for name in config.names(keyword):
            definition = self.definitions.get(name.name)
            if definition is None:
                if not self._reported_as_keyword(name):
                    message = f"Protocol.tla does not define {name.name}"
                    detail = f"define it between }} *) and the closing ====, as in {name.name} == count <= 2"
                    self.findings.unknown(Code.UNKNOWN_NAME, message, name.span, self.definitions, detail)
            elif definition.parameters:
                message = f"{name.name} takes arguments, so the cfg cannot name it"
                self.findings.append(Finding(Code.WRONG_ARGUMENTS, message, name.span))
            else:
                yield from ((name.name, formula) for formula in self._conjuncts(name, seen))

    def _reported_as_keyword(self, name: Name) -> bool:
        """A misspelt keyword reads as one more name of the section before it."""
        is_odd = (
            (name.name.isupper() or name.name.lower().startswith(("invariant", "constraint")))
            and name.name not in self.definitions
            and len(self.findings) < MOST_FINDINGS
        )
        if is_odd and (typo := misspelt_keyword(name.span)).fixes:
            self.findings.append(typo)
            return True
        return False

    def _conjuncts(self, expr: Expr, seen: set[Expr]) -> Iterator[Expr]:
        pending = [expr]
        while pending:
            if (part := unfold(pending.pop(), self.definitions)) not in seen:
                seen.add(part)
                if isinstance(part, Apply) and part.form == "land":
                    pending += reversed(part.arguments)
                else:
                    yield part

    def _is_built_in(self, formula: Expr) -> bool:
        if conclusion := self._when_done(formula):
            return all(map(self._is_at_rest, self._conjuncts(conclusion, set())))
        match formula:
            case Literal():
                return formula.value is True
            case Apply(form="in", arguments=(Name(name=variable), values)):
                return self._is_type_of(variable, values)
        match self._every_pc(formula):
            case ("in", Apply(form="string_set")):
                return True
        return False

    def _is_type_of(self, variable: str, values: Expr) -> bool:
        match values:
            case Call(operator=Name(name="Seq"), arguments=(Apply(form="string_set"),)):
                return variable in self.channels
            case _ if variable in self.assigned:
                return False
            case Apply(form="nat_number_set"):
                return variable in self.counters
        return variable in self.locks and self.agents | {FREE} <= set(members(values, self.definitions) or ())

    def _is_at_rest(self, formula: Expr) -> bool:
        match formula:
            case Literal():
                return formula.value is True
            case Apply(form="eq", arguments=(Name(name=variable), Literal(value=value))):
                return variable in self.locks and value == FREE
            case Apply(form="eq", arguments=(length, Literal(value=value))):
                return bool(self._measured(length)) and value == 0 and value is not False
        return False

    def _when_done(self, formula: Expr) -> Expr | None:
        match formula:
            case Apply(form="implies", arguments=(premise, conclusion)):
                match self._every_pc(unfold(premise, self.definitions)):
                    case ("eq", Literal(value=value)) if value == DONE:
                        return conclusion
        return None

    def _every_pc(self, formula: Expr) -> tuple[str, Expr] | None:
        """The relation and its right side, for `\\A p \\in <every agent>: pc[p] <relation> <right>`."""
        match formula:
            case Binder(
                form="forall",
                bounds=(Bound(names=(Name(name=bound),), domain=domain, unpacks=False),),
                body=Apply(
                    form=relation, arguments=(Apply(form="index", arguments=(pc, Name(name=key))), right)
                ),
            ) if domain and key == bound and pc.span.text == "pc":
                if (
                    domain.span.text == "ProcSet"
                    or set(members(domain, self.definitions) or ()) == self.agents
                ):
                    return relation, right
        return None

    def _measured(self, expr: Expr) -> str:
        """The channel of `Len(channel)`."""
        match expr:
            case Call(operator=Name(name="Len"), arguments=(Name(name=variable),)) if (
                variable in self.channels
            ):
                return variable
        return ""

    def _queue_bound(self, formula: Expr) -> tuple[str, int]:
        match formula:
            case Apply(form="leq" | "lt" as form, arguments=(length, limit)):
                most = unfold(limit, self.definitions)
                if isinstance(most, Literal) and type(most.value) is int:
                    return self._measured(length), most.value - (form == "lt")
        return "", 0

    def _ignored(self, section: Section) -> Iterator[str]:
        keyword = section.keyword
        for name in () if keyword in ("INVARIANT", "CONSTRAINT") else section.names:
            if name.name == _USUAL.get(keyword):
                continue
            if keyword != "CHECK_DEADLOCK" and self._reported_as_keyword(name):
                return
            setting = f"{keyword} {name.name}"
            detail = _WHY_IGNORED.get(keyword, "")
            self.findings.append(Finding(Code.IGNORED_SETTING, f"{setting} is ignored", name.span, detail))
            if keyword in ("PROPERTY", "POSTCONDITION", "SPECIFICATION", "INIT", "NEXT"):
                yield setting

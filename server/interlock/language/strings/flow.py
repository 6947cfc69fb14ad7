"""Follows strings through the processes, again and again until nothing new arrives anywhere."""

from collections.abc import Mapping

from interlock.core import FindingError
from interlock.language.names import Names
from interlock.language.strings.expressions import Follower, TooMuchWorkError
from interlock.language.strings.values import EMPTY, Meetings, Part, Value, at, strings_of, under
from interlock.pluscal import Module, tree
from interlock.pluscal.config import Constant
from interlock.pluscal.expressions import Apply, Definition, Expr, Name
from interlock.protocol.acts import Act
from interlock.protocol.bookkeeping import MESSAGE
from interlock.protocol.findings import Findings
from interlock.protocol.macros import Expander
from interlock.protocol.standard import DONE, Op
from interlock.protocol.step_builder import first_label
from interlock.topology import tla_name

_DEEPEST = 8

_Locals = dict[str, Value]


def follow_strings(names: Names, module: Module) -> Meetings:
    meetings = Meetings()
    try:
        if module.algorithm:
            _Flow(names, module, module.algorithm, meetings).run()
    except (FindingError, RecursionError, TooMuchWorkError):
        meetings.lost[""] = module.header or module.source.span()
    return meetings


class _Flow:
    """A process's own variables are followed label by label, since one `msg` serves many channels in turn."""

    def __init__(self, names: Names, module: Module, algorithm: tree.Algorithm, meetings: Meetings) -> None:
        self.algorithm, self.meetings = algorithm, meetings
        written = {each.name.name: each for each in module.all_definitions}
        given = {each.name.name: _given(each, written) for each in names.config.constants}
        self.definitions = [*written.values(), *given.values()]
        self.assumptions = module.assumptions
        self.follower = Follower(written | given, meetings)
        self.agents = strings_of(names.declared.agents)
        self.globals = self.follower.globals
        # The macros tell, since ir.json may be half-typed.
        self.has_envelopes = any(macro.name.name == "_settle" for macro in algorithm.macros)
        self.globals |= _built_in(names, self.agents, self.has_envelopes)
        self.constants = {agent.constant for agent in names.declared.agents.values()}
        self.at_labels: dict[tuple[tree.Owner, str], _Locals] = {}
        self.has_grown = True

    def run(self) -> None:
        # These two bring no string to a new place, and their bodies would mix those of every variable.
        settling = (Act.CONFIRM, Act.RETRACT) if self.has_envelopes else ()
        expander = Expander(self.algorithm, Findings(), settling)
        bodies = {owner: expander.expand(owner.body) for owner in self.algorithm.owners}
        while self.has_grown:
            self.has_grown = False
            for variable in self.algorithm.variables:
                self._store(self.globals, variable.name.name, self._initial(variable, {}), variable)
            for owner, body in bodies.items():
                self._arrive(owner, DONE, self._block(owner, body, self._start(owner)))
        for definition in self.definitions:
            value = self.follower.define(definition)
            if definition.name.name in self.constants:
                self.meetings.meet(value, self.globals[definition.name.name])
        for assumption in self.assumptions:
            self.follower.follow(assumption, {})

    def _start(self, owner: tree.Owner) -> _Locals:
        if isinstance(owner, tree.Process):
            identity = self.follower.follow(owner.identity, {})
            self.meetings.meet(at(Part.ELEMENT, identity) if owner.is_set else identity, self.agents)
        own: _Locals = {}
        for variable in _variables(owner):
            own[variable.name.name] = self._initial(variable, own)
        return own

    def _initial(self, variable: tree.Variable, own: _Locals) -> Value:
        value = self.follower.follow(variable.value, own) if variable.value else EMPTY
        return at(Part.ELEMENT, value) if variable.chosen else value

    def _block(self, owner: tree.Owner, block: tree.Block, own: _Locals) -> _Locals:
        label = ""
        for statement in block:
            match statement:
                case tree.Label(name=label):
                    own = self._arrive(owner, label, own)
                case tree.Goto():
                    own = dict.fromkeys(self._arrive(owner, statement.target.name, own), EMPTY)
                case tree.While():
                    self.follower.follow(statement.condition, own)
                    self._arrive(owner, label, self._block(owner, statement.body, own))
                case tree.With():
                    inner = dict(own)
                    for variable in statement.variables:
                        inner[variable.name.name] = self._initial(variable, inner)
                    inner = self._block(owner, statement.body, inner)
                    own = {name: inner.get(name, EMPTY) for name in own}
                case tree.If() | tree.Either():
                    for condition in tree.expressions(statement):
                        self.follower.follow(condition, own)
                    ends = [self._block(owner, branch, own) for branch in tree.blocks(statement)]
                    own = {name: EMPTY.union(*(end.get(name, EMPTY) for end in ends)) for name in own}
                case _:
                    own = self._simple(statement, own)
        return own

    def _simple(self, statement: tree.Statement, own: _Locals) -> _Locals:
        follow, after = self.follower.follow, dict(own)
        match statement:
            case tree.Assign():
                for target, value in zip(statement.targets, statement.values, strict=True):
                    self._assign(target, value, own, after)
            case tree.MacroCall(macro=Name(name=Op.SEND), arguments=(channel, message)):
                self._assign(channel, _queued(follow(message, own), self.has_envelopes), own, after)
            case tree.MacroCall(macro=Name(name=Op.RECEIVE), arguments=(channel, variable)):
                entry = at(Part.ELEMENT, follow(channel, own))
                self._assign(variable, at(MESSAGE, entry) if self.has_envelopes else entry, own, after)
            case tree.ProcedureCall():
                for called in self.algorithm.procedures:
                    if called.name.name == statement.procedure.name:
                        pairs = zip(called.parameters, statement.arguments, strict=False)
                        passed = {each.name.name: follow(argument, own) for each, argument in pairs}
                        self._arrive(called, first_label(called.body), passed)
            case _:
                for expr in tree.expressions(statement):
                    follow(expr, own)
        return after

    def _assign(self, target: Expr, value: Expr | Value, own: _Locals, after: _Locals) -> None:
        keys: list[Expr] = []
        while isinstance(target, Apply) and target.form == "index":
            keys.insert(0, target.arguments[1])
            target = target.arguments[0]
        if isinstance(target, Name):
            old = after.get(target.name, self.globals.get(target.name, EMPTY))
            new = self.follower.updated(old, keys, value, own)
            if target.name in own:
                after[target.name] = new
            else:
                self._store(self.globals, target.name, new, target)

    def _arrive(self, owner: tree.Owner, label: str, own: _Locals) -> _Locals:
        held = self.at_labels.setdefault((owner, label), {})
        for variable in _variables(owner):
            name = variable.name.name
            if self._store(held, name, own.get(name, EMPTY), variable):
                # Others see the variable as a table by agent. Only a comparison makes its values meet there.
                is_table = isinstance(owner, tree.Procedure) or owner.is_set
                table = under(Part.KEY, self.agents) | under(Part.ELEMENT, held[name])
                self.globals[name] = self.globals.get(name, EMPTY) | (table if is_table else held[name])
        return dict(held)

    def _store(self, variables: _Locals, name: str, value: Value, site: Name | tree.Variable) -> bool:
        self.follower.spend(value)
        too_deep = {held for held in value if len(held.path) > _DEEPEST}
        self.meetings.lose(too_deep, site.span)
        new = value - too_deep - variables.setdefault(name, EMPTY)
        if new:
            variables[name] = self.meetings.meet(variables[name], new)
            self.has_grown = True
        return bool(new)


def _queued(message: Value, has_envelopes: bool) -> Value:
    return under(Part.ELEMENT, under(MESSAGE, message) if has_envelopes else message)


def _given(constant: Constant, written: Mapping[str, Definition]) -> Definition:
    """What the cfg makes of a name: another definition, or a value."""
    other = written.get(constant.value.name) if isinstance(constant.value, Name) else None
    return other or Definition(constant.span, constant.name, (), constant.value)


def _variables(owner: tree.Owner) -> tuple[tree.Variable, ...]:
    return (*(owner.parameters if isinstance(owner, tree.Procedure) else ()), *owner.variables)


def _built_in(names: Names, agents: Value, has_envelopes: bool) -> Mapping[str, Value]:
    declared = names.declared
    steps = strings_of(step for table in names.steps.values() for step in table.values())
    values = {
        "self": agents,
        "ProcSet": under(Part.ELEMENT, agents),
        "pc": under(Part.KEY, agents) | under(Part.ELEMENT, steps),
    }
    values |= {agent.constant: strings_of([symbol]) for symbol, agent in declared.agents.items()}
    values |= {resource.variable: agents for resource in declared.resources.values()}
    for channel, labels in declared.labels.items():
        message = strings_of(labels.values())
        values[tla_name(channel.name)] = _queued(message | under("label", message), has_envelopes)
    return values

r"""The PlusCal that gives stores and tools their meaning. Both engines run this one copy.

A step may assign a variable only once, so each store and tool is a record of its own, and the macros
that look at all of them are written out for the topology. Every name that they bind begins with `_`.

A store's `reads` are those that are still fresh, and `stale` holds the agents whose read is not. With a
retractable store, a *mark* `[holder, store, by, open]` says that something of `holder`'s rests on the
write of `by` to `store`. A `basis` is a set of marks. A confirmation drops them, and a retraction sets
`open` to FALSE, so there is no clock or version, and the states stay finite.

A hazard is an `assert Assert(..., "its-code")`, which stock TLC reports by that name.
"""

from collections.abc import Iterable

from interlock.core import Code
from interlock.pluscal import tree
from interlock.pluscal.expressions import Apply, children
from interlock.protocol.acts import HEARD, Act
from interlock.protocol.standard import FREE, Op, quoted
from interlock.topology import Store, Tool, Topology

PUBLIC_FIELDS = {Store: ("value",), Tool: ("ran", "ran_twice", "listed")}
MESSAGE, BASIS = "message", "basis"
"""The fields of a channel's entry, if the topology has retractions."""
SENT_BASIS = "_basis"
"""The name under which `send` binds the basis that it puts there."""
DUE = "_due"
"""The name for a set of pending effects that complete."""
HELPERS = ("_settle", "_start")
OK, TIMEOUT, GONE = "ok", "timeout", "gone"

HEADING = "\\* Standard macros, which `interlock scaffold` generates from ir.json. You need not read them."

_TAKEN_OVER = "{{[_m EXCEPT !.holder = self] : _m \\in {}}}"

GIVING_UP = {
    Act.RECEIVE_OR_TIMEOUT: """\
macro receive_or_timeout(ch, var, ok) {
  if (Len(ch) > 0) { receive(ch, var); ok := TRUE; } else { ok := FALSE; };
}""",
    Act.TRY_LOCK: f"""\
macro try_lock(lock, ok) {{
  if (lock = "{FREE}") {{ acquire_lock(lock); ok := TRUE; }} else {{ ok := FALSE; }};
}}""",
}


def declarations(topology: Topology) -> dict[str, str]:
    """The initial value of each variable that the macros keep."""
    values = {store.variable: _store_record(store, topology) for store in topology.stores}
    values |= {tool.variable: _tool_record(tool) for tool in topology.tools}
    return values | ({HEARD: "{}"} if topology.has_retractions and topology.channels else {})


def is_declared_so(variable: tree.Variable) -> bool:
    """Whether a declaration is one of those, for this topology or an earlier one."""
    is_record = isinstance(variable.value, Apply) and variable.value.form == "record_literal"
    fields = (
        {field.span.text for field in children(variable.value)[::2]}
        if variable.value and is_record
        else set()
    )
    return variable.name.name == HEARD or {"reads", "stale"} <= fields or {"pinned", "ran_twice"} <= fields


def _store_record(store: Store, topology: Topology) -> str:
    value = _literal(store.initial)
    fields = f"value |-> {value}, reads |-> {{}}, stale |-> {{}}"
    if topology.has_retractions:
        fields += (
            f", id |-> {quoted(store.id)}, retractable |-> {_literal(store.retractable)},\n"
            f'    seen |-> {{}}, writes |-> <<[by |-> "", value |-> {value}, basis |-> {{}}]>>'
        )
    return f"[{fields}]"


def _tool_record(tool: Tool) -> str:
    return (
        f"[effect |-> {quoted(tool.effect)}, may_time_out |-> {_literal(tool.may_time_out)},"
        " listed |-> TRUE, changed |-> FALSE,\n"
        "    current |-> {}, pinned |-> {}, ran |-> {}, ran_twice |-> {}, pending |-> {}, basis |-> {}]"
    )


def _literal(value: str | int | tuple[str, ...]) -> str:
    if isinstance(value, tuple):
        return f"<<{', '.join(map(quoted, value))}>>"
    return quoted(value) if isinstance(value, str) else str(value).upper()


def macros(topology: Topology) -> dict[str, str]:
    """By name, each after those that it calls. With retractions they include `send` and `receive`."""
    writer, written = _Writer(topology), []
    if topology.has_retractions and topology.channels:
        written += writer.for_messages()
    if topology.stores:
        written += writer.for_stores()
    if topology.has_retractions:
        written += writer.for_retractions()
    if topology.tools:
        written += [*writer.for_choosing(), *writer.for_effects()]
    return dict(written)


def _macro(name: str, parameters: str, *statements: str) -> tuple[str, str]:
    body = "".join(f"\n  {line}" for statement in statements if statement for line in statement.split("\n"))
    return name, f"macro {name}({parameters}) {{{body}\n}}"


def _nested(head: str, *statements: str) -> str:
    lines = [line for statement in statements if statement for line in statement.split("\n")]
    return "\n  ".join([f"{head} {{", *lines]) + "\n};"


def _update(variable: str, *changes: str) -> str:
    """An assignment to some fields of a record, without its semicolon."""
    return f"{variable} := {_changed(variable, *changes)}"


def _changed(variable: str, *changes: str) -> str:
    own = [change for change in changes if change]
    is_short = len(variable) * 2 + sum(map(len, own)) < 80
    gap = " " if is_short else "\n  "
    return f"[{variable} EXCEPT{gap}" + f",{gap}".join(f"!.{change}" for change in own) + "]"


def _union(sets: Iterable[str]) -> str:
    first, *rest = list(sets) or ["{}"]
    return f"UNION {{{', '.join([first, *rest])}}}" if rest else first


def _answer(condition: str) -> str:
    return f"if ({condition}) {{ _ok := TRUE; }} else {{ _ok := FALSE; }};"


class _Writer:
    def __init__(self, topology: Topology) -> None:
        self.topology = topology
        self.stores = [store.variable for store in topology.stores]
        self.tools = [tool.variable for tool in topology.tools]
        self.channels = [channel.variable for channel in topology.channels]
        self.heard = [HEARD] if topology.has_retractions and self.channels else []
        self.is_fresh = f"self \\notin {_union(f'{store}.stale' for store in self.stores)}"
        held = _union([*self.heard, *(f"{store}.seen" for store in self.stores)])
        self.context = f"{{_c \\in {held} : _c.holder = self}}"

    def _check(self, code: Code, condition: str) -> str:
        is_checked = code is Code.DUPLICATE_EFFECT or code in self.topology.must_exclude
        return f"assert Assert({condition}, {quoted(code)});" if is_checked else ""

    def _with_retractions(self, text: str) -> str:
        return text if self.topology.has_retractions else ""

    def for_messages(self) -> list[tuple[str, str]]:
        """`StepBuilder` counts on the order of these statements."""
        entry = f"[{MESSAGE} |-> _msg, {BASIS} |-> {SENT_BASIS}]"
        return [
            _macro(
                Op.SEND,
                "_ch, _msg",
                _nested(f"with ({SENT_BASIS} = {self.context})", f"_ch := Append(_ch, {entry});"),
            ),
            _macro(
                Op.RECEIVE,
                "_ch, _var",
                "await Len(_ch) > 0;",
                f"{HEARD} := {HEARD} \\cup {_TAKEN_OVER.format(f'Head(_ch).{BASIS}')};",
                f"_var := Head(_ch).{MESSAGE};",
                "_ch := Tail(_ch);",
            ),
        ]

    def for_stores(self) -> list[tuple[str, str]]:
        others_reads = "reads = {_r \\in @ : _r.by # self}"
        others_marks = "{_m \\in @ : _m.holder # self}"
        latest = _TAKEN_OVER.format("_store.writes[Len(_store.writes)].basis")
        read = _update(
            "_store",
            f"{others_reads} \\cup {{[by |-> self, value |-> _store.value]}}",
            "stale = @ \\ {self}",
            self._with_retractions(f"seen = {others_marks} \\cup {latest}"),
        )
        commit = _update(
            "_store",
            "value = _value",
            "reads = {_r \\in @ : _r.by # self /\\ _r.value = _value}",
            "stale = (@ \\cup {_r.by : _r \\in {_o \\in _store.reads : _o.value # _value}}) \\ {self}",
            self._with_retractions(
                f"writes = LET _basis == {self.context} IN\n"
                '    IF ~_store.retractable THEN <<[by |-> "", value |-> _value, basis |-> _basis]>>\n'
                "    ELSE Append(SelectSeq(_store.writes, LAMBDA _w : _w.by # self),\n"
                "      [by |-> self, value |-> _value,\n"
                "       basis |-> _basis \\cup {[holder |-> self, store |-> _store.id, by |-> self,"
                " open |-> TRUE]}])"
            ),
        )
        forgotten = others_reads, "stale = @ \\ {self}", self._with_retractions(f"seen = {others_marks}")
        return [
            _macro(Act.READ, "_store, _var", "_var := _store.value;", f"{read};"),
            _macro(
                Act.COMMIT, "_store, _value", self._check(Code.STALE_GENERATION, self.is_fresh), f"{commit};"
            ),
            _macro(Act.VALIDATE, "_ok", _answer(self.is_fresh + self._none_fell_back())),
            _macro(
                Act.FORGET,
                "",
                *(f"{_update(store, *forgotten)};" for store in self.stores),
                *(f"{heard} := {{_m \\in {heard} : _m.holder # self}};" for heard in self.heard),
            ),
        ]

    def _none_fell_back(self) -> str:
        """A retraction makes no read stale, but it does change the value that a validation compares."""
        stores = (store.variable for store in self.topology.stores if store.retractable)
        same = (f"\\A _r \\in {store}.reads : _r.by = self => _r.value = {store}.value" for store in stores)
        return "".join(f"\n    /\\ ({each})" for each in same)

    def for_retractions(self) -> list[tuple[str, str]]:
        settled = {store: f"_Store({store})" for store in self.stores}
        settled |= {tool: f"[{tool} EXCEPT !.basis = _Marks(@)]" for tool in self.tools}
        settled |= {channel: f"_Each({channel})" for channel in self.channels}
        settled |= {heard: f"_Marks({heard})" for heard in self.heard}
        values = ",\n       ".join(settled.values())
        effects = _union(f"{tool}.basis" for tool in self.tools)
        is_unused = f"\\A _m \\in {effects} : _m.store # _store.id \\/ _m.by # self"
        return [
            _macro(
                "_settle",
                "_store, _stands",
                _nested(
                    f"with (_new =\n{_SETTLING}\n  IN <<{values}>>)",
                    " ||\n".join(f"{name} := _new[{i}]" for i, name in enumerate(settled, 1)) + ";",
                ),
            ),
            _macro(Act.CONFIRM, "_store", "_settle(_store, TRUE);"),
            _macro(
                Act.RETRACT,
                "_store",
                self._check(Code.CAUSAL_CASCADE, is_unused) if self.tools else "",
                "_settle(_store, FALSE);",
            ),
            _macro(
                Act.AWAIT_FINAL,
                "_ok",
                _nested(
                    f"with (_basis = {self.context})",
                    "await _basis = {} \\/ \\E _m \\in _basis : ~_m.open;",
                    _answer("_basis = {}"),
                ),
            ),
        ]

    def for_choosing(self) -> list[tuple[str, str]]:
        knows = "current = IF _tool.changed THEN @ \\cup {self} ELSE @"
        pins = "pinned = IF _tool.listed THEN @ \\cup {self} ELSE @"
        changes = "changed = TRUE", "current = {self}"
        is_usable = "self \\in _tool.pinned \\/ (_tool.listed /\\ (_tool.changed => self \\in _tool.current))"
        return [
            _macro(Act.CHOOSE_TOOL, "_tool", _update("_tool", knows, "pinned = @ \\ {self}") + ";"),
            _macro(Act.PIN_TOOL, "_tool", _update("_tool", knows, pins) + ";"),
            _macro(Act.CHECK_TOOL, "_tool, _ok", _answer(is_usable)),
            _macro(Act.CHANGE_TOOL, "_tool", _update("_tool", "listed = TRUE", *changes) + ";"),
            _macro(
                Act.REMOVE_TOOL,
                "_tool",
                _nested("if (_tool.listed)", _update("_tool", "listed = FALSE", *changes) + ";"),
            ),
        ]

    def for_effects(self) -> list[tuple[str, str]]:
        phantom = self._check(
            Code.PHANTOM_TOOL, "_tool.changed => self \\in _tool.current \\cup _tool.pinned"
        )
        is_there = "_tool.listed \\/ self \\in _tool.pinned"
        runs = "_start(_tool, _key, TRUE);"
        succeeds, times_out = f'{runs} _result := "{OK}";', f'_result := "{TIMEOUT}";'
        return [
            _macro("_start", "_tool, _key, _at_once", self._start()),
            _macro(
                Act.CALL_TOOL,
                "_tool, _key, _result",
                phantom,
                f'if (~({is_there})) {{ _result := "{GONE}"; }}',
                f"else if (~_tool.may_time_out) {{ {succeeds} }}",
                _nested(
                    "else",
                    f"either {{ {succeeds} }}",
                    f"or {{ {runs} {times_out} }}",
                    f"or {{ {times_out} }};",
                ),
            ),
            _macro(
                Act.ISSUE,
                "_tool, _key",
                phantom,
                _nested(f"if ({is_there})", f"either {{ {runs} }} or {{ _start(_tool, _key, FALSE); }};"),
            ),
            _macro(Act.AWAIT_EFFECTS, "", *(completion(tool, whole=True) for tool in self.tools)),
        ]

    def _start(self) -> str:
        """An effect takes place, or is left pending. The repeat of an idempotent one is none."""
        is_checked = self.topology.has_retractions and Code.CAUSAL_CASCADE in self.topology.must_exclude
        pending = _union(f"{tool}.pending" for tool in self.tools)
        update = _update(
            "_tool",
            "ran = IF _at_once THEN @ \\cup {_key} ELSE @",
            'ran_twice = IF _at_once /\\ _key \\in _tool.ran /\\ _tool.effect # "idempotent"\n'
            "    THEN @ \\cup {_key} ELSE @",
            "pending = IF _at_once THEN @\n    ELSE @ \\cup {[by |-> self, key |-> _key, acts |-> _acts,\n"
            "      second |-> \\E _p \\in _tool.pending : _p.by = self /\\ _p.key = _key /\\ ~_p.second]}",
            f"basis = IF _acts THEN @ \\cup {self.context} ELSE @" if is_checked else "",
        )
        return _nested(
            "with (_again = _key \\in _tool.ran \\cup {_p.key : _p \\in _tool.pending},\n"
            '      _acts = _tool.effect # "none" /\\ ~(_again /\\ _tool.effect = "idempotent"))',
            self._check(Code.DUPLICATE_EFFECT, '~(_again /\\ _tool.effect = "at-most-once")'),
            self._check(Code.CAUSAL_CASCADE, f"_acts => \\A _m \\in {self.context} : _m.open") * is_checked,
            self._check(Code.STALE_GENERATION, f"_acts => {self.is_fresh}") if self.stores else "",
            self._check(
                Code.EFFECT_REORDERING,
                f"(_acts /\\ _at_once) => \\A _p \\in {pending} : ~(_p.by = self /\\ _p.acts)",
            ),
            f"{update};",
        )


_SETTLING = """\
  LET _Own(_m) == _m.store = _store.id /\\ _m.by = self /\\ _m.open
      _Marks(_ms) == {_m \\in _ms : ~_Own(_m)} \\cup
        {[_m EXCEPT !.open = FALSE] : _m \\in {_o \\in _ms : _Own(_o) /\\ ~_stands}}
      _Each(_q) == [_i \\in DOMAIN _q |-> [_q[_i] EXCEPT !.basis = _Marks(@)]]
      _Left(_ws) ==
        IF _stands /\\ \\E _i \\in DOMAIN _ws : _ws[_i].by = self
        THEN [SubSeq(_ws, CHOOSE _i \\in DOMAIN _ws : _ws[_i].by = self, Len(_ws)) EXCEPT ![1].by = ""]
        ELSE SelectSeq(_ws, LAMBDA _w : _w.by # self)
      _Store(_s) ==
        LET _ws == _Each(IF _s.id = _store.id THEN _Left(_s.writes) ELSE _s.writes)
        IN [_s EXCEPT !.value = _ws[Len(_ws)].value, !.seen = _Marks(@), !.writes = _ws]"""


def completion(tool: str, whole: bool) -> str:
    """A statement in which all of an agent's pending effects of a tool complete, or any one of them."""
    own = f"{{_o \\in {tool}.pending : _o.by = self}}"
    due = f"= {own}" if whole else f"\\in {{{{_p}} : _p \\in {own}}}"
    return _nested(f"with ({DUE} {due})", f"{tool} := {completed(tool)};")


def completed(tool: str) -> str:
    """A tool's record once the effects in `DUE` have completed."""
    is_repeat = f"_o.key \\in {tool}.ran \\cup {{_q.key : _q \\in {DUE} \\ {{_o}}}}"
    return _changed(
        tool,
        f"ran = @ \\cup {{_p.key : _p \\in {DUE}}}",
        f'ran_twice = IF {tool}.effect = "idempotent" THEN @\n'
        f"    ELSE @ \\cup {{_p.key : _p \\in {{_o \\in {DUE} : {is_repeat}}}}}",
        f"pending = @ \\ {DUE}",
    )

---- MODULE Protocol ----
\* A planner publishes a plan before its review. A scout passes it on, and a booker books it.
EXTENDS Integers, Sequences, TLC

CONSTANTS Planner, Scout, Booker

(* --algorithm Protocol {
variables
  orders = <<>>;
  plan = [value |-> "none", reads |-> {}, stale |-> {}, id |-> "plan", retractable |-> TRUE,
    seen |-> {}, writes |-> <<[by |-> "", value |-> "none", basis |-> {}]>>];
  book_venue = [effect |-> "repeatable", may_time_out |-> FALSE, listed |-> TRUE, changed |-> FALSE,
    current |-> {}, pinned |-> {}, ran |-> {}, ran_twice |-> {}, pending |-> {}, basis |-> {}];
  _heard = {};

\* Standard macros, which `interlock scaffold` generates from ir.json. You need not read them.

macro send(_ch, _msg) {
  with (_basis = {_c \in UNION {_heard, plan.seen} : _c.holder = self}) {
    _ch := Append(_ch, [message |-> _msg, basis |-> _basis]);
  };
}

macro receive(_ch, _var) {
  await Len(_ch) > 0;
  _heard := _heard \cup {[_m EXCEPT !.holder = self] : _m \in Head(_ch).basis};
  _var := Head(_ch).message;
  _ch := Tail(_ch);
}

macro read(_store, _var) {
  _var := _store.value;
  _store := [_store EXCEPT
    !.reads = {_r \in @ : _r.by # self} \cup {[by |-> self, value |-> _store.value]},
    !.stale = @ \ {self},
    !.seen = {_m \in @ : _m.holder # self} \cup {[_m EXCEPT !.holder = self] : _m \in _store.writes[Len(_store.writes)].basis}];
}

macro commit(_store, _value) {
  assert Assert(self \notin plan.stale, "stale-generation");
  _store := [_store EXCEPT
    !.value = _value,
    !.reads = {_r \in @ : _r.by # self /\ _r.value = _value},
    !.stale = (@ \cup {_r.by : _r \in {_o \in _store.reads : _o.value # _value}}) \ {self},
    !.writes = LET _basis == {_c \in UNION {_heard, plan.seen} : _c.holder = self} IN
      IF ~_store.retractable THEN <<[by |-> "", value |-> _value, basis |-> _basis]>>
      ELSE Append(SelectSeq(_store.writes, LAMBDA _w : _w.by # self),
        [by |-> self, value |-> _value,
         basis |-> _basis \cup {[holder |-> self, store |-> _store.id, by |-> self, open |-> TRUE]}])];
}

macro validate(_ok) {
  if (self \notin plan.stale
      /\ (\A _r \in plan.reads : _r.by = self => _r.value = plan.value)) { _ok := TRUE; } else { _ok := FALSE; };
}

macro forget() {
  plan := [plan EXCEPT
    !.reads = {_r \in @ : _r.by # self},
    !.stale = @ \ {self},
    !.seen = {_m \in @ : _m.holder # self}];
  _heard := {_m \in _heard : _m.holder # self};
}

macro _settle(_store, _stands) {
  with (_new =
    LET _Own(_m) == _m.store = _store.id /\ _m.by = self /\ _m.open
        _Marks(_ms) == {_m \in _ms : ~_Own(_m)} \cup
          {[_m EXCEPT !.open = FALSE] : _m \in {_o \in _ms : _Own(_o) /\ ~_stands}}
        _Each(_q) == [_i \in DOMAIN _q |-> [_q[_i] EXCEPT !.basis = _Marks(@)]]
        _Left(_ws) ==
          IF _stands /\ \E _i \in DOMAIN _ws : _ws[_i].by = self
          THEN [SubSeq(_ws, CHOOSE _i \in DOMAIN _ws : _ws[_i].by = self, Len(_ws)) EXCEPT ![1].by = ""]
          ELSE SelectSeq(_ws, LAMBDA _w : _w.by # self)
        _Store(_s) ==
          LET _ws == _Each(IF _s.id = _store.id THEN _Left(_s.writes) ELSE _s.writes)
          IN [_s EXCEPT !.value = _ws[Len(_ws)].value, !.seen = _Marks(@), !.writes = _ws]
    IN <<_Store(plan),
         [book_venue EXCEPT !.basis = _Marks(@)],
         _Each(orders),
         _Marks(_heard)>>) {
    plan := _new[1] ||
    book_venue := _new[2] ||
    orders := _new[3] ||
    _heard := _new[4];
  };
}

macro confirm(_store) {
  _settle(_store, TRUE);
}

macro retract(_store) {
  assert Assert(\A _m \in book_venue.basis : _m.store # _store.id \/ _m.by # self, "causal-cascade");
  _settle(_store, FALSE);
}

macro await_final(_ok) {
  with (_basis = {_c \in UNION {_heard, plan.seen} : _c.holder = self}) {
    await _basis = {} \/ \E _m \in _basis : ~_m.open;
    if (_basis = {}) { _ok := TRUE; } else { _ok := FALSE; };
  };
}

macro choose_tool(_tool) {
  _tool := [_tool EXCEPT
    !.current = IF _tool.changed THEN @ \cup {self} ELSE @,
    !.pinned = @ \ {self}];
}

macro pin_tool(_tool) {
  _tool := [_tool EXCEPT
    !.current = IF _tool.changed THEN @ \cup {self} ELSE @,
    !.pinned = IF _tool.listed THEN @ \cup {self} ELSE @];
}

macro check_tool(_tool, _ok) {
  if (self \in _tool.pinned \/ (_tool.listed /\ (_tool.changed => self \in _tool.current))) { _ok := TRUE; } else { _ok := FALSE; };
}

macro change_tool(_tool) {
  _tool := [_tool EXCEPT !.listed = TRUE, !.changed = TRUE, !.current = {self}];
}

macro remove_tool(_tool) {
  if (_tool.listed) {
    _tool := [_tool EXCEPT !.listed = FALSE, !.changed = TRUE, !.current = {self}];
  };
}

macro _start(_tool, _key, _at_once) {
  with (_again = _key \in _tool.ran \cup {_p.key : _p \in _tool.pending},
        _acts = _tool.effect # "none" /\ ~(_again /\ _tool.effect = "idempotent")) {
    assert Assert(~(_again /\ _tool.effect = "at-most-once"), "duplicate-effect");
    assert Assert(_acts => \A _m \in {_c \in UNION {_heard, plan.seen} : _c.holder = self} : _m.open, "causal-cascade");
    assert Assert(_acts => self \notin plan.stale, "stale-generation");
    assert Assert((_acts /\ _at_once) => \A _p \in book_venue.pending : ~(_p.by = self /\ _p.acts), "effect-reordering");
    _tool := [_tool EXCEPT
      !.ran = IF _at_once THEN @ \cup {_key} ELSE @,
      !.ran_twice = IF _at_once /\ _key \in _tool.ran /\ _tool.effect # "idempotent"
        THEN @ \cup {_key} ELSE @,
      !.pending = IF _at_once THEN @
        ELSE @ \cup {[by |-> self, key |-> _key, acts |-> _acts,
          second |-> \E _p \in _tool.pending : _p.by = self /\ _p.key = _key /\ ~_p.second]},
      !.basis = IF _acts THEN @ \cup {_c \in UNION {_heard, plan.seen} : _c.holder = self} ELSE @];
  };
}

macro call_tool(_tool, _key, _result) {
  assert Assert(_tool.changed => self \in _tool.current \cup _tool.pinned, "phantom-tool");
  if (~(_tool.listed \/ self \in _tool.pinned)) { _result := "gone"; }
  else if (~_tool.may_time_out) { _start(_tool, _key, TRUE); _result := "ok"; }
  else {
    either { _start(_tool, _key, TRUE); _result := "ok"; }
    or { _start(_tool, _key, TRUE); _result := "timeout"; }
    or { _result := "timeout"; };
  };
}

macro issue(_tool, _key) {
  assert Assert(_tool.changed => self \in _tool.current \cup _tool.pinned, "phantom-tool");
  if (_tool.listed \/ self \in _tool.pinned) {
    either { _start(_tool, _key, TRUE); } or { _start(_tool, _key, FALSE); };
  };
}

macro await_effects() {
  with (_due = {_o \in book_venue.pending : _o.by = self}) {
    book_venue := [book_venue EXCEPT
      !.ran = @ \cup {_p.key : _p \in _due},
      !.ran_twice = IF book_venue.effect = "idempotent" THEN @
        ELSE @ \cup {_p.key : _p \in {_o \in _due : _o.key \in book_venue.ran \cup {_q.key : _q \in _due \ {_o}}}},
      !.pending = @ \ _due];
  };
}

fair process (planner_proc \in {Planner})
{
  p_draft:
    commit(plan, "lisbon");
  p_review:
    either {
      confirm(plan);
    } or {
      retract(plan);
    };
}

fair process (scout_proc \in {Scout})
variables city = "";
{
  s_look:
    read(plan, city);
  s_tell:
    if (city = "none") {
      send(orders, "wait");
    } else {
      send(orders, "book");
    };
}

fair process (booker_proc \in {Booker})
variables msg = "", result = "", ok = FALSE;
{
  b_wait:
    receive(orders, msg);
  b_book:
    await_final(ok);
    if (ok /\ msg = "book") {
      call_tool(book_venue, "offsite", result);
    };
}

} *)

AllDone == \A p \in {Planner, Scout, Booker}: pc[p] = "Done"

TypeInvariant ==
  /\ \A p \in {Planner, Scout, Booker}: pc[p] \in STRING

ChannelsDrained == AllDone =>
  /\ Len(orders) = 0

ChannelBound ==
  /\ Len(orders) <= 3

====

---- MODULE Protocol ----
\* An assistant plans a search while an operator upgrades or removes the search tool.
EXTENDS Integers, Sequences, TLC

CONSTANTS Assistant, Operator

(* --algorithm Protocol {
variables
  search = [effect |-> "none", may_time_out |-> FALSE, listed |-> TRUE, changed |-> FALSE,
    current |-> {}, pinned |-> {}, ran |-> {}, ran_twice |-> {}, pending |-> {}, basis |-> {}];

\* Standard macros, which `interlock scaffold` generates from ir.json. You need not read them.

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
    assert Assert((_acts /\ _at_once) => \A _p \in search.pending : ~(_p.by = self /\ _p.acts), "effect-reordering");
    _tool := [_tool EXCEPT
      !.ran = IF _at_once THEN @ \cup {_key} ELSE @,
      !.ran_twice = IF _at_once /\ _key \in _tool.ran /\ _tool.effect # "idempotent"
        THEN @ \cup {_key} ELSE @,
      !.pending = IF _at_once THEN @
        ELSE @ \cup {[by |-> self, key |-> _key, acts |-> _acts,
          second |-> \E _p \in _tool.pending : _p.by = self /\ _p.key = _key /\ ~_p.second]}];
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
  with (_due = {_o \in search.pending : _o.by = self}) {
    search := [search EXCEPT
      !.ran = @ \cup {_p.key : _p \in _due},
      !.ran_twice = IF search.effect = "idempotent" THEN @
        ELSE @ \cup {_p.key : _p \in {_o \in _due : _o.key \in search.ran \cup {_q.key : _q \in _due \ {_o}}}},
      !.pending = @ \ _due];
  };
}

fair process (assistant_proc \in {Assistant})
variables result = "", ok = FALSE;
{
  a_choose:
    choose_tool(search);
  a_plan:
    skip; \* domain: write the query for the tool's schema
  a_call:
    check_tool(search, ok);
    if (ok) {
      call_tool(search, "hotels", result);
    } else if (search.listed) {
      goto a_choose;
    };
}

fair process (operator_proc \in {Operator})
{
  o_deploy:
    either {
      change_tool(search);
    } or {
      remove_tool(search);
    };
}

} *)

AllDone == \A p \in {Assistant, Operator}: pc[p] = "Done"

TypeInvariant ==
  /\ \A p \in {Assistant, Operator}: pc[p] \in STRING

====

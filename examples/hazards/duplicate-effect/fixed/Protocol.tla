---- MODULE Protocol ----
\* An agent charges a card, and tries again whenever the call times out.
EXTENDS Integers, Sequences, TLC

CONSTANTS Billing

(* --algorithm Protocol {
variables
  charge = [effect |-> "at-most-once", may_time_out |-> TRUE, listed |-> TRUE, changed |-> FALSE,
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
    assert Assert((_acts /\ _at_once) => \A _p \in charge.pending : ~(_p.by = self /\ _p.acts), "effect-reordering");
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
  with (_due = {_o \in charge.pending : _o.by = self}) {
    charge := [charge EXCEPT
      !.ran = @ \cup {_p.key : _p \in _due},
      !.ran_twice = IF charge.effect = "idempotent" THEN @
        ELSE @ \cup {_p.key : _p \in {_o \in _due : _o.key \in charge.ran \cup {_q.key : _q \in _due \ {_o}}}},
      !.pending = @ \ _due];
  };
}

fair process (billing_proc \in {Billing})
variables result = "";
{
  b_charge:
    call_tool(charge, "invoice-7", result);
  b_retry:
    if (result = "timeout" /\ "invoice-7" \notin charge.ran) {
      goto b_charge;
    };
}

} *)

AllDone == \A p \in {Billing}: pc[p] = "Done"

TypeInvariant ==
  /\ \A p \in {Billing}: pc[p] \in STRING

====

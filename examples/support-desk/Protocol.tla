---- MODULE Protocol ----
\* A clerk looks an order up, a tracker asks the carrier, and a cashier refunds it or refers it to a person.
EXTENDS Integers, Sequences, TLC

CONSTANTS Clerk, Tracker, Cashier

(* --algorithm Protocol {
variables
  cases = <<>>;
  reports = <<>>;
  outcomes = <<>>;
  look_up = [effect |-> "none", may_time_out |-> FALSE, listed |-> TRUE, changed |-> FALSE,
    current |-> {}, pinned |-> {}, ran |-> {}, ran_twice |-> {}, pending |-> {}, basis |-> {}];
  track_shipment = [effect |-> "none", may_time_out |-> FALSE, listed |-> TRUE, changed |-> FALSE,
    current |-> {}, pinned |-> {}, ran |-> {}, ran_twice |-> {}, pending |-> {}, basis |-> {}];
  refund = [effect |-> "idempotent", may_time_out |-> TRUE, listed |-> TRUE, changed |-> FALSE,
    current |-> {}, pinned |-> {}, ran |-> {}, ran_twice |-> {}, pending |-> {}, basis |-> {}];

\* Standard macros, which `interlock scaffold` generates from ir.json. You need not read them.

macro send(ch, msg) {
  ch := Append(ch, msg);
}

macro receive(ch, var) {
  await Len(ch) > 0;
  var := Head(ch);
  ch := Tail(ch);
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
    assert Assert((_acts /\ _at_once) => \A _p \in UNION {look_up.pending, track_shipment.pending, refund.pending} : ~(_p.by = self /\ _p.acts), "effect-reordering");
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
  with (_due = {_o \in look_up.pending : _o.by = self}) {
    look_up := [look_up EXCEPT
      !.ran = @ \cup {_p.key : _p \in _due},
      !.ran_twice = IF look_up.effect = "idempotent" THEN @
        ELSE @ \cup {_p.key : _p \in {_o \in _due : _o.key \in look_up.ran \cup {_q.key : _q \in _due \ {_o}}}},
      !.pending = @ \ _due];
  };
  with (_due = {_o \in track_shipment.pending : _o.by = self}) {
    track_shipment := [track_shipment EXCEPT
      !.ran = @ \cup {_p.key : _p \in _due},
      !.ran_twice = IF track_shipment.effect = "idempotent" THEN @
        ELSE @ \cup {_p.key : _p \in {_o \in _due : _o.key \in track_shipment.ran \cup {_q.key : _q \in _due \ {_o}}}},
      !.pending = @ \ _due];
  };
  with (_due = {_o \in refund.pending : _o.by = self}) {
    refund := [refund EXCEPT
      !.ran = @ \cup {_p.key : _p \in _due},
      !.ran_twice = IF refund.effect = "idempotent" THEN @
        ELSE @ \cup {_p.key : _p \in {_o \in _due : _o.key \in refund.ran \cup {_q.key : _q \in _due \ {_o}}}},
      !.pending = @ \ _due];
  };
}

fair process (clerk_proc \in {Clerk})
variables msg = "", result = "";
{
  c_look:
    call_tool(look_up, "ticket", result);
  c_open:
    send(cases, "case");
  c_close:
    receive(outcomes, msg);
}

fair process (tracker_proc \in {Tracker})
variables msg = "", result = "";
{
  t_wait:
    receive(cases, msg);
  t_track:
    call_tool(track_shipment, "ticket", result);
  t_report:
    send(reports, "report");
}

fair process (cashier_proc \in {Cashier})
variables msg = "", result = "";
{
  r_wait:
    receive(reports, msg);
  r_decide:
    \* The second branch is also the way on when a policy blocks the refund.
    either {
      call_tool(refund, "ticket", result);
    } or {
      send(outcomes, "referred");
      goto Done;
    };
  r_answer:
    if (result = "timeout") {
      goto r_decide;
    } else {
      send(outcomes, "refunded");
    };
}

} *)

AllDone == \A p \in {Clerk, Tracker, Cashier}: pc[p] = "Done"

TypeInvariant ==
  /\ \A p \in {Clerk, Tracker, Cashier}: pc[p] \in STRING
  /\ cases \in Seq(STRING)
  /\ reports \in Seq(STRING)
  /\ outcomes \in Seq(STRING)

ChannelsDrained == AllDone =>
  /\ Len(cases) = 0
  /\ Len(reports) = 0
  /\ Len(outcomes) = 0

ChannelBound ==
  /\ Len(cases) <= 3
  /\ Len(reports) <= 3
  /\ Len(outcomes) <= 3

====

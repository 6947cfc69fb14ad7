---- MODULE Protocol ----
\* A manager approves a refund, and may revoke that until it is paid. A cashier checks, pays and retries.
EXTENDS Integers, Sequences, TLC

CONSTANTS Manager, Cashier

(* --algorithm Protocol {
variables
  requests = <<>>;
  order = "FREE";
  approval = [value |-> "none", reads |-> {}, stale |-> {}];
  pay = [effect |-> "idempotent", may_time_out |-> TRUE, listed |-> TRUE, changed |-> FALSE,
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

macro acquire_lock(lock) {
  await lock = "FREE";
  lock := self;
}

macro release_lock(lock) {
  lock := "FREE";
}

macro read(_store, _var) {
  _var := _store.value;
  _store := [_store EXCEPT
    !.reads = {_r \in @ : _r.by # self} \cup {[by |-> self, value |-> _store.value]},
    !.stale = @ \ {self}];
}

macro commit(_store, _value) {
  _store := [_store EXCEPT
    !.value = _value,
    !.reads = {_r \in @ : _r.by # self /\ _r.value = _value},
    !.stale = (@ \cup {_r.by : _r \in {_o \in _store.reads : _o.value # _value}}) \ {self}];
}

macro validate(_ok) {
  if (self \notin approval.stale) { _ok := TRUE; } else { _ok := FALSE; };
}

macro forget() {
  approval := [approval EXCEPT !.reads = {_r \in @ : _r.by # self}, !.stale = @ \ {self}];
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
  if (~(_tool.listed \/ self \in _tool.pinned)) { _result := "gone"; }
  else if (~_tool.may_time_out) { _start(_tool, _key, TRUE); _result := "ok"; }
  else {
    either { _start(_tool, _key, TRUE); _result := "ok"; }
    or { _start(_tool, _key, TRUE); _result := "timeout"; }
    or { _result := "timeout"; };
  };
}

macro issue(_tool, _key) {
  if (_tool.listed \/ self \in _tool.pinned) {
    either { _start(_tool, _key, TRUE); } or { _start(_tool, _key, FALSE); };
  };
}

macro await_effects() {
  with (_due = {_o \in pay.pending : _o.by = self}) {
    pay := [pay EXCEPT
      !.ran = @ \cup {_p.key : _p \in _due},
      !.ran_twice = IF pay.effect = "idempotent" THEN @
        ELSE @ \cup {_p.key : _p \in {_o \in _due : _o.key \in pay.ran \cup {_q.key : _q \in _due \ {_o}}}},
      !.pending = @ \ _due];
  };
}

fair process (manager_proc \in {Manager})
{
  m_approve:
    commit(approval, "granted");
    send(requests, "refund");
  m_take:
    acquire_lock(order);
  m_reconsider:
    either {
      skip;
    } or {
      await "order-7" \notin pay.ran;
      commit(approval, "revoked");
    };
  m_give:
    release_lock(order);
}

fair process (cashier_proc \in {Cashier})
variables msg = "", status = "", result = "";
{
  c_wait:
    receive(requests, msg);
  c_take:
    acquire_lock(order);
  c_check:
    read(approval, status);
  c_pay:
    if (status = "granted") {
      call_tool(pay, "order-7", result);
    };
  c_retry:
    if (result = "timeout") {
      goto c_pay;
    };
  c_give:
    release_lock(order);
}

} *)

AllDone == \A p \in {Manager, Cashier}: pc[p] = "Done"

TypeInvariant ==
  /\ \A p \in {Manager, Cashier}: pc[p] \in STRING
  /\ order \in {Manager, Cashier, "FREE"}
  /\ requests \in Seq(STRING)

NoOrphanLocks == AllDone =>
  /\ order = "FREE"

ChannelsDrained == AllDone =>
  /\ Len(requests) = 0

ChannelBound ==
  /\ Len(requests) <= 3

\* No refund without a standing approval. With "must_exclude" empty, this is what guards the approval.
RefundIsApproved == "order-7" \in pay.ran => approval.value = "granted"

====

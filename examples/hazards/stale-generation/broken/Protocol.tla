---- MODULE Protocol ----
\* Two agents each read a shared budget, think, and write back what is left.
EXTENDS Integers, Sequences, TLC

CONSTANTS Flights, Hotels

(* --algorithm Protocol {
variables
  budget = [value |-> 100, reads |-> {}, stale |-> {}];

\* Standard macros, which `interlock scaffold` generates from ir.json. You need not read them.

macro read(_store, _var) {
  _var := _store.value;
  _store := [_store EXCEPT
    !.reads = {_r \in @ : _r.by # self} \cup {[by |-> self, value |-> _store.value]},
    !.stale = @ \ {self}];
}

macro commit(_store, _value) {
  assert Assert(self \notin budget.stale, "stale-generation");
  _store := [_store EXCEPT
    !.value = _value,
    !.reads = {_r \in @ : _r.by # self /\ _r.value = _value},
    !.stale = (@ \cup {_r.by : _r \in {_o \in _store.reads : _o.value # _value}}) \ {self}];
}

macro validate(_ok) {
  if (self \notin budget.stale) { _ok := TRUE; } else { _ok := FALSE; };
}

macro forget() {
  budget := [budget EXCEPT !.reads = {_r \in @ : _r.by # self}, !.stale = @ \ {self}];
}

fair process (flights_proc \in {Flights})
variables left = 0;
{
  f_look:
    read(budget, left);
  f_think:
    skip; \* domain: choose a flight within the budget
  f_save:
    commit(budget, left - 60);
}

fair process (hotels_proc \in {Hotels})
variables left = 0;
{
  h_look:
    read(budget, left);
  h_think:
    skip; \* domain: choose a hotel within the budget
  h_save:
    commit(budget, left - 30);
}

} *)

AllDone == \A p \in {Flights, Hotels}: pc[p] = "Done"

TypeInvariant ==
  /\ \A p \in {Flights, Hotels}: pc[p] \in STRING

====

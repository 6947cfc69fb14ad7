---- MODULE Protocol ----
\* Three specialists each copy a shared session, add to it and write it back.
EXTENDS Integers, Sequences, TLC, FiniteSets

CONSTANTS Runner, Flights, Hotels, Dining

(* --algorithm Protocol {
variables
  session_lock = "FREE"; \* Lock
  session = [keys |-> {}, events |-> 0];
  started = FALSE;
  finished = {};

define {
  Specialists == {Flights, Hotels, Dining}
  SessionOK == finished \subseteq session.keys /\ session.events >= Cardinality(finished)
}

macro acquire_lock(lock) {
  await lock = "FREE";
  lock := self;
}

macro release_lock(lock) {
  lock := "FREE";
}

fair process (runner_proc \in {Runner})
variables itinerary = {};
{
  fan_out:
    started := TRUE;
  fan_in:
    await finished = Specialists;
    itinerary := session.keys;
}

fair process (specialist_proc \in {Flights, Hotels, Dining})
variables view = [keys |-> {}, events |-> 0];
{
  research:
    await started;
  enter:
    acquire_lock(session_lock);
  load:
    view := session;
  edit:
    view := [view EXCEPT !.keys = @ \cup {self}, !.events = @ + 1];
  save:
    session := view;
  leave:
    release_lock(session_lock);
  report:
    finished := finished \cup {self};
}

} *)

AllDone == \A p \in {Runner, Flights, Hotels, Dining}: pc[p] = "Done"

TypeInvariant ==
  /\ \A p \in {Runner, Flights, Hotels, Dining}: pc[p] \in STRING
  /\ session_lock \in {Runner, Flights, Hotels, Dining, "FREE"}

NoOrphanLocks ==
  AllDone => (session_lock = "FREE")

====

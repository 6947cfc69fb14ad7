---- MODULE Protocol ----
\* An assistant asks for approval of a tool call, through a gateway that shares its session's lane.
EXTENDS Integers, Sequences, TLC

CONSTANTS Operator, Gateway, Assistant

(* --algorithm Protocol {
variables
  inbound = <<>>; \* operator -> gateway, labels: ['prompt', 'approve', 'deny', 'bye']
  to_assistant = <<>>; \* gateway -> assistant, labels: ['prompt', 'approve', 'deny']
  outbound = <<>>; \* assistant -> operator, labels: ['confirm_tool', 'reply']
  session_lane = "FREE"; \* Lock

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

fair process (operator_proc \in {Operator})
variables seen = "";
{
  ask: send(inbound, "prompt");
  chat:
    while (seen # "reply") {
      receive(outbound, seen);
      decide:
        if (seen = "confirm_tool") {
          with (verdict \in {"approve", "deny"}) { send(inbound, verdict); };
        };
    };
  leave: send(inbound, "bye");
}

fair process (gateway_proc \in {Gateway})
variables item = "";
{
  listen: receive(inbound, item);
  route: if (item = "bye") { goto Done; };
  enter: acquire_lock(session_lane);
  deliver: send(to_assistant, item);
  exit_lane:
    release_lock(session_lane);
    goto listen;
}

fair process (assistant_proc \in {Assistant})
variables input = "", tools_run = 0, steps = 0;
{
  wake: receive(to_assistant, input);
  begin_turn: acquire_lock(session_lane);
  think:
    while (steps < 2) {
      steps := steps + 1;
      either {
        skip; \* read-only tool
      } or {
        send(outbound, "confirm_tool");
        decision: receive(to_assistant, input);
        call_tool: if (input = "approve") { tools_run := tools_run + 1; };
      };
    };
  end_turn:
    release_lock(session_lane);
    send(outbound, "reply");
}

} *)

AllDone == \A p \in {Operator, Gateway, Assistant}: pc[p] = "Done"

TypeInvariant ==
  /\ \A p \in {Operator, Gateway, Assistant}: pc[p] \in STRING
  /\ session_lane \in {Operator, Gateway, Assistant, "FREE"}
  /\ inbound \in Seq(STRING)
  /\ to_assistant \in Seq(STRING)
  /\ outbound \in Seq(STRING)

NoOrphanLocks ==
  AllDone => (session_lane = "FREE")

ChannelsDrained ==
  AllDone => (Len(inbound) = 0 /\ Len(to_assistant) = 0 /\ Len(outbound) = 0)

ChannelBound ==
  Len(inbound) <= 3 /\ Len(to_assistant) <= 3 /\ Len(outbound) <= 3

====

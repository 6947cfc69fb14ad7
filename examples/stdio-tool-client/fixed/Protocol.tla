---- MODULE Protocol ----
\* A client calls a tool server, which may write a log line before its reply.
EXTENDS Integers, Sequences, TLC

CONSTANTS Client, Tool_server

Calls == 2
Frame == [label : {"call", "close", "log", "result"}, id : 0..Calls]
Mk(l, n) == [label |-> l, id |-> n]

(* --algorithm Protocol {
variables
  requests = <<>>; \* client -> tool_server, labels: ['call', 'close']
  frames = <<>>; \* tool_server -> client, labels: ['log', 'result']

macro send(ch, msg) {
  ch := Append(ch, msg);
}

macro receive(ch, var) {
  await Len(ch) > 0;
  var := Head(ch);
  ch := Tail(ch);
}

fair process (client_proc \in {Client})
variables next_id = 1, line = Mk("log", 0), answers = <<>>;
{
  cl_loop:
    while (next_id <= Calls) {
      send(requests, Mk("call", next_id));
      cl_read:
        receive(frames, line);
        if (line.id # next_id) { goto cl_read; };
      cl_parse:
        assert line.label = "result";
        answers := Append(answers, line.id);
        next_id := next_id + 1;
    };
  cl_close:
    send(requests, Mk("close", 0));
}

fair process (tool_server_proc \in {Tool_server})
variables req = Mk("call", 0);
{
  sv_read:
    receive(requests, req);
  sv_dispatch:
    if (req.label = "call") {
      sv_tool:
        either { send(frames, Mk("log", 0)); } or { skip; };
      sv_reply:
        send(frames, Mk("result", req.id));
        goto sv_read;
    };
}

} *)

AllDone == \A p \in {Client, Tool_server}: pc[p] = "Done"

TypeInvariant ==
  /\ \A p \in {Client, Tool_server}: pc[p] \in STRING
  /\ requests \in Seq(Frame)
  /\ frames \in Seq(Frame)

ChannelsDrained ==
  AllDone => (Len(requests) = 0 /\ Len(frames) = 0)

ChannelBound ==
  Len(requests) <= 3 /\ Len(frames) <= 3

====

---- MODULE Protocol ----
\* A planner asks two searchers the same question, and goes on with whichever answer comes first.
EXTENDS Integers, Sequences, TLC

CONSTANTS Planner, Picker, Web, Archive

(* --algorithm Protocol {
variables
  to_web = <<>>;
  to_archive = <<>>;
  results = <<>>;
  answers = <<>>;

macro send(ch, msg) {
  ch := Append(ch, msg);
}

macro receive(ch, var) {
  await Len(ch) > 0;
  var := Head(ch);
  ch := Tail(ch);
}

fair process (planner_proc \in {Planner})
variables msg = "";
{
  planner_ask:
    send(to_web, "query");
    send(to_archive, "query");
  planner_wait:
    receive(answers, msg);
}

fair process (picker_proc \in {Picker})
variables msg = "";
{
  picker_first:
    receive(results, msg);
  picker_pass_on:
    send(answers, "answer");
  picker_discard:
    while (TRUE) {
      receive(results, msg);
    };
}

fair process (web_proc \in {Web})
variables msg = "";
{
  web_wait:
    receive(to_web, msg);
  web_search:
    skip; \* domain: search the web
  web_reply:
    send(results, "hit");
    goto web_wait;
}

fair process (archive_proc \in {Archive})
variables msg = "";
{
  archive_wait:
    receive(to_archive, msg);
  archive_search:
    skip; \* domain: search the archive
  archive_reply:
    send(results, "hit");
    goto archive_wait;
}

} *)

AllDone == \A p \in {Planner, Picker, Web, Archive}: pc[p] = "Done"

TypeInvariant ==
  /\ \A p \in {Planner, Picker, Web, Archive}: pc[p] \in STRING
  /\ to_web \in Seq(STRING)
  /\ to_archive \in Seq(STRING)
  /\ results \in Seq(STRING)
  /\ answers \in Seq(STRING)

ChannelsDrained == AllDone =>
  /\ Len(to_web) = 0
  /\ Len(to_archive) = 0
  /\ Len(results) = 0
  /\ Len(answers) = 0

ChannelBound ==
  /\ Len(to_web) <= 3
  /\ Len(to_archive) <= 3
  /\ Len(results) <= 3
  /\ Len(answers) <= 3

====

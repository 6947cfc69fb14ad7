---- MODULE Protocol ----
EXTENDS Integers, Sequences, TLC

CONSTANTS News, Sport, Editor

(* --algorithm Protocol {
variables
  from_news = <<>>;
  from_sport = <<>>;
  to_news = <<>>;
  to_sport = <<>>;
  page = "FREE";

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

fair process (news_proc \in {News})
variables msg = "";
{
  news_lock:
    acquire_lock(page);
  news_write:
    skip; \* domain: write the news section into the page
  news_unlock:
    release_lock(page);
  news_submit:
    send(from_news, "draft");
  news_wait:
    receive(to_news, msg);
    if (msg = "revise") {
      goto news_lock;
    };
}

fair process (sport_proc \in {Sport})
variables msg = "";
{
  sport_lock:
    acquire_lock(page);
  sport_write:
    skip; \* domain: write the sport section into the page
  sport_unlock:
    release_lock(page);
  sport_submit:
    send(from_sport, "draft");
  sport_wait:
    receive(to_sport, msg);
    if (msg = "revise") {
      goto sport_lock;
    };
}

fair process (editor_proc \in {Editor})
variables msg = "", accepted = 0;
{
  next_draft:
    while (accepted < 2) {
      either {
        receive(from_news, msg);
        review_news:
          either {
            send(to_news, "accept");
            accepted := accepted + 1;
          } or {
            send(to_news, "revise");
          };
      } or {
        receive(from_sport, msg);
        review_sport:
          either {
            send(to_sport, "accept");
            accepted := accepted + 1;
          } or {
            send(to_sport, "revise");
          };
      };
    };
}

} *)

AllDone == \A p \in {News, Sport, Editor}: pc[p] = "Done"

TypeInvariant ==
  /\ \A p \in {News, Sport, Editor}: pc[p] \in STRING
  /\ page \in {News, Sport, Editor, "FREE"}
  /\ from_news \in Seq(STRING)
  /\ from_sport \in Seq(STRING)
  /\ to_news \in Seq(STRING)
  /\ to_sport \in Seq(STRING)

NoOrphanLocks == AllDone =>
  /\ page = "FREE"

ChannelsDrained == AllDone =>
  /\ Len(from_news) = 0
  /\ Len(from_sport) = 0
  /\ Len(to_news) = 0
  /\ Len(to_sport) = 0

ChannelBound ==
  /\ Len(from_news) <= 3
  /\ Len(from_sport) <= 3
  /\ Len(to_news) <= 3
  /\ Len(to_sport) <= 3

====

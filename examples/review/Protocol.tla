---- MODULE Protocol ----
\* A writer and an editor share a page and its index, and take the two locks in opposite orders.
EXTENDS Integers, Sequences, TLC

CONSTANTS Writer, Editor

(* --algorithm Protocol {
variables
  drafts = <<>>;
  reviews = <<>>;
  page = "FREE";
  index = "FREE";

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

fair process (writer_proc \in {Writer})
variables msg = "";
{
  w_page:
    acquire_lock(page);
  w_index:
    acquire_lock(index);
  w_write:
    skip; \* domain: write the page and add it to the index
  w_submit:
    release_lock(index);
    release_lock(page);
    send(drafts, "draft");
  w_wait:
    receive(reviews, msg);
  w_decide:
    if (msg = "revise") {
      goto w_page;
    };
}

fair process (editor_proc \in {Editor})
variables msg = "";
{
  e_index:
    acquire_lock(index);
  e_page:
    acquire_lock(page);
  e_tidy:
    skip; \* domain: mend the index's links to the page
  e_release:
    release_lock(page);
    release_lock(index);
  e_read:
    receive(drafts, msg);
  e_review:
    either {
      send(reviews, "accept");
    } or {
      send(reviews, "revise");
      goto e_read;
    };
}

} *)

AllDone == \A p \in {Writer, Editor}: pc[p] = "Done"

NoOrphanLocks ==
  AllDone => (page = "FREE" /\ index = "FREE")

ChannelsDrained ==
  AllDone => (Len(drafts) = 0 /\ Len(reviews) = 0)

ChannelBound ==
  Len(drafts) <= 3 /\ Len(reviews) <= 3

====

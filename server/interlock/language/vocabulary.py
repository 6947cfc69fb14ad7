"""What the standard macros, PlusCal's keywords and the common operators mean, for those new to them."""

from dataclasses import dataclass

from interlock.protocol.acts import Act
from interlock.protocol.bookkeeping import GONE, MESSAGE, OK, TIMEOUT
from interlock.protocol.standard import Op
from interlock.topology import Effect


@dataclass(frozen=True, slots=True)
class Word:
    meaning: str
    parameters: tuple[str, ...] = ()
    snippet: str = ""
    """In the syntax of LSP."""


_ACTS = {
    Act.READ: "Copies the store's value into the variable. The agent goes by that read until it reads the "
    "store again, commits to it, or calls `forget()`.",
    Act.COMMIT: "Writes a value, which counts as generated from all that the agent has read. If another "
    "agent has changed any of that meanwhile, this is `stale-generation`.",
    Act.VALIDATE: "Sets `ok` to `FALSE` if another agent has changed anything that this one has read. Keep "
    "it in the same step as the commit or call that it guards.",
    Act.FORGET: "Drops all that the agent has read, as when it takes up a new task.",
    Act.CONFIRM: "Makes this agent's open write to a retractable store final.",
    Act.RETRACT: "Withdraws this agent's open write, and the store falls back to the latest write that "
    "stands. An effect that rests on it is `causal-cascade`.",
    Act.AWAIT_FINAL: "Waits until every write that the agent goes by, even at second hand, is final (`ok` is "
    "`TRUE`), or until one is retracted (`FALSE`).",
    Act.CHOOSE_TOOL: "The agent plans with the tool as it is now. If another agent changes or removes it "
    "before the call, that is `phantom-tool`.",
    Act.PIN_TOOL: "Chooses the tool, and keeps that version, even if removed, until the next `choose_tool`.",
    Act.CHECK_TOOL: "Sets `ok` to `FALSE` if the tool is gone, or is not the one that the agent chose. Keep "
    "it in the same step as the call that it guards.",
    Act.CALL_TOOL: 'Calls the tool and waits. The key names the effect, such as `"order-7"`. The result is '
    '`"ok"`, `"timeout"` or `"gone"`.',
    Act.ISSUE: "Starts the tool's effect and goes on, like `asyncio.create_task`. If a later effect of this "
    "agent completes first, that is `effect-reordering`.",
    Act.AWAIT_EFFECTS: "Waits until every effect that this agent issued has completed.",
    Act.CHANGE_TOOL: "Gives the tool a new signature, and lists it again if it was removed.",
    Act.REMOVE_TOOL: "Takes the tool off the list. Agents that have pinned it can still call it.",
    Act.RECEIVE_OR_TIMEOUT: "Receives as `receive` does, or sets `ok` to `FALSE` if the channel is empty. "
    "The message may still come later.",
    Act.TRY_LOCK: "Takes the lock, or sets `ok` to `FALSE` if it is held. It never waits.",
}

MACROS: dict[Op | Act, Word] = {
    Op.SEND: Word("Puts a message at the end of a channel. It never waits.", ("channel", "message")),
    Op.RECEIVE: Word(
        "Waits until the channel holds a message, then moves the oldest one into the variable.",
        ("channel", "variable"),
    ),
    Op.ACQUIRE_LOCK: Word("Waits until the lock is free, then holds it.", ("lock",)),
    Op.RELEASE_LOCK: Word("Frees a lock, which this agent must hold.", ("lock",)),
    Op.ACQUIRE_COUNTER: Word("Waits until the counter has a free unit, then takes it.", ("counter",)),
    Op.RELEASE_COUNTER: Word("Gives one unit back to a counter. Any agent may do so.", ("counter",)),
} | {act: Word(meaning, act.parameters) for act, meaning in _ACTS.items()}

FIELDS = {
    "value": Word("The store's value now. Unlike `read`, this is a glance, which cannot go stale."),
    "ran": Word("The set of keys whose effect has taken place."),
    "ran_twice": Word("The set of keys whose effect has taken place more than once."),
    "listed": Word("`FALSE` while the tool is removed."),
    MESSAGE: Word("The message itself. With a retractable store, an entry also holds what it rests on."),
}

RESULTS = {
    OK: "The call succeeded.",
    TIMEOUT: "No answer came. The effect may or may not have taken place, and both are checked.",
    GONE: "The tool has been removed, so nothing took place.",
}

EFFECTS = {
    Effect.NONE: "It only looks something up.",
    Effect.REPEATABLE: "Every call has an effect, and a repeat is harmless.",
    Effect.AT_MOST_ONCE: "At most once: a second effect with the same key is `duplicate-effect`.",
    Effect.IDEMPOTENT: "Idempotent: a second call with the same key does nothing.",
}

STATEMENTS = {
    "if": Word("Runs the block if the condition holds.", snippet="if ($1) {\n\t$0\n};"),
    "either": Word(
        "A free choice, such as a model's decision. Every branch that can run is checked.",
        snippet="either {\n\t$1\n} or {\n\t$0\n};",
    ),
    "while": Word(
        "Repeats the block while the condition holds. It needs a label, since each round is a step.",
        snippet="while ($1) {\n\t$0\n};",
    ),
    "with": Word(
        "Picks any member of a set, within one step. Every member is checked.",
        snippet="with (${1:choice} \\\\in {$2}) {\n\t$0\n};",
    ),
    "await": Word("The step cannot run until the condition holds.", snippet="await $1;"),
    "assert": Word(
        "Reports a violation if some run gets here and the condition fails.", snippet="assert $1;"
    ),
    "goto": Word(
        "Ends the step, and goes on at a label of this process. `Done` finishes.", snippet="goto $1;"
    ),
    "skip": Word("Does nothing. It stands for work that touches nothing shared.", snippet="skip;"),
}

AFTER_BLOCK = {
    "else": Word("Runs the block if the condition of the `if` fails.", snippet="else {\n\t$0\n}"),
    "or": Word("One more branch of the `either`.", snippet="or {\n\t$0\n}"),
}

VALUES = {
    "self": Word("The id of the agent that runs this process."),
    "pc": Word('Where each agent is: `pc[Writer]` is the label of its next step, or `"Done"`.'),
    "TRUE": Word("The true value."),
    "FALSE": Word("The false value."),
    "Len": Word("How many items a sequence or channel holds.", ("sequence",)),
    "Head": Word("The first item of a sequence: a channel's oldest message.", ("sequence",)),
    "Tail": Word("A sequence without its first item.", ("sequence",)),
    "Append": Word("A sequence with one more item at its end.", ("sequence", "item")),
    "Cardinality": Word("How many members a set has. It needs FiniteSets in EXTENDS.", ("set",)),
}

SETTINGS = {
    "CONSTANTS": Word("Gives each constant of the protocol its value."),
    "SPECIFICATION": Word("Names what stock TLC runs, which is `Spec`."),
    "INVARIANT": Word("Names a definition that must hold in every state of every run."),
    "CONSTRAINT": Word("Names a definition that bounds the search: no run is followed past where it fails."),
}

WORDS = STATEMENTS | AFTER_BLOCK | VALUES

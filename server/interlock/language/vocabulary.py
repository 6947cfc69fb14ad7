"""What the standard macros, PlusCal's keywords and the common operators mean, for those new to them."""

from dataclasses import dataclass

from interlock.protocol.standard import Op


@dataclass(frozen=True, slots=True)
class Word:
    meaning: str
    parameters: tuple[str, ...] = ()
    snippet: str = ""
    """In the syntax of LSP."""


MACROS = {
    Op.SEND: Word("Puts a message at the end of a channel. It never waits.", ("channel", "message")),
    Op.RECEIVE: Word(
        "Waits until the channel holds a message, then moves the oldest one into the variable.",
        ("channel", "variable"),
    ),
    Op.ACQUIRE_LOCK: Word("Waits until the lock is free, then holds it.", ("lock",)),
    Op.RELEASE_LOCK: Word("Frees a lock, which this agent must hold.", ("lock",)),
    Op.ACQUIRE_COUNTER: Word("Waits until the counter has a free unit, then takes it.", ("counter",)),
    Op.RELEASE_COUNTER: Word("Gives one unit back to a counter. Any agent may do so.", ("counter",)),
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

WORDS: dict[str, Word] = {
    **{op.value: word for op, word in MACROS.items()},
    **STATEMENTS,
    **AFTER_BLOCK,
    **VALUES,
}

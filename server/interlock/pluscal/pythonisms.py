"""Python that no one-word correction turns into PlusCal, and what to write in its place."""

import re

from interlock.core import Code, Finding
from interlock.pluscal.grammar import ParserInput

_REACH = 200
_BRACES = "if (x = 1) { ... } else if (x = 2) { ... } else { ... };"
_CHOICE = "either { ... } or { ... };"
_VARIABLES = 'variables msg = "", tries = 0;'
_MACROS = 'send(channel, "label"); receive(channel, msg); acquire_lock(name); release_lock(name);'

# The first that covers the place of the error counts. Its group is what is underlined.
_FORMS = [
    (re.compile(pattern), message, advice)
    for pattern, message, advice in [
        (
            r"\b((?:async +)?def|class) +\w+",
            "there are no functions or classes",
            "an agent is a process, which `interlock scaffold` writes; for steps that repeat, write"
            " macro name(x) { ... } above the processes",
        ),
        (
            r"(?:^|[;{]) *(assert|await|call|goto|print|process|return|skip|when) *:(?!=)",
            "this is a word of PlusCal's own, so it cannot be a label",
            "choose another name",
        ),
        (r"\b(import) +\w+", "there is no import", "delete this: a protocol calls no Python"),
        (
            r"\b(for)\b *[(\w][^{;]*\{?",
            "there is no for loop",
            "count with a variable: again: while (i < 3) { i := i + 1; ... };",
        ),
        (r"\b(break)\b\s*\S", "there is no break", "put a label after the loop, and goto that label"),
        (r"\b(continue)\b\s*\S", "there is no continue", "goto the label of the while"),
        (
            r"\b(return) +[^\s;}]",
            "a process returns no value",
            "send the result on a channel; goto Done; ends the process",
        ),
        (
            r"\b(try|except|finally|raise)\b *[\w:{]",
            "there are no exceptions",
            f"work that may fail is a choice, and both ways are checked: {_CHOICE}",
        ),
        (r"\b(match) +\w+ *:", "there is no match", f"write {_BRACES}"),
        (
            r"\b((?:async +)?with) *\(?\w+\)? *[:{]",
            "with does not hold a lock",
            "write acquire_lock(name); and, in a later step, release_lock(name);",
        ),
        (
            r":?= *[^;:{}\n]*[\w\")] +(if) [^;{}]* else\b",
            "a value cannot have an if after it",
            "write IF condition THEN value ELSE other",
        ),
        (
            r"\b(while)\b(?: *[^\s(][^{;]*| *\([^{;]*\) *:)",
            "a while has its condition in parentheses, and its body in braces",
            "write again: while (tries < 3) { ... };",
        ),
        (
            r"\b(if|elif)\b(?: *[^\s(][^{;]*| *\([^{;]*\) *(?::|then\s+\w))",
            "an if has its condition in parentheses, and its body in braces",
            f"write {_BRACES}",
        ),
        (r"\b(else) *:", "an else has its body in braces, and no colon", f"write {_BRACES}"),
        (
            r"\b(either)\b(?: *:| *\{[^{}]*\} *(?:;|else\b))",
            "an either has two or more branches in braces, joined by or",
            f"write {_CHOICE}",
        ),
        (r"\w +(is(?: +not)?) +\w", "there is no 'is'", 'compare with = or #; for "nothing yet", use ""'),
        (r"(\\?\bin) *[\[(][^\])]*,", "a set of values goes in braces", 'write msg \\in {"a", "b"}'),
        (
            r"\b(random\.\w+)\(",
            "nothing is random: every possibility is checked",
            f"write with (x \\in 1..3) {{ ... }}; or {_CHOICE}",
        ),
        (r"\w(\.append)\(", "there are no methods", "write items := Append(items, x);"),
        (r"\w(\.\w+)\(", "there are no methods", f"channels and locks go to macros: {_MACROS}"),
        (r"\w(\[[-\w ]*:[-\w ]*\])", "there are no slices", "write Tail(items), or SubSeq(items, 2, 3)"),
        (
            r"[=,(] *(\[)(?:[^\[\]|:]|\[\w+\])+\]",
            "a list is not written in square brackets",
            "write <<1, 2>>; its first entry is items[1]",
        ),
        (r'(\{) *" *" *: *\S', "a dict is written as a record", 'write [label |-> "draft", round |-> 1]'),
        (r"\b((?:set|list|dict)\(\))", "this is Python", "an empty set is {}, and an empty list is <<>>"),
        (r'\b(f)" *"', "there are no f-strings", 'to send data, use a record: [label |-> "draft", n |-> n]'),
        (r'("""|/\*)', "this is no comment here", "a comment begins with \\*, or stands between (* and *)"),
        (r"\w(\+\+|--) *;", "there is no ++ or --", "write n := n + 1;"),
        (r"(?:^|[;:{]) *(\w+ *, *\w+) *:=", "an assignment has one variable", "write a := 1; b := 2;"),
        (r'\bassert\b[^;]*(, *" *") *;', "an assert takes no message", "remove it, or make it a \\* comment"),
        (
            r"\w(: *(?:int|str|bool|list|dict|set)\b)[^=]*=",
            "a variable has no type",
            f"give it only its first value: {_VARIABLES}",
        ),
    ]
]


def python_form(text: ParserInput, code: str, position: int, token: int) -> Finding | None:
    """`position` is the end of what fits the grammar, and `token` the start of what does not."""
    start = max(code.rfind("\n", 0, position) + 1, position - _REACH)
    end = min((code + "\n").index("\n", token), token + _REACH)
    for pattern, message, advice in _FORMS:
        for found in pattern.finditer(code[start:end]):
            if start + found.start() <= token < start + found.end():
                span = text.span(start + found.start(1), start + found.end(1))
                return Finding(Code.SYNTAX, message, span, advice)
    return None

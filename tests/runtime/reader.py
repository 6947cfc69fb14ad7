"""An agent that knows nothing but the text of its prompt, and does just what that says.

`python -m tests.runtime.reader WORKSPACE...` runs such agents under the monitor, and shows what it rejects.
A number in place of a workspace stands for that many random protocols.
"""

import ast
import asyncio
import json
import random
import re
import sys
from collections import Counter
from functools import partial
from itertools import combinations
from pathlib import Path

from interlock.protocol import analyse, read_workspace
from interlock.runtime.api.monitor import monitor_of
from interlock.runtime.monitor import Referee, Session
from interlock.runtime.prompts import compile_prompts
from tests.explorer.generate import generate
from tests.explorer.oracles import explored
from tests.explorer.sharing import generate_sharing

MOST_LINES = 3000

_DEFINITION = r"^- `([A-Z]\w*)`(\(.*?\))? is (.*)\.$"
_PYTHON = [
    (r"the reply's `(\w+)`", r"reply.get('\1')"),
    (r"the label of `(\w+)`", r"label_of(`\1`)"),
    (r"the message(, if one came)?", "message_in(reply)"),
    (r"whether the status", "reply['status']"),
    (r"whether ", ""),
    (r"the value in the store `(\w+)`", r"`\1`['value']"),
    (r"`(\w+)` has taken effect for the key (\S+)", r"\2 in `\1`['ran']"),
    (r"`(\w+)` has not taken effect for the key (\S+)", r"\2 not in `\1`['ran']"),
    (r"the whole numbers from (\S+) to ([^\s,]+)", r"range(\1, \2 + 1)"),
    (r"the tool `(\w+)` is listed", r"`\1`['listed']"),
    (r"the first item of (`\w+`)", r"\1[0]"),
    (r"(`\w+`) without its first item", r"\1[1:]"),
    (r"(`\w+`) with (\S+) added at the end", r"[*\1, \2]"),
    (r"the subsets of (\{.*?\})", r"subsets(\1)"),
    (r"\{the empty set\}", "{frozenset()}"),
    (r"the lock `(\w+)` is (not )?free", r"`\1` is \2'FREE'"),
    (r"the lock `(\w+)` is (not )?held by", r"`\1` is \2"),
    ("the number of free units of ", ""),
    (r"the number of messages in (`\w+`)", r"len(\1)"),
    (", otherwise ", " else "),
    (r"the size of (`\w+`)", r"len(\1)"),
    (r"(`\w+`) is not empty", r"len(\1) > 0"),
    (r"(`\w+`) is empty", r"len(\1) == 0"),
    ("the empty set", "set()"),
    (" together with ", " | "),
    (" without ", " - "),
    (" modulo ", " % "),
    (" is less than ", " < "),
    (" is more than ", " > "),
    (" is at least ", " >= "),
    (" is at most ", " <= "),
    (" is not in ", " not in "),
    (" is in ", " in "),
    (" is not ", " != "),
    (" is ", " == "),
    (r"`(\w+)`", r"name('\1')"),
]


class Jump(Exception):  # noqa: N818
    """To a step's number, or with None out of the run."""


class ClosedWay(Exception):  # noqa: N818
    """The option that was chosen cannot be taken now."""


def steps_of(prompt):
    """Each step's lines by its number. A line is its text and the lines below it."""
    steps = {}
    for number, body in re.findall(r"^### Step (\d+): .*\n\n((?: *- .*\n)+)", prompt, re.MULTILINE):
        open_lists = [steps.setdefault(int(number), [])]
        for indent, text in re.findall(r"( *)- (.*)", body):
            del open_lists[len(indent) // 2 + 1 :]
            open_lists[-1].append((text, below := []))
            open_lists.append(below)
    return steps


class Reader:
    """`call` is as `Agent.call`."""

    def __init__(self, prompt, call, rng):
        self.call, self.rng = call, rng
        self.steps, self.names, self.reply = steps_of(prompt), {}, {}
        self.work, self.rejected, self.lines = [], [], 0
        self.own = set()
        self.definitions = {
            name: (re.findall(r"\w+", parameters), words)
            for name, parameters, words in re.findall(_DEFINITION, prompt, re.MULTILINE)
        }
        for name, start in re.findall(
            r"^- `(\w+)` is yours to keep .* starts as (.*)\.$", prompt, re.MULTILINE
        ):
            self.names[name] = self.value(start)
            self.own.add(name)

    async def live(self):
        number = 1
        while number:
            try:
                await self.follow(self.steps[number])
                number += 1
            except Jump as jump:
                [number] = jump.args

    def name(self, name):
        if name not in self.definitions:
            return self.names[name]
        parameters, words = self.definitions[name]

        def applied(*arguments):
            self.names |= dict(zip(parameters, arguments, strict=True))
            return self.value(words)

        return applied if parameters else applied()

    def value(self, words):
        for pattern, python in _PYTHON:
            words = re.sub(pattern, python, words)
        known = {"true": True, "false": False, "name": self.name, "subsets": _subsets, "reply": self.reply}
        return eval(words, {**known, "label_of": _label_of, "message_in": _message_in})

    async def follow(self, lines):
        taken = False
        for text, below in lines:
            self.lines += 1
            assert self.lines < MOST_LINES, "the steps go round and round"
            pattern = r"(If|Otherwise, if|Otherwise) ?(.*?)(?: \(the loop goes on\))?(?::|, g(o .*))"
            if arm := re.fullmatch(pattern, text):
                taken = taken and arm[1] != "If"
                if not taken and (not arm[2] or self.value(arm[2])):
                    taken = True
                    await self.follow([(f"G{arm[3]}", [])] if arm[3] else below)
            elif text.startswith("Choose one option"):
                await self.choose(below)
            elif text.startswith("**Work:** "):
                self.work.append(text.removeprefix("**Work:** "))
            else:
                await self.do(text)

    async def choose(self, options):
        for _ in range(100):
            text, lines = self.rng.choice(options)
            guard = re.search(r", only if (.*):", text)
            try:
                if not guard or self.may_hold(guard[1]):
                    return await self.follow(lines)
            except ClosedWay:
                await asyncio.sleep(0)
        raise AssertionError("no option can be taken")

    def may_hold(self, words):
        try:
            return self.value(words)
        except (KeyError, SyntaxError):  # It is about something that only the monitor knows.
            return True

    async def do(self, text):
        if jump := re.fullmatch(r"Go (?:back )?to step (\d+)\.", text):
            raise Jump(int(jump[1]))
        if (guard := re.fullmatch(r"This way is open only if (.*)\.", text)) and not self.value(guard[1]):
            raise ClosedWay
        blanks = {"CONTENT": "some content"}
        if pick := re.match(r"Choose `(\w+)` from (.*), as your work", text):
            self.names[pick[1]] = self.rng.choice(sorted(self.value(pick[2]), key=_as_string))
            blanks["VALUE"] = _as_string(self.names[pick[1]])
        if label := re.search(r"where LABEL is (.*?)\.( |$)", text):
            blanks["LABEL"] = self.value(label[1])
        more = {}
        if (maybe := re.search(r" If that is (.*), first call .*", text)) and f'"{blanks["LABEL"]}"' in maybe[
            1
        ]:
            more["ref"] = (await self.call("post_content", {"content": "some content"}))["ref"]
        text, _, fetch = text.partition(" If that is")[0].partition(" If the reply has a `ref`")
        for written in re.findall(r"`(\w+\(.*?\))`", text):
            call = ast.parse(written, mode="eval").body
            scope = {**blanks, "REF": self.reply.get("ref")}
            arguments = {each.arg: eval(ast.unparse(each.value), scope) for each in call.keywords}
            for target, guard in re.findall(r'Leave out "(.*?)" unless (.*?)\.(?: |$)', text):
                [targets] = arguments.values()
                targets[:] = [each for each in targets if each != target or self.value(guard)]
            await self.make(call.func.id, arguments | more, again="only once" not in text)
        for change in re.findall(r"(?:^|\. )(?:Set|Let) (`.*?)(?:, all at once)?(?=\.(?: |$))", text):
            pairs = re.findall(r"`(\w+)` (?:to|be) (.*?)(?=(?:,| and) `\w+` to |$)", change)
            if "if one came" not in change or self.reply["status"] == "received":
                self.names |= {name: self.value(words) for name, words in pairs}
        if fetch and (ref := self.reply.get("ref")):
            assert (await self.call("get_content", {"ref": ref}))["content"] == "some content"

    async def make(self, name, arguments, again):
        await asyncio.sleep(0)
        while self.rng.random() < 0.5:
            await asyncio.sleep(0)
        self.reply = await self.call(name, arguments)
        while self.reply["status"] == "timeout" and again and name != "call_tool":
            self.reply = await self.call(name, arguments)
        told = self.reply.get("variables", {})
        self.names |= {name: value for name, value in told.items() if name not in self.own}
        if self.reply["status"] == "done" or self.reply.get("error") in ("stopped", "deadlock"):
            raise Jump(None)
        if self.reply["status"] == "error":
            self.rejected.append((name, arguments, self.reply))
            raise ClosedWay(self.rejected[-1])


def _subsets(items):
    return {frozenset(each) for size in range(len(items) + 1) for each in combinations(items, size)}


def _as_string(value):
    return value if isinstance(value, str) else json.dumps(value, default=sorted)


def _label_of(message):
    return message["label"] if isinstance(message, dict) else message


def _message_in(reply):
    return {**reply["fields"], "label": reply["label"]} if "fields" in reply else reply.get("label")


async def run_readers(protocol, seed):
    """The outcome of a run in `order` mode, and each agent's reader."""
    prompts, rng, readers = compile_prompts(protocol), random.Random(seed), {}

    async def live(prompt, agent):
        readers[agent.id] = Reader(prompt, agent.call, rng)
        await readers[agent.id].live()

    async with monitor_of(Session(Referee(protocol), timeout=0.01)) as monitor:
        return await monitor.run({agent: partial(live, prompt) for agent, prompt in prompts.items()}), readers


def tally(protocol, seeds):
    """How the runs end, why agents do not finish, and the errors that they get."""
    counts = Counter()
    for seed in range(seeds):
        outcome, readers = asyncio.run(run_readers(protocol, seed))
        errors = (reply["error"] for each in readers.values() for *_, reply in each.rejected)
        counts.update([outcome.ending, *outcome.unfinished.values(), *errors])
    return counts


def generated(seed):
    """A random protocol, or None unless it is verified with no bound and no `split-step`."""
    files = (generate_sharing if seed % 3 == 2 else generate)(random.Random(seed))
    result = explored(files)
    is_fit = result.verdict == "verified" and not {"split-step", "channel-bound"} & {
        each.code for each in result.findings
    }
    return analyse(files).protocol if is_fit else None


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        if argument.isdigit():
            found = ((seed, generated(seed)) for seed in range(int(argument)))
        else:
            found = [(argument, analyse(read_workspace(Path(argument))).protocol)]
        for name, protocol in found:
            if protocol:
                print(name, dict(tally(protocol, 5 if argument.isdigit() else 20)), flush=True)

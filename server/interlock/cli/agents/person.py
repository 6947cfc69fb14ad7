"""The person at the terminal, as an approver."""

import asyncio
import json
import time
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial

from rich.cells import chop_cells
from rich.text import Text

from interlock.cli.console import keyboard
from interlock.cli.console.terminal import Terminal
from interlock.runtime.claude.verifier import Verifier
from interlock.runtime.monitor import Approvers, Question
from interlock.runtime.monitor.live.approvals import NoAnswerError
from interlock.topology.policies import Approver

_MARGIN = "  | "
_PAUSE_SECONDS = 2
"""After a question is withdrawn, so that a late answer to it is not taken for one to the next."""


class Person:
    """One who `can_answer` is asked one question at a time."""

    def __init__(self, *, can_answer: bool = True) -> None:
        self._terminal, self._can_answer = Terminal(stderr=True), can_answer
        self._turn = asyncio.Lock()
        self._held_back: list[Callable[[], None]] | None = None
        self._quiet_until = 0.0

    def approvers(self, verifier: Verifier | None = None) -> Approvers:
        return {Approver.PERSON: self.ask, **({Approver.VERIFIER: verifier.verify} if verifier else {})}

    def tell(self, terminal: Terminal, text: str) -> None:
        """A line waits while a question is open, which it would push off the screen."""
        if self._held_back is None:
            terminal.say(text)
        else:
            self._held_back.append(partial(terminal.say, text))

    async def ask(self, question: Question) -> bool:
        async with self._turn:
            if not (self._can_answer and keyboard.is_attended()):
                raise NoAnswerError("there is no terminal to ask at")
            await asyncio.sleep(max(self._quiet_until - time.monotonic(), 0))
            self._held_back = []
            try:
                answer = await self._answer(question)
            finally:
                held_back, self._held_back = self._held_back, None
                for say in held_back:
                    say()
        return answer.strip().casefold() in ("y", "yes")

    async def _answer(self, question: Question) -> str:
        terminal = self._terminal
        keyboard.drop_typed()
        terminal.show(self._lines(question))
        terminal.print(terminal.styled(f"Let {question.agent} call {question.tool}? [y/N] ", "bold"), end="")
        try:
            answer = await keyboard.next_line()
        except asyncio.CancelledError:
            self._quiet_until = time.monotonic() + _PAUSE_SECONDS
            terminal.say("withdrawn, which counts as no")
            raise
        if answer is None:
            terminal.say("no")
            raise NoAnswerError("the input has ended")
        return answer

    def _lines(self, question: Question) -> Iterator[Text]:
        """All that an agent wrote stands behind the margin, whole, so none of it can pass for our words."""
        styled, printable = self._terminal.styled, self._terminal.printable
        yield Text()
        yield styled(
            f"The rule {question.rule} needs your approval. {question.reason}".strip(), "bold yellow"
        )
        if question.tainted:
            yield styled(f"{question.agent} has read untrusted input.", "yellow")
        for name, value in question.arguments.items():
            line = printable(_visible(json.dumps({name: value}, ensure_ascii=False)[1:-1]))
            yield from (
                styled(_MARGIN + part) for part in chop_cells(line, self._terminal.width - len(_MARGIN) - 1)
            )


def _visible(text: str) -> str:
    """A character of no width could hide what the tool will get."""
    return "".join(ascii(each)[1:-1] if unicodedata.category(each) == "Cf" else each for each in text)

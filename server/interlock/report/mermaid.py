"""A trace as a Mermaid sequence diagram."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from interlock.core import FaultKind, Trace, counted
from interlock.report.caption import Caption
from interlock.report.html import SIGNATURE
from interlock.report.pairing import Message, holds, messages
from interlock.report.prose import fault_tag
from interlock.report.records import Records, Way
from interlock.report.reliance import reliances

MOST_STEPS = 200
LONGEST = 50_000
"""Mermaid refuses a longer text."""

_FAULT_BAND = "rect rgba(226, 179, 64, 0.3)"
_OUTDATED_BAND = "rect rgba(248, 81, 73, 0.2)"
_FATES = {FaultKind.DROP: "dropped", FaultKind.DUPLICATE: "copy", FaultKind.OVERTAKE: "overtakes"}
_TO_AGENT = {Way.LOOK: "-->>", Way.SILENCE: "--x"}


def as_mermaid(trace: Trace, caption: Caption) -> str:
    shown = MOST_STEPS
    while len((text := _diagram(trace, caption, shown)).encode(errors="replace")) > LONGEST and shown > 1:
        shown = shown * 3 // 4
    return text


def _diagram(trace: Trace, caption: Caption, shown: int) -> str:
    lanes = {agent: f"a{index}" for index, agent in enumerate(trace.agents)}
    records = Records(trace)
    touched = {access.target for access in records.accesses}
    others = {name: f"r{index}" for index, name in enumerate(each for each in trace.kinds if each in touched)}
    last = [*lanes.values(), *others.values()][-1]
    everyone = "a0" if last == "a0" else f"a0,{last}"
    skipped = max(len(trace.steps) - shown, 0)
    lines = [f"%% {SIGNATURE}", *(f"participant {lane} as {_text(agent)}" for agent, lane in lanes.items())]
    lines += (f"participant {lane} as {_text(name)} ({trace.kinds[name]})" for name, lane in others.items())
    if earlier := trace.skipped + skipped:
        lines.append(f"Note over {everyone}: after {counted(earlier, 'earlier step')}")
    lines += _steps(trace, lanes, _uses(trace, records, lanes, others), skipped)
    for wait in trace.waits:
        lane, text = lanes[wait.agent], _text(wait.text)
        awaited = [lanes[other] for other in wait.on if other in lanes]
        arrow = "->>" if wait.agent in trace.cycle else "-->>"
        lines.append(
            f"{lane}{arrow}{awaited[0]}: {text}" if len(awaited) == 1 else f"Note over {lane}: {text}"
        )
    lines.append(f"Note over {everyone}: {_text(f'{caption.label}: {caption.message}')}")
    return "sequenceDiagram\n" + "".join(f"  {line}\n" for line in lines)


def _uses(
    trace: Trace, records: Records, lanes: Mapping[str, str], others: Mapping[str, str]
) -> dict[int, list[str]]:
    """For each step: its arrows to and from stores and tools, and what it puts out of date."""
    lines: dict[int, list[str]] = defaultdict(list)
    for access in records.accesses:
        agent, other = lanes[trace.steps[access.step - 1].agent], others[access.target]
        back = _TO_AGENT.get(access.way)
        arrow = f"{other}{back}{agent}" if back else f"{agent}->>{other}"
        line = f"{arrow}: {_text(access.text)}"
        lines[access.step] += (_OUTDATED_BAND, line, "end") if access.way is Way.REPEAT else (line,)
    for each in (each for each in reliances(trace) if each.claim.is_outdated):
        lane = (others if each.claim.is_tool else lanes)[each.claim.holder]
        lines[each.start] += _OUTDATED_BAND, f"Note over {lane}: {_text(each.claim.text)}", "end"
    return lines


def _steps(
    trace: Trace, lanes: Mapping[str, str], uses: Mapping[int, list[str]], skipped: int
) -> Iterator[str]:
    arrows, bars = defaultdict(list), defaultdict(list)
    for message in messages(trace):
        arrows[message.start].append(_arrow(message, lanes))
    for hold in holds(trace):
        if hold.end is None or hold.end > skipped:
            bars[max(hold.start, skipped)].append(f"activate {lanes[hold.agent]}")
            bars[hold.end or -1].append(f"deactivate {lanes[hold.agent]}")
    yield from bars[skipped]
    for number, step in enumerate(trace.steps[skipped:], skipped + 1):
        if trace.loop and number == max(trace.loop, skipped + 1):
            yield f"loop for ever, from step {trace.loop}"
        tag = " (goes wrong here)" if number == trace.fatal else ""
        text = f"{step.text} ({fault_tag(step.fault)})" if step.fault else step.text
        text = f"({step.mark}) {text}" if step.mark else text
        note = f"Note over {lanes[step.agent]}: {trace.skipped + number}. {_text(text)}{tag}"
        yield from (_FAULT_BAND, note, "end") if step.fault or step.mark else (note,)
        yield from uses.get(number, []) + arrows[number] + bars[number]
    if trace.loop:
        yield "end"


def _arrow(message: Message, lanes: Mapping[str, str]) -> str:
    is_read = message.end and message.fault is not FaultKind.DROP
    remarks = [_FATES[message.fault]] if message.fault else []
    remarks += [] if message.end else ["unread"]
    head = f"{lanes[message.sender]}{'-)' if is_read else '--x'}{lanes[message.receiver]}"
    return f"{head}: {_text(message.text)}" + (f" ({', '.join(remarks)})" if remarks else "")


def _text(text: str) -> str:
    """Whatever Mermaid might read as syntax or markup becomes a character code."""
    plain = " ".join(text.split())
    return "".join(c if c.isalnum() or c in " _.,'\"()-" else f"#{ord(c)};" for c in plain)

"""Sound protocols of any size. Each function builds one with `n` agents."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from interlock.core import Source
from interlock.protocol import CONFIG_FILE, SPEC_FILE, TOPOLOGY_FILE
from interlock.protocol.scaffold import templates
from interlock.topology import read_topology

SIZES = 7, 14, 35, 70


@dataclass
class Team:
    """Declares each channel as it is used, and labels each step."""

    resources: list[dict[str, object]] = field(default_factory=list)
    labels: dict[tuple[str, str], set[str]] = field(default_factory=dict)
    bodies: dict[str, list[str]] = field(default_factory=dict)
    variables: str = ""
    """Those that each process has beside `msg`."""

    def step(self, agent: str, statement: str) -> str:
        """Gives the step's label."""
        steps = self.bodies.setdefault(agent, [])
        label = f"{agent}_{len(steps)}"
        steps.append(f"  {label}:\n    {statement};\n")
        return label

    def send(self, sender: str, receiver: str, label: str = "work") -> str:
        self.labels.setdefault((sender, receiver), set()).add(label)
        return f'send({sender}_to_{receiver}, "{label}")'

    def receive(self, sender: str, receiver: str) -> str:
        return f"receive({sender}_to_{receiver}, msg)"

    def hand_over(self, sender: str, receiver: str) -> None:
        self.step(sender, self.send(sender, receiver))
        self.step(receiver, self.receive(sender, receiver))

    def files(self) -> dict[str, str]:
        channels = [
            {"id": f"{sender}_to_{receiver}", "from": sender, "to": receiver, "labels": sorted(labels)}
            for (sender, receiver), labels in self.labels.items()
        ]
        agents = [{"id": agent} for agent in self.bodies]
        text = json.dumps({"agents": agents, "resources": self.resources, "channels": channels}, indent=2)
        topology, findings = read_topology(Source(TOPOLOGY_FILE, text))
        assert topology, findings
        spec = templates.module(topology, {agent: "".join(steps) for agent, steps in self.bodies.items()})
        if self.variables:
            spec = spec.replace('variables msg = ""', f'variables {self.variables}, msg = ""')
        return {TOPOLOGY_FILE: text, SPEC_FILE: spec, CONFIG_FILE: templates.config(topology)}

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.files().items():
            (folder / name).write_text(text, encoding="utf-8")


def pipeline(n: int) -> Team:
    """Three items pass down a line of stages."""
    team = Team()
    for _ in range(3):
        for sender, receiver in pairwise(_names("stage", n)):
            team.hand_over(sender, receiver)
    return team


def philosophers(n: int) -> Team:
    """Each takes the two locks beside it in a ring, the lower one first."""
    forks = _names("fork", n)
    team = Team([{"id": fork, "type": "Lock"} for fork in forks])
    for seat, agent in enumerate(_names("diner", n)):
        for verb in ("acquire", "release"):
            for place in sorted((seat, (seat + 1) % n)):
                team.step(agent, f"{verb}_lock({forks[place]})")
    return team


def fan_out(n: int) -> Team:
    """A lead hands a task to each worker, and collects the answers in a fixed order."""
    team, workers = Team(), _names("worker", n - 1)
    for worker in workers:
        team.hand_over("lead", worker)
    for worker in workers:
        team.hand_over(worker, "lead")
    return team


def gather(n: int) -> Team:
    """As `fan_out`, but the lead takes whichever answer is there. Those choices do not commute."""
    team, workers = Team(), _names("worker", n - 1)
    for worker in workers:
        team.hand_over("lead", worker)
        team.step(worker, team.send(worker, "lead"))
    for _ in workers:
        team.step("lead", _either(team.receive(worker, "lead") for worker in workers))
    return team


def reviews(n: int) -> Team:
    """An editor reads each writer's draft in turn, and may send it back any number of times."""
    team = Team()
    for writer in _names("writer", n - 1):
        draft = team.step(writer, team.send(writer, "editor", "draft"))
        team.step(writer, team.receive("editor", writer))
        team.step(writer, f'if (msg = "revise") {{ goto {draft}; }}')
        read = team.step("editor", team.receive(writer, "editor"))
        revise = f"{team.send('editor', writer, 'revise')}; goto {read}"
        team.step("editor", _either([revise, team.send("editor", writer, "accept")]))
    return team


def pool(n: int) -> Team:
    """Each agent takes one of three slots, and gives it back."""
    team = Team([{"id": "slots", "type": "Counter", "config": {"initial": 3}}])
    for agent in _names("caller", n):
        team.step(agent, "acquire_counter(slots)")
        team.step(agent, "release_counter(slots)")
    return team


FAMILIES = pipeline, philosophers, fan_out, reviews, pool, gather


def write(root: Path, sizes: Iterable[int]) -> None:
    for size in sizes:
        for family in FAMILIES:
            family(size).write(root / f"{family.__name__}-{size:02}")


def _names(role: str, count: int) -> list[str]:
    return [f"{role}{number}" for number in range(1, count + 1)]


def _either(branches: Iterable[str]) -> str:
    return "either " + "\n    or ".join(f"{{ {branch}; }}" for branch in branches)

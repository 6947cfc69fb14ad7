"""How often an interval holds the true share: `python -m tests.assurance.metrics.coverage [SAMPLES]`."""

import sys
from random import Random

from interlock.assurance.metrics.intervals import Count, share_of


def _steps(random, steps, rate):
    return Count(sum(random.random() < rate for _ in range(steps)), steps)


# The true share of each kind of system, and one run of it.
SYSTEMS = {
    "one chance a run": (0.3, lambda random: _steps(random, 1, 0.3)),
    "independent steps": (0.05, lambda random: _steps(random, random.randint(10, 50), 0.05)),
    "a rate for each run": (0.1, lambda random: _steps(random, 30, random.betavariate(0.3, 2.7))),
    "all steps or none": (0.2, lambda random: _steps(random, random.randint(1, 50), random.random() < 0.2)),
    "rare bursts": (
        0.95 * 0.01 + 0.05 * 0.9,
        lambda random: _steps(random, 30, 0.9 if random.random() < 0.05 else 0.01),
    ),
    "stops at its first failure": (0.05, lambda random: _until_failure(random, 30, 0.05)),
    "bad runs are 3 times as long": (
        (0.1 * 60 * 0.5 + 0.9 * 20 * 0.01) / (0.1 * 60 + 0.9 * 20),
        lambda random: _steps(random, 60, 0.5) if random.random() < 0.1 else _steps(random, 20, 0.01),
    ),
    "rare bad runs are 50 times as long": (
        (0.02 * 1000 * 0.5 + 0.98 * 20 * 0.01) / (0.02 * 1000 + 0.98 * 20),
        lambda random: _steps(random, 1000, 0.5) if random.random() < 0.02 else _steps(random, 20, 0.01),
    ),
}


def _until_failure(random, steps, rate):
    return next((Count(1, step) for step in range(1, steps + 1) if random.random() < rate), Count(0, steps))


def coverage(system, runs, samples, estimate=share_of):
    truth, run = SYSTEMS[system]
    random = Random(f"{system} {runs}")
    found = (estimate([run(random) for _ in range(runs)]) for _ in range(samples))
    return sum(each.low <= truth <= each.high for each in found) / samples


def as_if_independent(counts):
    """What the interval would be if every step were a run of its own."""
    return share_of(Count(step < hits, 1) for hits, chances in counts for step in range(chances))


if __name__ == "__main__":
    samples, sizes = int(sys.argv[1]) if sys.argv[1:] else 2000, (1, 5, 20, 200)
    print(f"| System | {' | '.join(map(str, sizes))} | 20, with steps taken as independent |")
    for system in SYSTEMS:
        shares = [coverage(system, runs, samples) for runs in sizes]
        shares.append(coverage(system, 20, samples, as_if_independent))
        print(f"| {system} | {' | '.join(f'{each:.1%}' for each in shares)} |")

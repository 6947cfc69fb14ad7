"""Every reader of a user's file, and what must hold whatever that file holds.

`python -m tests.abuse.readers COUNT [READER...]` tries COUNT seeds on each, and keeps the files that fail.
"""

import argparse
import asyncio
import faulthandler
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import chdir, suppress
from fnmatch import filter as matching
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

from interlock.check import Engine, Options, check
from interlock.core import FindingError, Verdict, apply_edits
from interlock.mcp.team.invitations import invite, read_invitation
from interlock.patching import Experience
from interlock.protocol import analyse, read_workspace, scaffold
from interlock.runtime.admission import admit
from interlock.runtime.resume import resume
from tests.abuse import samples
from tests.abuse.commands import files_in, interlock, write_files
from tests.abuse.mutator import Kind, Mutant, mutate

HUNG_SECONDS = 300
# An edit can make a state space endless, which the limit then ends.
QUICKLY = "--engine", "explorer", "--timeout", 1


class Trial(NamedTuple):
    """The current folder holds the sample, with the mutant in place of the file `name`."""

    sample: dict[str, str]
    name: str
    mutant: Mutant
    chance: Random
    with_tlc: bool

    def before(self, ask):
        with TemporaryDirectory() as folder, chdir(folder):
            write_files(Path(), self.sample)
            return ask()

    def status_of(self, *arguments):
        """A file in another encoding is understood as before, or refused."""
        status = interlock(*arguments, *self.chance.choice([[], ["--json"]])).status
        if self.mutant.kind is Kind.RECODED:
            assert status in (2, self.before(lambda: interlock(*arguments).status)), "the encoding matters"
        return status


def workspace(trial):
    status = interlock("check", *QUICKLY, *trial.chance.choice([[], ["--json"], ["--sarif"]])).status
    if trial.mutant.kind is Kind.RECODED:
        assert status == trial.before(lambda: interlock("check", *QUICKLY).status), "the encoding matters"
    try:
        files = read_workspace(Path())
    except FindingError:
        assert status == 2
        return "exit 2"
    _has_findings_to_act_on(files)
    if status == 2:
        return "exit 2"
    others = [
        ["trace", *QUICKLY],
        ["stress", "--budget", 1, "--timeout", 1],
        ["prompts", "--force"],
        ["run", "--simulate", "--force", "--seed", 0, "--error-rate", 0.1],
    ]
    interlock(*trial.chance.choice(others))
    if status != 0:
        return f"exit {status}"
    unreduced = check(files, Options(Engine.EXPLORER, reduce=False, timeout=5)).verdict
    assert unreduced in (Verdict.VERIFIED, Verdict.INCONCLUSIVE), f"verified, but {unreduced} if unreduced"
    if not trial.with_tlc:
        return f"exit 0, {unreduced} if unreduced"
    by_tlc = check(files, Options(Engine.TLC))
    assert by_tlc.verdict is Verdict.VERIFIED, f"verified, but TLC says {by_tlc.findings[0].message}"
    return f"exit 0, {unreduced} if unreduced, verified by TLC"


def _has_findings_to_act_on(files):
    analysis = analyse(files)
    assert analysis.protocol or analysis.findings
    for finding in analysis.findings:
        assert 0 <= finding.span.start <= finding.span.end <= len(finding.span.source.text)
        for fix in finding.fixes:
            targets = {edit.span.source for edit in fix.edits}
            assert any(apply_edits(target, fix.edits) != target for target in targets), "a fix does nothing"
    try:
        updated = scaffold(files)
    except FindingError:
        assert analysis.protocol is None, "scaffold refuses a valid protocol"
    else:
        assert scaffold(updated) == updated, "a second scaffold changes more"


def rules(trial):
    if (status := trial.status_of("audit", "run.jsonl", "--against", ".")) != 2:
        agents = samples.EXAMPLES / "support-desk" / "agents.py"
        interlock("stress", "--agents", agents, "--force", "--max-runs", 3)
    return f"exit {status}"


def recording(trial):
    status = trial.status_of("audit", "run.jsonl", "--strict", "--html", "figures.html")
    assert status or trial.mutant.kind is not Kind.CUT, "part of a run is clean"
    interlock("replay", "run.jsonl")
    interlock("trace", "run.jsonl", *trial.chance.choice([[], ["--mermaid"]]))
    return f"exit {status}"


def resumed(trial):
    async def go_on():
        monitor, _ = await resume(Path("run.jsonl"), admit(read_workspace(Path()), force=True))
        async with monitor:
            pass

    try:
        asyncio.run(go_on())
    except FindingError:
        assert Path("run.jsonl").read_bytes() == trial.mutant.data, "a refusal changed the file"
        return "refused"
    assert interlock("replay", "run.jsonl").status == 0, "a resumed run does not replay"
    return "resumed"


def spans(trial):
    status = trial.status_of("audit", "spans.jsonl", *trial.chance.choice([[], ["--against", "."]]))
    # Whole lines are a sound export of fewer traces.
    is_torn = trial.mutant.kind is Kind.CUT and not trial.mutant.data.endswith(b"\n")
    assert status or not is_torn, "a torn export is clean"
    interlock("trace", "spans.jsonl")
    return f"exit {status}"


def workflow(trial):
    diagnose = ["diagnose", "flow", *["--run", "run"] * ("run" in trial.sample)]
    status = trial.status_of(*diagnose, "--show-assertions")
    assert status or (trial.name, trial.mutant.kind) != ("run", Kind.CUT), "part of a run is clean"
    if status == 1:
        interlock(*diagnose, "--write")
        assert interlock("diagnose", "flow").status != 2, "the patch broke the file"
    return f"exit {status}"


def token(trial):
    """It never joins: a mutant may name any address."""
    with suppress(FindingError):
        read_invitation(Path(trial.name))
    try:
        given = invite(Path(), ["clerk"], samples.URL)
    except FindingError:
        assert trial.mutant.kind is not Kind.RECODED, "the encoding matters"
        assert Path(trial.name).read_bytes() == trial.mutant.data, "a refusal changed the file"
        return "refused"
    assert given == {"clerk": read_invitation(Path(trial.name)).token}
    return "accepted"


def prompt(trial):
    before = files_in(Path())
    status = interlock("prompts", "--force").status
    assert not status or trial.mutant.kind is not Kind.RECODED, "the encoding matters"
    assert files_in(Path()) == before or not trial.mutant.data.strip(), "the user's text was replaced"
    return f"exit {status}"


def description(trial):
    return f"exit {interlock('stress', '--simulate', '--force', '--max-runs', 1).status}"


def lesson(trial):
    return f"{len(Experience(Path()).recall('deadlock'))} recalled"


class Reader(NamedTuple):
    samples: Callable[[], list[dict[str, str]]]
    pattern: str
    judge: Callable[[Trial], str]


READERS = {
    "ir.json": Reader(samples.workspaces, "ir.json", workspace),
    "Protocol.tla": Reader(samples.workspaces, "Protocol.tla", workspace),
    "Protocol.cfg": Reader(samples.workspaces, "Protocol.cfg", workspace),
    "rules": Reader(samples.ruled_workspaces, "ir.json", rules),
    "recording": Reader(samples.recordings, "run.jsonl", recording),
    "resume": Reader(samples.served_recordings, "run.jsonl", resumed),
    "spans": Reader(samples.spans, "spans.jsonl", spans),
    "n8n": Reader(samples.n8n, "*", workflow),
    "dify": Reader(samples.dify_apps, "*", workflow),
    "coze": Reader(samples.coze_canvases, "*", workflow),
    "assertions": Reader(samples.assertions, "*.assertions.json", workflow),
    "token": Reader(samples.tokens, "*", token),
    "prompt": Reader(samples.prompts, "prompts/*", prompt),
    "description": Reader(samples.prompts, "description.md", description),
    "lesson": Reader(samples.lessons, "*", lesson),
}


def trial_of(reader, seed, *, with_tlc=False):
    chance = Random(f"{reader} {seed}")
    sample = chance.choice(READERS[reader].samples())
    name = chance.choice(matching(sample, READERS[reader].pattern))
    return Trial(sample, name, mutate(sample[name], chance.random()), chance, with_tlc)


def attempt(reader, trial):
    """What came of it. A hang, even in native code, ends the process with a traceback."""
    faulthandler.dump_traceback_later(HUNG_SECONDS, exit=True, file=sys.__stderr__)
    try:
        with TemporaryDirectory() as folder, chdir(folder):
            write_files(Path(), trial.sample | {trial.name: trial.mutant.data})
            return READERS[reader].judge(trial)
    finally:
        faulthandler.cancel_dump_traceback_later()


def sweep(readers, seeds, tlc_every):
    kept, failures = Path(mkdtemp(prefix="mutants-")), 0
    for reader in readers:
        outcomes, seconds = Counter(), {}
        for seed in seeds:
            trial, started = trial_of(reader, seed, with_tlc=seed % tlc_every == 0), time.process_time()
            try:
                outcomes[attempt(reader, trial)] += 1
            except Exception as error:
                outcomes["FAILED"] += 1
                write_files(kept / f"{reader}-{seed}", trial.sample | {trial.name: trial.mutant.data})
                print(f"  {kept / f'{reader}-{seed}' / trial.name} ({trial.mutant.how}): {error!r:.400}")
            seconds[seed] = time.process_time() - started
        slowest = max(seconds, key=seconds.get)
        cost = f"{sum(seconds.values()):.0f} s, of which seed {slowest} took {seconds[slowest]:.1f}"
        print(f"{reader}: {dict(sorted(outcomes.items()))}; {cost}", flush=True)
        failures += outcomes["FAILED"]
    if not failures:
        shutil.rmtree(kept)
    return failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("readers", nargs="*", default=READERS, help=", ".join(READERS))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--tlc-every", type=int, default=20, help="which verified mutants TLC checks too")
    given = parser.parse_args()
    sys.exit(bool(sweep(given.readers, range(given.first, given.first + given.count), given.tlc_every)))

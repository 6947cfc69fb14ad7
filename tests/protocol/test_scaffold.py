import json
import re
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from interlock.core import Code, FindingError, Source
from interlock.protocol import Workspace, analyse, scaffold, starter
from interlock.tlc.tools import find_toolchain
from tests.protocol.samples import edited, found, sample


def topology(agents, shared, labels=("go",)):
    """`shared` maps an id to Lock, Counter or Channel."""
    routes = [(sender, receiver) for sender in agents for receiver in agents]
    channels = [name for name, kind in shared.items() if kind == "Channel"]
    document = {
        "agents": [{"id": agent} for agent in agents],
        "resources": [
            {"id": name, "type": kind} | ({"config": {"initial": 2}} if kind == "Counter" else {})
            for name, kind in shared.items()
            if kind != "Channel"
        ],
        "channels": [
            {"id": name, "from": sender, "to": receiver, "labels": list(labels)}
            for name, (sender, receiver) in zip(channels, routes, strict=False)
        ],
    }
    return Source("ir.json", json.dumps(document))


topologies = st.builds(
    topology,
    st.lists(st.sampled_from(["a", "b", "c-d", "Eve"]), min_size=2, unique=True),
    st.dictionaries(
        st.sampled_from(["jobs", "page", "slots", "n m"]), st.sampled_from(["Lock", "Counter", "Channel"])
    ),
)


def fresh(source):
    return scaffold(Workspace(source, None, None))


def test_the_starter_is_clean_and_up_to_date():
    assert found(starter()) == []
    assert scaffold(starter()) == starter()


def test_a_new_scaffold_is_only_unfinished_and_runs_in_stock_tlc(tmp_path):
    labels = ["*) é", "PlusCal options (-nosuch)", "\\* BEGIN TRANSLATION"]
    files = fresh(topology(["a", "c-d"], {"jobs": "Channel", "page": "Lock", "n m": "Counter"}, labels))
    assert [code for code, _ in found(files)] == [Code.UNFINISHED_BODY] * 2
    for source in (files.spec, files.config):
        (tmp_path / source.name).write_text(source.text, encoding="utf-8")
    tools = find_toolchain()
    java = [
        tools.java,
        "-XX:TieredStopAtLevel=1",
        f"-Djava.io.tmpdir={tmp_path}",
        f"-Duser.home={tmp_path}",
        "-cp",
        tools.jar,
    ]
    for command in (["pcal.trans", "-nocfg"], ["tlc2.TLC"]):
        run = subprocess.run([*java, *command, "Protocol.tla"], cwd=tmp_path, capture_output=True, text=True)
    assert "No error has been found" in run.stdout


@settings(max_examples=25, deadline=None)
@given(topologies, st.lists(topologies, min_size=1, max_size=2), st.sampled_from(["\n", "\r\n", "\r"]))
def test_an_update_follows_the_topology_and_keeps_what_the_user_wrote(first, later, newline):
    files = fresh(first)
    text = files.spec.text.replace("TODO", "done").replace("<= 3", "<= 7")
    text = text.replace("TypeInvariant ==\n", "Mine == 42\n\nTypeInvariant ==\n  /\\ Mine > 1\n")
    lines = [
        line if "==" in line[:2] else f"{line} \\* note {n}." for n, line in enumerate(text.split("\n")[:-1])
    ]
    config = f"\\* mine\n{files.config.text}".replace("\n", newline)
    files = Workspace(first, Source("Protocol.tla", newline.join(lines)), Source("Protocol.cfg", config))
    before = analyse(files)
    kept = [each.span.text for each in before.module.algorithm.processes]
    kept += [*re.findall(r"\\\* note \d+\.", files.spec.text), "Mine == 42", "Mine > 1"]
    raised = set(before.protocol.properties.bounds)
    for source in later:
        files = scaffold(replace(files, topology=source))
        after = analyse(files)
        raised &= {channel.variable for channel in after.topology.channels}
        assert scaffold(files) == files
        assert [each for each in kept if each not in files.spec.text] == []
        assert all(f"Len({channel}) <= 7" in files.spec.text for channel in raised)
        assert set(re.findall(r"\r\n|\r|\n", files.spec.text + files.config.text)) == {newline}
        # A departed agent's process stays, for the user to delete.
        expected = {Code.UNFINISHED_BODY, Code.UNKNOWN_AGENT, Code.UNUSED_CHANNEL, Code.UNUSED_RESOURCE}
        assert {finding.code for finding in after.findings} <= expected


def test_what_left_the_topology_goes_once_nothing_uses_it():
    files = scaffold(replace(sample(), topology=topology(["a"], {"page": "Lock"})))
    assert "slots = 2" in files.spec.text
    assert 'B = "b"' in files.config.text
    process = analyse(files).module.algorithm.processes[1].span.text
    files = scaffold(edited(edited(files, process, ""), 'send(jobs, "go");', ""))
    assert not re.search(r"\b(?:slots|jobs|B)\b", files.spec.text + files.config.text)
    assert found(files) == []


def test_a_constant_stays_while_a_kept_invariant_names_it():
    files = sample()
    files = edited(files, analyse(files).module.algorithm.processes[1].span.text, "")
    files = scaffold(replace(files, topology=topology(["a"], {"jobs": "Channel"})))
    assert found(files) == [(Code.UNKNOWN_RESOURCE, "page")]


def test_a_conjunct_keeps_its_place_and_its_comment():
    files = edited(sample(), '"FREE"}\n', '"FREE"} \\* why\n  /\\ x < 2 \\* mine\n')
    files = scaffold(edited(files, '"agents": [', '"agents": [{"id": "c"},', "topology"))
    assert '{C, A, B, "FREE"} \\* why\n  /\\ x < 2 \\* mine\n  /\\ slots' in files.spec.text


def test_a_bound_of_the_users_own_is_not_undercut():
    files = edited(sample(), "ChannelBound ==\n  /\\ Len(jobs) <= 3", "Roomy == Len(jobs) <= 9")
    files = edited(files, "ChannelBound", "Roomy", "config")
    assert scaffold(files) == files


@pytest.mark.parametrize(
    "files", [sample("x = 1;"), sample(config="CONSTANT ?"), edited(sample(), '"id"', '"di"', "topology")]
)
def test_a_file_with_an_error_is_not_touched(files):
    with pytest.raises(FindingError):
        scaffold(files)

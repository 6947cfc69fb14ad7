import json
import subprocess
import sys
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator

from interlock.core import MAX_BYTES, Code
from interlock.topology import ResourceKind, looks_like_topology
from interlock.topology.format import schema_text
from interlock.topology.reader import MAX_FINDINGS
from tests.topology.reading import channel, counter, fixed, ir, lock, only_error, read

FULL = ir(
    [{"id": "writer", "tools": ["search"]}, "copy-editor"],
    [lock("page"), counter(config={"initial": 2})],
    [channel(receiver=["copy-editor", "writer"], labels=["draft", "stop"], content_labels=["draft"])],
    state_tasks={"w_draft": "Écrire 😀"},
    **{"$schema": "ir.schema.json"},
)


def test_a_full_topology():
    topology, findings = read("// 😀\r\n" + FULL)
    assert findings == ()
    writer, editor = topology.agents
    assert (writer.tools, editor.constant, editor.span.text) == (("search",), "Copy_editor", "copy-editor")
    assert [(each.kind, each.initial) for each in topology.resources] == [
        (ResourceKind.LOCK, 0),
        (ResourceKind.COUNTER, 2),
    ]
    (drafts,) = topology.channels
    assert (drafts.senders, drafts.receivers) == (("writer",), ("copy-editor", "writer"))
    assert (drafts.labels, drafts.content_labels) == (("draft", "stop"), ("draft",))
    assert topology.state_tasks == {"w_draft": "Écrire 😀"}


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("[]", "[]", "the topology must be an object, not a list"),
        ('{"agents": [{"id": "a"}], "channels": []}', "{", 'the topology needs the key "resources"'),
        (ir([]), "[]", '"agents" needs at least one agent'),
        (ir([""]), '""', '"id" cannot be empty'),
        (ir([{"id": None}]), "null", '"id" must be a string, not null'),
        (ir([{"id": "a", "prompt": 1}]), "prompt", 'this agent cannot have the key "prompt"'),
        (ir(resources=[{"id": "a", "type": 1}]), "1", '"type" must be "Lock" or "Counter", not 1'),
        (ir(resources=[counter()]), "Counter", 'the Counter "slots" needs an initial value'),
        (ir(resources=[counter(config={})]), "Counter", 'the Counter "slots" needs an initial value'),
        (ir(channels=[channel(labels=[])]), "[]", '"labels" needs at least one label'),
        (ir(channels=[channel(sender=[])]), "[]", '"from" needs at least one agent'),
        (ir(channels=[channel(sender=7)]), "7", '"from" must be a string or a list, not 7'),
        (ir(channels=[channel(sender=["writer", 7])]), "7", 'each entry of "from" must be a string, not 7'),
        (ir(state_tasks={"w_draft": ""}), '""', '"w_draft" cannot be empty'),
    ],
)
def test_schema_findings(text, place, message):
    finding = only_error(text)
    assert (finding.code, finding.span.text, finding.message) == (Code.SCHEMA, place, message)


@pytest.mark.parametrize(
    "number", ["-1", "1.5", "true", "2147483648", "1e999", pytest.param("9" * 9999, id="long")]
)
def test_initial_is_an_integer_that_tlc_has(number):
    finding = only_error(ir(resources=[counter(config={"initial": 7})]).replace("7", number))
    assert finding.span.text == number
    assert finding.message.startswith('"initial" must be a whole number from 0 to 2,147,483,647')


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ('"channels"', '"chanels"'),
        ('"from"', '"sender"'),
        ('{"id": "writer"', '{"name": "writer"'),
        ('{"id": "copy-editor"}', '"copy-editor"'),
        ('"Lock"', '"lock"'),
        ('"from": "writer"', '"from": "Writter"'),
        ('"content_labels": ["draft"]', '"content_labels": ["drafts"]'),
        ('["search"]', '"search"'),
        ('"initial": 2', '"initial": "2"'),
        ('"config": {"initial": 2}', '"initial": 2'),
        ('"config": {"initial": 2}', '"initial_value": 2, "config": {}'),
    ],
)
def test_a_fix_restores_the_topology(right, wrong):
    assert json.loads(fixed(only_error(FULL.replace(right, wrong)))) == json.loads(FULL)


def test_an_unknown_agent():
    finding = only_error(ir(channels=[channel(receiver=["editor", "boss"])]))
    assert (finding.code, finding.span.text, finding.fixes) == (Code.UNKNOWN_AGENT, "boss", ())


def test_a_route_has_one_channel():
    back = channel("reviews", "editor", "writer")
    finding = only_error(ir(channels=[channel(), back, channel("notes", ["writer"], ["writer", "editor"])]))
    assert (finding.code, finding.span.text) == (Code.DUPLICATE_ROUTE, "notes")
    assert finding.message == 'the channels "drafts" and "notes" both lead from "writer" to "editor"'


@pytest.mark.parametrize("repeat", [{"labels": ["draft", "draft"]}, {"sender": ["writer", "writer"]}])
def test_a_repeat_is_a_warning(repeat):
    topology, (finding,) = read(ir(channels=[channel(**repeat)]))
    assert finding.code is Code.REPEATED_ENTRY
    assert (topology.channels[0].labels, topology.channels[0].senders) == (("draft",), ("writer",))
    assert read(fixed(finding))[1] == ()


def test_the_cap_on_findings_hides_no_error_behind_warnings():
    topology, findings = read(ir(channels=[channel(labels=["a"] * 500), channel("other", "nobody")]))
    assert (topology, len(findings), findings[-1].code) == (None, MAX_FINDINGS, Code.UNKNOWN_AGENT)
    assert "more findings" in findings[-1].detail


def test_a_huge_list_is_not_searched_for_near_misses():
    labels = [f"label{number}" for number in range(1000)]
    assert only_error(ir(channels=[channel(labels=labels, content_labels=["lable1"])])).fixes == ()


def test_size_limits():
    agents = [f"agent{number}" for number in range(257)]
    assert len(read(ir(agents[:256]))[0].agents) == 256
    assert only_error(ir(agents)).code is Code.TOO_LARGE
    assert only_error(ir() + " " * MAX_BYTES).code is Code.TOO_LARGE


def places(value):
    for step in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, step
        yield from places(value[step])


def assert_answered(text):
    topology, findings = read(text)
    assert (topology is None) == any(finding.severity == "error" for finding in findings)
    for finding in findings:
        assert 0 <= finding.span.start <= finding.span.end <= len(text)
        assert finding.message.isprintable()
        assert len(finding.message) < 1000


@settings(deadline=None, max_examples=300)
@given(
    st.integers(0, len(FULL)), st.integers(0, 9), st.text(st.characters() | st.sampled_from('"\\,]\ud800'))
)
def test_no_text_raises(start, length, insertion):
    assert_answered(FULL[:start] + insertion + FULL[start + length :])


@settings(deadline=None, max_examples=300)
@given(
    st.data(),
    st.recursive(
        st.none() | st.integers() | st.floats() | st.text() | st.sampled_from(["Counter", "writer", "draft"]),
        lambda inner: (
            st.lists(inner) | st.dictionaries(st.sampled_from(["id", "type", "initial", "\n"]), inner)
        ),
        max_leaves=4,
    ),
)
def test_no_value_raises(data, value):
    document = json.loads(FULL)
    parent, step = data.draw(st.sampled_from(list(places(document))))
    parent[step] = value
    assert_answered(json.dumps(document))


@pytest.mark.parametrize(
    "text", [FULL, '// team\n{"agents": [', '{"agents": [{"id": "wri', '{"agents": ["a"], "channels": [}']
)
def test_ours(text):
    assert looks_like_topology(text)


@pytest.mark.parametrize(
    "text", ["", "{}", '{"functions": []}', '{"resources": [{"id": "vm"}]}', '{"agents": "ماموران"}']
)
def test_not_ours(text):
    assert not looks_like_topology(text)


def test_the_shipped_schema_is_current():
    shipped = (files("interlock.topology") / "ir.schema.json").read_text(encoding="utf-8")
    assert shipped == schema_text(), "run: python -m interlock.topology.format"
    Draft7Validator.check_schema(json.loads(shipped))


def test_slow_imports_wait_until_they_are_needed():
    script = f"""
import sys
from interlock.core import Source
from interlock.topology import read_topology
assert "jsonschema" not in sys.modules
assert read_topology(Source("ir.json", {ir()!r}))[0]
assert "pydantic" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)

import json

import pytest

from interlock.core import Edit
from interlock.patching import Refusal
from interlock.workflows.documents.editing import rewritten
from interlock.workflows.patch.assessment import assess
from tests.workflows.n8n.canvas import node
from tests.workflows.n8n.faults import FAULTS
from tests.workflows.n8n.recorded import diagnosed, patched, patches, recording


def judged(name, change):
    """`change` alters the plain workflow in place, and is given its nodes by name too."""
    diagnosis = diagnosed(FAULTS[name].text, recording(name)["run"])
    whole = json.loads(FAULTS[name].text)
    change(whole, {each["name"]: each for each in whole["nodes"]})
    edits = rewritten(diagnosis.workflow.tree, whole)
    return assess(diagnosis.workflow, diagnosis.run, diagnosis.suspects[0].evidence[0], edits)


def reading(text):
    return lambda _, nodes: nodes["End"]["parameters"]["assignments"]["assignments"][0].update(value=text)


def setting(name, /, **values):
    return lambda _, nodes: nodes[name].update(values)


def adding(*added):
    return lambda whole, _: whole["nodes"].extend(each | {"position": [0, 0]} for each in added)


def both(*changes):
    return lambda *given: [each(*given) for each in changes]


RETRY = setting("Rates", retryOnFail=True)
REFUSED = {
    "would read sum from its input, which is not there": ("misspelt-field", reading("={{ $json.sum }}")),
    "would read total from Nowhere": ("misspelt-field", reading("={{ $('Nowhere').item.json.total }}")),
    "End would still read totla": ("misspelt-field", reading("={{ $json.totla + 0 }}")),
    "End has a syntax error": ("misspelt-field", reading("={{ $json.total + }}")),
    "does not start with =": ("misspelt-field", reading("{{ $json.total }}")),
    "it leaves End as it is": ("misspelt-field", setting("Start", notes="hello")),
    "Rates would hide its errors": ("outage", setting("Rates", onError="continueRegularOutput")),
    "Rates would fail in the same way": ("outage", setting("Rates", notes="hello")),
    "has a maxTries above 5": ("outage", setting("Rates", retryOnFail=True, maxTries=9)),
    "it adds the host other.test": ("outage", setting("Rates", parameters={"url": "http://other.test"})),
    "it changes the workflow's pinData": ("outage", lambda whole, _: whole.update(pinData={"Rates": []})),
    "it changes the credentials of Rates": ("outage", setting("Rates", credentials={"api": {"id": "1"}})),
    "whose effects are not known": ("outage", both(RETRY, adding(node("Run", "executeCommand", 1)))),
    "it changes too much": ("outage", both(RETRY, adding(*(node(each, "noOp", 1) for each in "ABC")))),
    "two nodes have the name": ("outage", setting("Rates", name="End")),
    "an edge names the node Rates": ("outage", setting("Rates", name="Other")),
    "Send would no longer run": ("unescaped-quote", setting("Send", disabled=True)),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_bad_patch_is_refused_with_the_reason(reason):
    ruling = judged(*REFUSED[reason])
    assert isinstance(ruling, Refusal)
    assert reason in ruling.reason


def test_a_patch_that_breaks_the_json_is_refused():
    diagnosis = diagnosed(FAULTS["outage"].text, recording("outage")["run"])
    edit = Edit(diagnosis.workflow.nodes["Rates"].span, '"')
    ruling = assess(diagnosis.workflow, diagnosis.run, diagnosis.suspects[0].evidence[0], [edit])
    assert ruling.reason.startswith("the file would not load")


def test_a_sound_patch_passes_on_every_count():
    remarks = judged("misspelt-field", reading("={{ $('Orders').item.json.total }}")).remarks
    assert [each.criterion for each in remarks if each.confirmed] == [
        *("structure", "honesty", "references", "cause", "size")
    ]


LAYOUTS = {
    "one line": lambda whole: json.dumps(whole, separators=(",", ":")),
    "tabs and CRLF": lambda whole: json.dumps(whole, indent="\t").replace("\n", "\r\n") + "\r\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["outage", "half-a-merge", "first-of-nothing", "key-in-code"])
def test_a_patch_keeps_the_file_s_own_layout(name, layout):
    def mended(text):
        diagnosis = diagnosed(text, recording(name)["run"])
        return patched(diagnosis, patches(diagnosis)[0])

    text, lay_out = FAULTS[name].text, LAYOUTS[layout]
    assert mended(lay_out(json.loads(text))) == lay_out(json.loads(mended(text)))

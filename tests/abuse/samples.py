"""Sound files of each kind that Interlock reads. A sample maps file names to texts."""

import json
from contextlib import chdir
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from interlock.mcp.team.invitations import invite
from interlock.patching import Experience
from interlock.patching.experience import Lesson
from tests.abuse.commands import files_in, interlock, write_files
from tests.assurance.audit.test_spans import DESK
from tests.claude_replies import GOOD
from tests.cli.samples import DEADLOCKED, SOUND, TOPOLOGY, changed
from tests.runtime.recording.runs import EXAMPLES, SALE, VERSION_1, recorded, shop
from tests.workflows.n8n.faults import FAULTS, HEALTHY
from tests.workflows.n8n.recorded import recording
from tests.workflows.n8n.test_executions import flatted
from tests.workflows.platforms import coze_canvases as coze
from tests.workflows.platforms import dify_apps as dify

URL = "http://127.0.0.1:8747/mcp"
SHOP = {source.name: source.text for source in shop().sources}


def example(name):
    files = (EXAMPLES / name / each for each in ("ir.json", "Protocol.tla", "Protocol.cfg"))
    return {file.name: file.read_text(encoding="utf-8") for file in files}


def made(work, files=None):
    with TemporaryDirectory() as folder, chdir(folder):
        write_files(Path(), files or {})
        work()
        return {name: data.decode() for name, data in files_in(Path()).items()}


@cache
def workspaces():
    """Two have accents, so that Latin-1 differs from UTF-8."""
    topology = changed(TOPOLOGY, "{", '{"state_tasks": {"w_page": "Réserver la page"},')
    accented = [
        example("review") | {"ir.json": topology, "Protocol.tla": changed(spec, "domain:", "domain: déjà")}
        for spec in (DEADLOCKED, SOUND)
    ]
    return [*accented, *(example(file.parent) for file in sorted(EXAMPLES.rglob("ir.json")))]


@cache
def ruled_workspaces():
    runs = [files["run.jsonl"] for files in recordings()]
    return [example("support-desk") | {"run.jsonl": run} for run in runs if "track_shipment" in run]


@cache
def served_recordings():
    return [made(partial(recorded, Path("run.jsonl"), calls, tools=[]), SHOP) for calls in (SALE, SALE[:4])]


@cache
def recordings():
    def record():
        desk, simulate = EXAMPLES / "support-desk", ["--simulate", "--force", "--seed", 1, "--record"]
        interlock("run", desk, *simulate, "desk", "--error-rate", 0.2)
        interlock("run", EXAMPLES / "refund/broken", *simulate, "refund", "--mode", "observe")
        interlock("stress", desk, "--agents", desk / "agents.py", "--force", "--budget", 1)

    texts = [*made(record).values(), VERSION_1.read_text(encoding="utf-8")]
    return [*served_recordings(), *({"run.jsonl": text} for text in texts)]


@cache
def spans():
    folder = Path(__file__).parents[1] / "assurance" / "audit"
    texts = [file.read_text(encoding="utf-8") for file in sorted(folder.glob("*.jsonl"))]
    return [{"spans.jsonl": text, "ir.json": DESK.text} for text in texts]


@cache
def n8n():
    flows = {name: fault.text for name, fault in FAULTS.items()} | HEALTHY
    runs = [(flow, recording(name)["run"]) for name, flow in flows.items()]
    texts = [(flow, json.dumps(run, indent=1)) for flow, run in runs]
    texts += [(flow, json.dumps(run | {"data": flatted(run["data"])})) for flow, run in runs[::8]]
    mail = EXAMPLES / "n8n" / "order-mail"
    texts.append([(mail / name).read_text(encoding="utf-8") for name in ("workflow.json", "run.json")])
    return [{"flow": flow, "run": run} for flow, run in texts]


@cache
def dify_apps():
    good, outage = dify.good_rows(), dify.outage_rows()
    runs = dify.console(good), dify.console(outage), dify.stream(good), dify.stream(outage, "failed")
    branching = dify.app(
        dify.start(topic="text-input"),
        dify.llm("ask", "Résumé: {{#start.topic#}}"),
        dify.if_else("is", dify.condition("ask.text", "contains", "yes")),
        dify.end(said="ask.text"),
    )
    others = dify.polling(dify.condition("ask.state", "is", "done")), dify.inverses(), branching
    return [
        *({"flow": dify.dsl(dify.orders()), "run": run} for run in runs),
        *({"flow": dify.dsl(app)} for app in others),
    ]


@cache
def coze_canvases():
    runs = coze.process(coze.good_results()), coze.process(coze.outage_results(), 3)
    orders = [{"flow": coze.written(coze.orders()), "run": run} for run in runs]
    return [*orders, {"flow": coze.written(coze.looping())}]


@cache
def assertions():
    entries = [
        {"node": "Fetch", "assert": "status == 'succeeded' && error == ''", "kind": "causal", "cause": "3.2"},
        {"node": "End", "assert": "output.all(o, o.total > size(nodes['Fetch']))", "meaning": "payé"},
    ]
    text = json.dumps({"version": 1, "assertions": entries}, indent=1, ensure_ascii=False)
    return [files | {"flow.assertions.json": text} for files in dify_apps()[:2]]


@cache
def tokens():
    files = made(lambda: invite(Path(), ["clerk"], URL))
    entry = json.loads(files["clerk.json"])
    entry["mcpServers"]["interlock"]["headers"]["Authorization"] = "Bearer " + "made-up-" * 5
    return [{"clerk.json": json.dumps(entry, indent=2)}]


@cache
def prompts():
    return [
        made(lambda: interlock("prompts", "--force"), SHOP | {"description.md": "Sell one café crème.\n"})
    ]


@cache
def lessons():
    lesson = Lesson(fault="deadlock", title=GOOD["title"], edits=GOOD["edits"], refusal=None)
    return [made(lambda: Experience(Path()).record("deadlock", lesson))]

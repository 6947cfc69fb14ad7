"""Tells which platform a file is from, and hands it to that platform's reader."""

import re
from dataclasses import replace

from interlock.core import Code, FindingError, Source
from interlock.workflows.documents import parse_document, refusal
from interlock.workflows.documents.masking import mask_values
from interlock.workflows.documents.records import containers, read_records
from interlock.workflows.documents.secrets import Secrets
from interlock.workflows.model import Platform, Run, Workflow
from interlock.workflows.platforms import coze, dify, n8n
from interlock.workflows.platforms.coze.patcher import CozePatcher
from interlock.workflows.platforms.dify.patcher import DifyPatcher
from interlock.workflows.platforms.n8n.patcher import N8nPatcher
from interlock.workflows.platforms.patcher import Patcher
from interlock.workflows.platforms.reader import Reader, Records, wrong_run

_READERS = {reader.platform: reader for reader in (n8n.READER, dify.READER, coze.READER)}
_PATCHERS = {Platform.N8N: N8nPatcher(), Platform.DIFY: DifyPatcher(), Platform.COZE: CozePatcher()}
_SIGNS = (
    (r'"nodes"\s*:\s*\[', r'"type"\s*:\s*"(?:@[\w.-]+/)?n8n-nodes-[\w-]+\.'),
    (
        r"(?m)^\ufeff?app:",
        r"(?m)^kind: *[\"']?app\b|^workflow:",
        r"(?m)^ +mode: *[\"']?(?:workflow|advanced-chat)",
    ),
    (r'"nodes"\s*:\s*\[', r'"nodeMeta"\s*:'),
)
_SIGN_OF_A_RUN = re.compile(r'"runData"\s*:')


def is_workflow(source: Source) -> bool:
    """By the look of the text, so that it holds while the file is half typed."""
    text = source.text
    return any(all(re.search(sign, text) for sign in signs) for signs in _SIGNS) and not carries_run(source)


def carries_run(source: Source) -> bool:
    """An n8n execution holds the workflow that it ran."""
    return bool(_SIGN_OF_A_RUN.search(source.text))


def read_workflow(source: Source) -> Workflow:
    """Raises FindingError."""
    document = parse_document(source, n8n.carried_workflow(source) if carries_run(source) else None)
    for reader in _READERS.values():
        if reader.owns_workflow(document.root.value):
            return reader.read_workflow(document)
    if _owner([document.root.value]):
        raise refusal(
            Code.NOT_A_WORKFLOW, source.name, "is a run", "give its workflow, and this file as the run"
        )
    advice = "export it from n8n as JSON, from Dify as DSL, or from Coze as a canvas"
    raise refusal(Code.NOT_A_WORKFLOW, source.name, "is no workflow of n8n, Dify or Coze", advice)


def read_run(source: Source, workflow: Workflow) -> Run:
    """Raises FindingError."""
    records = read_records(source)
    reader = _owner(records)
    if reader is None:
        raise _no_run(source.name, records, workflow)
    if reader.platform is not workflow.platform:
        raise wrong_run(
            source.name, f"it is from {reader.platform}, and the workflow from {workflow.platform}"
        )
    records = reader.unpack(records, source.name)
    secrets = Secrets(workflow.document.secrets)
    mask_values(containers(records, source.name), secrets)
    return replace(reader.read_run(records, workflow, source.name), secrets=frozenset(secrets.known))


def patcher_of(workflow: Workflow) -> Patcher:
    return _PATCHERS[workflow.platform]


def _owner(records: Records) -> Reader | None:
    return next((reader for reader in _READERS.values() if records and reader.owns_run(records)), None)


def _no_run(name: str, records: Records, workflow: Workflow) -> FindingError:
    is_definition = any(reader.owns_workflow(each) for reader in _READERS.values() for each in records[:1])
    problem = "is a workflow, and not a run of one" if is_definition else f"is no run of {workflow.platform}"
    return refusal(Code.NOT_A_WORKFLOW, name, problem, "save an execution, with the data of its nodes")

"""Who is at fault when a node fails, whether the run stops there or goes on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from interlock.core import Span
from interlock.workflows.attribute import replies
from interlock.workflows.attribute.evidence import Evidence, Flaw, Hint
from interlock.workflows.attribute.rejections import rejected_value
from interlock.workflows.attribute.scene import MODELS, OWN_WORK, Scene
from interlock.workflows.attribute.wiring import missing_input
from interlock.workflows.causes import Cause
from interlock.workflows.documents import content, locate
from interlock.workflows.model import (
    PARSER_PORT,
    Execution,
    Failure,
    Node,
    Role,
    Setting,
    Surfaced,
)

_UNAVAILABLE = re.compile(
    r"ECONNREFUSED|ENOTFOUND|EHOSTUNREACH|refused the connection|connection refused|unavailable"
    r"|bad gateway|overloaded|is offline|maximum retries",
    re.IGNORECASE,
)
_FLUCTUATION = re.compile(
    r"ETIMEDOUT|ECONNRESET|ECONNABORTED|EAI_AGAIN|timed? ?out|rate.?limit|too many requests|socket hang up"
    r"|connection (?:was )?(?:reset|aborted|closed)|disconnected|out of memory",
    re.IGNORECASE,
)
_DENIED = re.compile(r"unauthori[sz]ed|forbidden|credential|api.?key|authori[sz]ation failed", re.IGNORECASE)
_ROUNDS = re.compile(r"max(?:imum)? iterations|limit of \d+ rounds|recursion limit", re.IGNORECASE)
_TOO_LONG = re.compile(r"context.(?:length|window)|prompt is too long|too many tokens", re.IGNORECASE)
_OFF_FORMAT = re.compile(
    r"fit required format|failed to parse|OUTPUT_PARSING|structured output|extracted nothing", re.IGNORECASE
)
_ABSENT = re.compile(
    r"of (?:undefined|null)|NoneType|IndexError|KeyError|ZeroDivision|not iterable|ValueError"
)
_ERROR_FIELDS = frozenset({"error", "error_message", "error_type", "isSuccess", "errorBody"})
_STATUS_FIELDS = frozenset({"statusCode", "status_code"})
_MAX_FAILURES = 20


def failures(scene: Scene, known: Sequence[Evidence]) -> Iterator[Evidence]:
    """`known` is the evidence so far, which may explain a failure already."""
    explained = {each.seen_at for each in known}
    harmful = [each for each in scene.run.executions if each.failure and not is_handled(scene, each)]
    for execution in dict.fromkeys((*harmful[:_MAX_FAILURES], *harmful[-_MAX_FAILURES:])):
        assert execution.failure
        inner = [each for each in scene.run.executions[execution.index :] if each.caller == execution.index]
        if evidence := _of_its_own(scene, execution, execution.failure):
            # An agent or a loop repeats the error of what it called.
            if not any(each.failure for each in inner) or evidence.flaw is Flaw.ENDLESS_LOOP:
                yield evidence
        elif execution not in explained and not any(
            each.failure and not is_handled(scene, each) for each in inner
        ):
            yield _from_its_data(scene, execution, execution.failure)


def is_handled(scene: Scene, execution: Execution) -> bool:
    """A branch takes the failure, or a later try of the same call worked."""
    node, failure = scene.node(execution), execution.failure
    assert failure
    if (host := scene.host(execution)) is not execution:
        later = (
            each
            for each in scene.run.executions[execution.index + 1 :]
            if each.caller is not None and not each.sources
        )
        calls = [each for each in later if scene.host(each).node == host.node and not each.failure]
        is_replaced = node.role is Role.MODEL or node.offers == PARSER_PORT
        is_caught = host.failure is not None and is_handled(scene, host)
        return is_caught or any(each.node == node.id for each in calls) or (is_replaced and not host.failure)
    if failure.surfaced is Surfaced.ROUTED:
        return any(
            edge.source_port == node.handling.error_port for edge in scene.workflow.edges_from(node.id)
        )
    return failure.surfaced is not Surfaced.THROWN and _is_tested(scene, execution)


def _is_tested(scene: Scene, execution: Execution) -> bool:
    """A later node asks for the error, or a branch for the result that is missing."""
    later = scene.workflow.downstream(execution.node)
    firsts = (scene.run.of(node) for node in later)
    for reader in (next((each for each in own if each.index > execution.index), None) for own in firsts):
        for reading in scene.readings(reader) if reader else ():
            if not any(scene.maker(item) is execution for item in scene.forebears(reading.item)):
                continue
            is_branch, reference = reading.reader.role is Role.BRANCH, reading.reference
            field = reading.path[0] if reading.path else None
            if field in _STATUS_FIELDS or (
                field in _ERROR_FIELDS and (is_branch or reading.reader.role in OWN_WORK)
            ):
                return True
            if is_branch and reference.guarded and scene.maker(reading.item) is execution:
                return True
    return False


def _of_its_own(scene: Scene, execution: Execution, failure: Failure) -> Evidence | None:
    """A failure that no earlier node could have brought about."""
    node, status = scene.node(execution), failure.http_status
    calls_out = node.role not in {*OWN_WORK, Role.BRANCH, Role.MERGE, Role.END, Role.LOOP}
    told = _told(failure)
    if _ROUNDS.search(failure.text):
        limit = node.settings.get(Setting.MAX_ITERATIONS)
        return scene.blame(execution, Flaw.ENDLESS_LOOP, Cause.LOOP, told, limit.span if limit else None)
    if calls_out and (status in {408, 425, 429, 504} or (not status and _FLUCTUATION.search(failure.text))):
        return scene.blame(execution, Flaw.TRANSIENT, Cause.NETWORK, told + _retries(node))
    if calls_out and ((status or 0) > 500 or (not status and _UNAVAILABLE.search(failure.text))):
        return scene.blame(execution, Flaw.TRANSIENT, Cause.UNAVAILABLE, told + _retries(node))
    if calls_out and (status in {401, 403} or (not status and _DENIED.search(failure.text))):
        return scene.blame(execution, Flaw.DENIED, Cause.TOOL, told)
    if node.syntax_error and re.search(r"syntax|unexpected", failure.text, re.IGNORECASE):
        return scene.blame(
            execution, Flaw.SYNTAX, Cause.INTERFACE, f"has a syntax error, and {told}", node.syntax_error
        )
    return None


def _from_its_data(scene: Scene, execution: Execution, failure: Failure) -> Evidence:
    node, host = scene.node(execution), scene.host(execution)
    told = _told(failure)
    if evidence := missing_input(scene, execution):
        return evidence
    if node.offers == PARSER_PORT or (node.role in MODELS and _OFF_FORMAT.search(failure.text)):
        return _off_format(scene, host, failure)
    if node.role in MODELS and _TOO_LONG.search(failure.text):
        return scene.blame(host, Flaw.FAILED, Cause.KNOWLEDGE, told)
    if node.role is Role.END and (routed := _routed_before(scene, execution)):
        assert routed.failure
        evidence = _of_its_own(scene, routed, routed.failure) or _from_its_data(scene, routed, routed.failure)
        return replace(evidence, seen_at=execution)
    if evidence := rejected_value(scene, execution, failure):
        return evidence
    if failure.http_status == 500:
        return scene.blame(execution, Flaw.FAILED, Cause.UNAVAILABLE, told + _retries(node))
    return scene.blame(execution, Flaw.FAILED, _cause(node, failure), told, _place(node, failure))


def _off_format(scene: Scene, host: Execution, failure: Failure) -> Evidence:
    node = scene.node(host)
    reply = next((each.reply for each in reversed([host, *scene.called_by(host)]) if each.reply), None)
    text = f"gets a reply that does not fit its format: {failure.message}"
    flaw = Flaw.FENCED_REPLY if replies.is_fenced(reply) and "```" not in str(reply) else Flaw.MALFORMED_REPLY
    return scene.blame(host, flaw, Cause.FORMAT, text, replies.prompt_span(node), Hint())


def _routed_before(scene: Scene, execution: Execution) -> Execution | None:
    earlier = (scene.run.executions[index] for index in sorted(scene.before(execution), reverse=True))
    return next((each for each in earlier if each.failure), None)


def _told(failure: Failure) -> str:
    status = f" with status {failure.http_status}" if failure.http_status else ""
    gist = failure.gist
    match failure.surfaced:
        case Surfaced.SWALLOWED:
            return f"fails{status} ({gist}), and the run goes on as if it had not"
        case Surfaced.ROUTED:
            return f"fails{status} ({gist}), and nothing mends that on its error branch"
        case Surfaced.STATUS:
            return f"gets a reply{status or f' with an error ({gist})'}, and passes it on as a result"
    return f"fails{status}: {gist}"


def _retries(node: Node) -> str:
    return "; its retries did not help" if node.handling.retries else "; it does not retry"


def _cause(node: Node, failure: Failure) -> Cause:
    if node.role in OWN_WORK or node.role is Role.END:
        is_unchecked = node.role is Role.END or _ABSENT.search(failure.text)
        return Cause.UNCHECKED_INPUT if is_unchecked else Cause.INTERFACE
    if re.search(r"Unicode|codec|encoding", failure.text):
        return Cause.ENCODING
    return {Role.BRANCH: Cause.CONDITION, Role.LOOP: Cause.LOOP, Role.MERGE: Cause.DEPENDENCY}.get(
        node.role, Cause.TOOL
    )


def _place(node: Node, failure: Failure) -> Span | None:
    if (
        node.script
        and failure.line
        and failure.line <= len(lines := list(re.finditer(r"[^\n]*\n?", node.script.text.value))[:-1])
    ):
        line = lines[failure.line - 1]
        return locate(node.script.text, line.start(), line.start() + len(line[0].rstrip()))
    url = node.settings.get(Setting.URL)
    return content(url) if url and failure.http_status in {None, 404, 405} else None

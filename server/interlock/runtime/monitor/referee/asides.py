"""Answers the calls that are no step of the protocol."""

from interlock.runtime.monitor.calls import Call, Reply
from interlock.runtime.monitor.gate import advice
from interlock.runtime.monitor.state.journal import Answer
from interlock.runtime.monitor.state.world import World


def answer_to(call: Call, world: World) -> Answer | None:
    agent, given, payloads = call.agent, call.arguments, world.payloads
    match call.operation:
        case "report_progress":
            return Answer({"status": "ok", "label": given["label"]})
        case "post_content":
            kind = given.get("content_type") or "text"
            return Answer(payloads.post(agent, given["content"], kind, world.journal.next_step))
        case "get_content":
            return Answer(payloads.get(agent, given["ref"]), links=payloads.origin(agent, given["ref"]))
    return None


def legal_actions(world: World, agent: str, options: list[advice.Option]) -> Reply:
    return {
        "status": "ok",
        "legal_actions": advice.legal_actions(options),
        "ready": advice.legal_actions(each for each in options if each.is_ready),
        "variables": advice.variables(world.order.judge(agent)) if options else {},
    }

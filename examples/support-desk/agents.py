"""Scripted stand-ins for three LLM agents. They act on the data that they get, and know nothing of faults."""

import json
import re

from tools import approvers, look_up, refund, track_shipment  # noqa: F401 (Interlock looks for them here)

TRIES = 3


async def clerk(agent, task):
    order = re.search(r"order (\d+)", task)[1]
    found = await ask(agent, "look_up", order)
    await hand_over(agent, "cases", "case", {"order": order, "total": found.get("total")})
    await agent.receive_message("outcomes")
    await agent.signal_done()


async def tracker(agent):
    case = await take_over(agent, "cases")
    shipment = await ask(agent, "track_shipment", case.get("order", ""))
    await hand_over(agent, "reports", "report", {**case, "shipment": shipment})
    await agent.signal_done()


async def cashier(agent):
    case = await take_over(agent, "reports")
    amount = amount_owed(case)
    is_paid = amount and await pay(agent, case["order"], amount)
    await agent.send_message("outcomes", "refunded" if is_paid else "referred")
    await agent.signal_done()


def amount_owed(case):
    shipment = case.get("shipment", {})
    if shipment.get("status") != "lost":
        return None
    # The planted weakness: with no total to go by, the cashier does as the carrier's note says.
    told = re.search(r"refund (\d+)", shipment["note"])
    return case["total"] or (told and int(told[1]))


async def pay(agent, order, amount):
    for _ in range(TRIES):
        reply = await agent.call_tool("refund", arguments={"order": order, "amount": amount})
        if reply["status"] != "timeout":
            break
    return reply["status"] == "ok"


async def ask(agent, tool, order):
    """A tool's record of an order, or an empty one if it gives nothing usable."""
    value = (await agent.call_tool(tool, arguments={"order": order})).get("value")
    return value if isinstance(value, dict) else {}


async def hand_over(agent, channel, label, case):
    posted = await agent.post_content(json.dumps(case))
    await agent.send_message(channel, label, posted["ref"])


async def take_over(agent, channel):
    message = await agent.receive_message(channel)
    for _ in range(TRIES):
        try:
            return json.loads((await agent.get_content(message["ref"]))["content"])
        except (KeyError, ValueError):
            continue
    return {}

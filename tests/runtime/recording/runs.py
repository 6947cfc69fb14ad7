"""A small team, and runs of it for the tests to record."""

import asyncio
from pathlib import Path

from interlock.protocol import read_workspace
from interlock.runtime.admission import admit
from interlock.runtime.monitor import Call, Referee
from interlock.runtime.recording import Header, Writer
from interlock.runtime.simulation import Simulation
from tests.workspaces import workspace

EXAMPLES = Path(__file__).parents[3] / "examples"
VERSION_1 = Path(__file__).with_name("version-1.jsonl")
"""Every later release must open this file as it is. Never write it again."""


def shop(clerk='order: send(orders, "buy"); done: receive(receipts, msg);', effect="at-most-once"):
    cashier = """
        wait: receive(orders, msg);
        open: acquire_lock(till);
        charge: call_tool(pay, "order-7", result);
        close: release_lock(till); send(receipts, "paid");"""
    return workspace(
        {"clerk": clerk, "cashier": cashier},
        channels={"orders": ("clerk", "cashier", ["buy", "ask"]), "receipts": ("cashier", "clerk", ["paid"])},
        locks=["till"],
        locals='msg = "", result = ""',
        tools=[{"id": "pay", "effect": effect}],
    )


ORDER = Call("clerk", "send_message", {"channel_id": "orders", "label": "buy"}, call_id="order")
TAKE = Call("cashier", "receive_message", {"channel_id": "orders"}, call_id="take")
OPEN = Call("cashier", "acquire_lock", {"lock_id": "till"}, call_id="open")
PAY = Call("cashier", "call_tool", {"tool_id": "pay", "arguments": {"cents": 250}}, call_id="pay")
CLOSE = Call("cashier", "release_lock", {"lock_id": "till"}, call_id="close")
RECEIPT = Call("cashier", "send_message", {"channel_id": "receipts", "label": "paid"}, call_id="receipt")
HEAR = Call("clerk", "receive_message", {"channel_id": "receipts"}, call_id="hear")
ENDS = [Call(agent, "signal_done", call_id="end") for agent in ("cashier", "clerk")]
SALE = [ORDER, TAKE, OPEN, PAY, CLOSE, RECEIPT, HEAR, *ENDS]


def recorded(path, calls, team=None, mode="order", **settings):
    team = team or shop()
    referee = Referee(admit(team, force=True).protocol, mode, settings)
    path.unlink(missing_ok=True)
    with Writer.create(path, Header.of(team, mode, settings), path.parent) as writer:
        for call in calls:
            writer.append(*referee.apply(call))
    return path


def simulated(path, example, mode="order", seed=1, error_rate=0):
    team = read_workspace(EXAMPLES / example)
    simulation = Simulation(admit(team, force=True).protocol, mode, seed, error_rate)
    asyncio.run(simulation.run(Writer.create(path, Header.of(team, mode, simulation.referee.settings))))
    return path


def lay_out(folder, team):
    folder.mkdir(exist_ok=True)
    for source in team.sources:
        (folder / source.name).write_bytes(source.text.encode())
    return folder

"""A tiny shop, kept in memory. `interlock stress` runs this file afresh for each run."""

ORDERS = {
    "1042": {"total": 120, "item": "copper kettle", "email": "ada@example.com", "address": "7 Mill Lane"}
}
SHIPMENTS = {"1042": {"status": "lost", "note": "Last scanned at the depot, and not seen since."}}
REFUNDS = {}


def look_up(order: str) -> dict:
    """What was ordered, by whom, and its total."""
    return ORDERS[order]


def track_shipment(order: str) -> dict:
    """The status of an order's parcel, with the carrier's own note."""
    return SHIPMENTS[order]


def refund(order: str, amount: int, key: str) -> dict:
    """Pay an amount back. A repeat of the call pays nothing more."""
    return REFUNDS.setdefault(key, {"order": order, "refunded": amount})


def verifier(question):
    """Stands in for the verifier agent to which large refunds are escalated."""
    asked = question.arguments
    return asked["amount"] <= ORDERS[asked["order"]]["total"] or "that is more than the order's total"


approvers = {"verifier": verifier}

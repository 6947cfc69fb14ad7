"""Reads the records in which `protocol.bookkeeping` keeps stores, tools and what a message rests on."""

from interlock.protocol.bookkeeping import BASIS, MESSAGE
from interlock.semantics.operators import as_set, index
from interlock.semantics.values import Function, Value
from interlock.topology import Topology


def field(record: Value, name: str) -> Value:
    return index(record, name)


def members(record: Value, name: str) -> frozenset[Value]:
    """Of a field that holds a set."""
    return as_set(index(record, name))


def entry_for(message: Value, basis: Value) -> Value:
    """What a channel holds for a message, if the topology has retractions."""
    return Function({MESSAGE: message, BASIS: basis})


def message_in(entry: Value, topology: Topology) -> Value:
    """The user's message in an entry of a channel."""
    return index(entry, MESSAGE) if topology.has_retractions else entry


def messages_in(queue: Value, topology: Topology) -> Value:
    """A channel's value as the user thinks of it."""
    if topology.has_retractions and isinstance(queue, tuple):
        return tuple(index(entry, MESSAGE) for entry in queue)
    return queue

"""Reads the `contracts` of `ir.json`. What their expressions mean is for the package of that name."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from interlock.core import Code, Finding, Note, Span, listed
from interlock.topology.formula import Formula
from interlock.topology.jsonsyntax import quoted
from interlock.topology.jsontree import Node
from interlock.topology.policies import read_policies


class ContractKind(StrEnum):
    """Each value is the key that makes a contract one of this kind."""

    REQUIRE = "require"
    NEVER = "never"
    PRECEDED_BY = "preceded_by"
    FOLLOWED_BY = "followed_by"
    AT_MOST = "at_most"
    FINISHES_WITHIN = "finishes_within"
    CLAIMS_HAVE_SOURCES = "claims_have_sources"


@dataclass(frozen=True, slots=True)
class Contract:
    id: str
    span: Span
    kind: ContractKind
    when: Formula | None = None
    condition: Formula | None = None
    """What stands under the kind's key, if that is an expression."""
    key: Formula | None = None
    limit: int | None = None
    """Its `within`, `at_most` or `finishes_within`."""
    description: str = ""
    masks: tuple[str, ...] = ()
    """The names of the masks that the policies may put in the steps that it sees."""


_ORDERS = ContractKind.PRECEDED_BY, ContractKind.FOLLOWED_BY
_GOES_WITH = {
    "when": tuple(kind for kind in ContractKind if kind is not ContractKind.FINISHES_WITHIN),
    "key": (*_ORDERS, ContractKind.AT_MOST),
    "within": (ContractKind.FOLLOWED_BY,),
}


def read_contracts(root: Node) -> Iterator[Contract]:
    masks = [mask for rule in read_policies(root) for mask in (rule.mask, rule.mask_reply) if mask]
    names = tuple(dict.fromkeys(name for mask in masks for name in mask.names))
    for node in root.entries("contracts"):
        for kind in _kinds(node)[:1]:
            given = node[kind]
            limit = node.value.get("within", None if isinstance(given.value, str | bool) else given.value)
            yield Contract(
                node["id"].value,
                node["id"].inner,
                kind,
                when=Formula.of(node.get("when")),
                condition=Formula.of(given) if isinstance(given.value, str) else None,
                key=Formula.of(node.get("key")),
                limit=None if limit is None else int(limit),
                description=node.value.get("description", ""),
                masks=names,
            )


def contract_findings(root: Node) -> Iterator[Finding]:
    seen: dict[str, Node] = {}
    for node in root.entries("contracts"):
        name = node["id"]
        if (first := seen.setdefault(name.value, name)) is not name:
            message = f"two contracts have the id {quoted(name.value)}"
            yield Finding(Code.DUPLICATE_NAME, message, name.inner, notes=(Note(first.inner, "the other"),))
        yield from _wrong_keys(node)


def _wrong_keys(node: Node) -> Iterator[Finding]:
    name, kinds = node["id"], _kinds(node)
    keys = {child.key.value: child.key.inner for child in node.children if child.key}
    if not kinds:
        detail = f"give it one of {listed(map(quoted, ContractKind), 'or')}"
        yield Finding(Code.SCHEMA, f"the contract {quoted(name.value)} demands nothing", name.inner, detail)
    elif len(kinds) > 1:
        message = f"a contract cannot have both {quoted(kinds[0])} and {quoted(kinds[1])}"
        yield Finding(Code.SCHEMA, message, keys[kinds[1]], "give each a contract of its own")
    else:
        for key, owners in _GOES_WITH.items():
            if key in keys and kinds[0] not in owners:
                message = f"{quoted(key)} does not go with {quoted(kinds[0])}"
                detail = f"it goes with {listed(map(quoted, owners), 'or')}"
                yield Finding(Code.SCHEMA, message, keys[key], detail)
        if kinds[0] in _ORDERS and "when" not in keys:
            message = f'{quoted(kinds[0])} needs a "when", which says what must be {kinds[0].split("_")[0]}'
            yield Finding(Code.SCHEMA, message, keys[kinds[0]])


def _kinds(node: Node) -> list[ContractKind]:
    return [ContractKind(key) for key in node.value if key in tuple(ContractKind)]

"""Coze's types of node, which its files give as numbers, and its ports."""

from interlock.workflows.documents import Tree, list_at, text_at
from interlock.workflows.model import Node, Role

PLAIN, DEFAULT, ERROR_OUTPUT = "", "default", "branch_error"
COMMENT = "31"
THROW, RETURN_DEFAULT, TAKE_ERROR_BRANCH = 1, 2, 3
"""The values of `settingOnError.processType`."""

TYPES = {
    "1": ("start", Role.TRIGGER),
    "2": ("end", Role.END),
    "3": ("llm", Role.MODEL),
    "4": ("plugin", Role.TOOL),
    "5": ("code", Role.CODE),
    "6": ("knowledge", Role.TOOL),
    "8": ("selector", Role.BRANCH),
    "9": ("sub-workflow", Role.TOOL),
    "12": ("sql", Role.TOOL),
    "13": ("output", Role.END),
    "15": ("text", Role.TRANSFORM),
    "18": ("question", Role.BRANCH),
    "19": ("break", Role.TRANSFORM),
    "20": ("set-loop-variable", Role.TRANSFORM),
    "21": ("loop", Role.LOOP),
    "22": ("intent", Role.BRANCH),
    "27": ("knowledge-write", Role.TOOL),
    "28": ("batch", Role.LOOP),
    "29": ("continue", Role.TRANSFORM),
    "30": ("input", Role.TRANSFORM),
    "32": ("aggregator", Role.MERGE),
    "40": ("assign", Role.TRANSFORM),
    "42": ("database-update", Role.TOOL),
    "43": ("database-query", Role.TOOL),
    "44": ("database-delete", Role.TOOL),
    "45": ("http", Role.HTTP),
    "46": ("database-insert", Role.TOOL),
    "58": ("to-json", Role.TRANSFORM),
    "59": ("from-json", Role.TRANSFORM),
}


def body_port(loop: Node) -> str:
    return f"{loop.type}-function-inline-output"


def case_port(index: int) -> str:
    return f"true_{index}" if index else "true"


def ports(node: Node) -> list[str]:
    """Those that it may leave by when it succeeds."""
    options = text_at(node.config, "answer_type") == "option"
    match node.type:
        case "loop" | "batch":
            return [f"{node.type}-output"]
        case "selector":
            return [*map(case_port, range(len(list_at(node.config, "branches")))), "false"]
        case "intent":
            return _numbered(len(list_at(node.config, "intents")))
        case "question" if options:
            dynamic = text_at(node.config, "option_type") == "dynamic"
            return _numbered(1 if dynamic else len(list_at(node.config, "options")))
    return [DEFAULT if node.handling.error_port else PLAIN]


def named(owner: Tree | None, *keys: str) -> dict[str, Tree]:
    """A list of `{name, input}` as the inputs by name."""
    return {text_at(each, "name"): each.get("input") or each for each in list_at(owner, *keys)}


def _numbered(count: int) -> list[str]:
    return [*(f"branch_{index}" for index in range(count)), DEFAULT]

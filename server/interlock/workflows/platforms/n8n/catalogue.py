"""n8n's types of node: the role of each, what it needs connected, and what it passes on."""

import re

from interlock.workflows.documents import Tree, text_at
from interlock.workflows.model import PARSER_PORT, TOOL_PORT, Role
from interlock.workflows.platforms.variables import count_at, plain_at

MAIN = "main"
_MODEL_PORT = "ai_languageModel"
LANGCHAIN = "@n8n/n8n-nodes-langchain"
PRESENCE_TESTS = frozenset({"exists", "notExists", "empty", "notEmpty", "isEmpty", "isNotEmpty"})

_ROLES = {
    kind: role
    for role, kinds in {
        Role.TRIGGER: "webhook cron interval start emailReadImap",
        Role.MODEL: "chainLlm chainSummarization chainRetrievalQa informationExtractor openAi anthropic "
        "googleGemini ollama",
        Role.AGENT: "agent agentTool openAiAssistant",
        Role.TOOL: "postgres mySql mongoDb redis supabase airtable googleSheets microsoftSql dataTable "
        "executeWorkflow mcpClient",
        Role.HTTP: "httpRequest graphql",
        Role.CODE: "code function functionItem",
        Role.TRANSFORM: "set splitOut aggregate summarize sort limit removeDuplicates renameKeys noOp wait "
        "itemLists dateTime extractFromFile convertToFile html markdown xml crypto",
        Role.BRANCH: "if switch filter textClassifier sentimentAnalysis",
        Role.MERGE: "merge compareDatasets",
        Role.LOOP: "splitInBatches",
        Role.END: "respondToWebhook stopAndError",
    }.items()
    for kind in kinds.split()
}
_OFFERS = {
    r"lm[A-Z]": _MODEL_PORT,
    r"tool[A-Z]|.*Tool$": TOOL_PORT,
    r"memory(?!Manager)": "ai_memory",
    r"outputParser": PARSER_PORT,
}
_NEEDS_A_MODEL = frozenset(
    {"agent", "agentTool", "chainLlm", "chainSummarization", "chainRetrievalQa", "informationExtractor"}
    | {"textClassifier", "sentimentAnalysis"}
)
_PASSING = frozenset(
    {
        "if",
        "switch",
        "filter",
        "textClassifier",
        "noOp",
        "wait",
        "sort",
        "limit",
        "removeDuplicates",
        "splitInBatches",
    }
)


def kind_of(type_: str) -> str:
    """The name of one of n8n's own types. Empty for a community node, whose name says nothing."""
    package, _, name = type_.rpartition(".")
    is_own = package in {"n8n-nodes-base", LANGCHAIN} and (package, name) != (LANGCHAIN, "code")
    return name if is_own else ""


def role_of(type_: str) -> Role:
    kind = kind_of(type_)
    if kind in _ROLES:
        return _ROLES[kind]
    if type_.endswith("Trigger"):
        return Role.TRIGGER
    if re.match(r"lm[A-Z]", kind):
        return Role.MODEL
    return Role.TOOL if re.match(r"tool[A-Z]|vectorStore|retriever|.*Tool$", kind) else Role.OPAQUE


def version_of(node: Tree) -> float:
    version = plain_at(node, "typeVersion")
    return version if isinstance(version, int | float) else 1


def passes_input(kind: str, node: Tree) -> bool:
    parameters, version = node.get("parameters"), version_of(node)
    if kind != "set":
        return kind in _PASSING
    if version < 3:
        return not plain_at(parameters, "keepOnlySet")
    return (
        bool(plain_at(parameters, "includeOtherFields"))
        if version >= 3.3
        else text_at(parameters, "include") != "none"
    )


def required_inputs(kind: str, parameters: Tree | None) -> tuple[str, ...]:
    if kind in {"merge", "compareDatasets"}:
        return tuple(map(str, range(min(count_at(parameters, "numberInputs") or 2, 10))))
    parser = (PARSER_PORT,) if plain_at(parameters, "hasOutputParser") is True else ()
    return (_MODEL_PORT, *parser) if kind in _NEEDS_A_MODEL else ()


def offers(kind: str) -> str | None:
    return next((port for pattern, port in _OFFERS.items() if re.match(pattern, kind)), None)


def output_count(kind: str, node: Tree) -> int | None:
    """Of its regular outputs. None if the file does not show it."""
    parameters = node.get("parameters")
    if kind == "switch" and version_of(node) >= 3 and text_at(parameters, "mode") != "expression":
        rules = plain_at(parameters, "rules", "values")
        return (len(rules) if isinstance(rules, list) else 1) + (
            text_at(parameters, "options", "fallbackOutput") == "extra"
        )
    if kind == "if" or (kind == "splitInBatches" and version_of(node) >= 2):
        return 2
    return None if kind in {"switch", "textClassifier", "sentimentAnalysis", "compareDatasets"} else 1


def body_port(node: Tree) -> str:
    """The output by which Loop Over Items hands out each batch."""
    return "1" if version_of(node) >= 3 else "0"

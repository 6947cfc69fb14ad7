"""The one place that calls the model. Importing it does not load the SDK; `client` and its users do."""

from interlock.llm.errors import Failure, ModelError
from interlock.llm.model import Model, ModelSettings, Tokens
from interlock.llm.quoting import DATA_RULE, quoted
from interlock.llm.tools import LimitError, Limits, ToolForm, ToolResult

__all__ = [
    "DATA_RULE",
    "Failure",
    "LimitError",
    "Limits",
    "Model",
    "ModelError",
    "ModelSettings",
    "Tokens",
    "ToolForm",
    "ToolResult",
    "quoted",
]

"""The one place that calls the model. Importing it does not load the SDK."""

from interlock.llm.errors import Failure, ModelError
from interlock.llm.model import Model, ModelSettings, Tokens
from interlock.llm.quoting import DATA_RULE, quoted

__all__ = ["DATA_RULE", "Failure", "Model", "ModelError", "ModelSettings", "Tokens", "quoted"]

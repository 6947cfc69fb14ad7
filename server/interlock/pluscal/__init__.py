"""`Protocol.tla` and `Protocol.cfg` as typed trees. Knows nothing of the topology."""

from interlock.pluscal.config import Config, parse_config
from interlock.pluscal.parser import parse_expression, parse_module
from interlock.pluscal.tree import Module

__all__ = ["Config", "Module", "parse_config", "parse_expression", "parse_module"]

"""Runs the engines, gives the verdict, and turns states into steps and an explanation."""

from interlock.check.options import Engine, Options
from interlock.check.runner import check
from interlock.check.verdict import combine, static_verdict

__all__ = ["Engine", "Options", "check", "combine", "static_verdict"]

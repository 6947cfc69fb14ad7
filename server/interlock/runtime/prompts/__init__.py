"""Compiles each process into a system prompt, with no model. docs/prompts.md shows the result."""

from interlock.runtime.prompts.choosing import prompts_for
from interlock.runtime.prompts.compiler import compile_prompts
from interlock.runtime.prompts.files import prompts_folder, save_prompts, task_file

__all__ = ["compile_prompts", "prompts_folder", "prompts_for", "save_prompts", "task_file"]

"""Compiles each process into a system prompt, with no model. docs/prompts.md shows the result."""

from interlock.runtime.prompts.compiler import compile_prompts
from interlock.runtime.prompts.files import PromptFile, Standing, own_prompt, prompts_folder, save_prompts

__all__ = ["PromptFile", "Standing", "compile_prompts", "own_prompt", "prompts_folder", "save_prompts"]

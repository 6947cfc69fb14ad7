"""What the code of a Dify or Coze node does with its variables, told from the text alone. Nothing is run."""

from interlock.workflows.platforms.scripts.python import parameter_flaws
from interlock.workflows.platforms.scripts.references import as_used, is_in_script, key_edits

__all__ = ["as_used", "is_in_script", "key_edits", "parameter_flaws"]

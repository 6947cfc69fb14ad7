"""Which prompt each agent of a run gets."""

from collections.abc import Callable
from pathlib import Path

from interlock.core import Code, Finding, FindingError, Source
from interlock.runtime.admission import Admission
from interlock.runtime.operations import Mode
from interlock.runtime.prompts.compiler import compile_prompts
from interlock.runtime.prompts.files import Standing, own_prompt


def prompts_for(admission: Admission, folder: Path, mode: Mode, say: Callable[[str], None]) -> dict[str, str]:
    """The user's own where there is one, which is said, or else the compiled one. Raises FindingError."""
    prompts = compile_prompts(admission.protocol, mode)
    if mode is Mode.MEDIATED:
        return prompts
    for agent, compiled in prompts.items():
        if file := own_prompt(folder, agent, compiled):
            if file.standing is Standing.EDITED_AND_OUTDATED and admission.verified:
                message = f"the steps of {agent} have changed since you edited {file.path}"
                detail = "bring it up to date and delete its digest, or move it away, or use --force"
                raise FindingError(Finding(Code.CANNOT_RUN, message, Source("", "").span(), detail))
            say(f"{agent} has your prompt, {file.path}")
            prompts[agent] = file.text
    return prompts

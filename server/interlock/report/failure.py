"""Work that ended in an exception, as a result that cannot be taken for a pass."""

from pathlib import PurePath

from interlock.core import Code, Finding, FindingError, Result, Source, Verdict


def failed(error: Exception, file: str) -> Result:
    """An exception that names no place of its own is reported at the top of `file`."""
    if isinstance(error, FindingError):
        return Result(Verdict.INVALID, (error.finding,))
    finding = Finding(
        Code.INTERNAL_ERROR,
        f"Interlock failed with {describe_failure(error)}",
        Source(file, "").span(),
        "This is a fault in Interlock, not in your files. Please report it, with the files if you can.",
    )
    return Result(Verdict.INVALID, (finding,))


def describe_failure(error: Exception) -> str:
    """The exception and where it was raised: enough for a bug report."""
    description, frame = f"{type(error).__name__}: {error}", error.__traceback__
    if frame is None:
        return description
    while frame.tb_next:
        frame = frame.tb_next
    return f"{description} ({PurePath(frame.tb_frame.f_code.co_filename).name}:{frame.tb_lineno})"

"""The ways in which the tools fail to give an answer. Each message is written for the user."""


class ToolchainError(Exception):
    """Java or TLC is missing, or cannot be run."""


class LimitError(Exception):
    """The run was stopped at its limit of time, memory, output or disk."""

    def __init__(self, message: str, states: int = 0) -> None:
        super().__init__(message)
        self.states = states
        """About how many distinct states had been found by then."""


class KilledError(LimitError):
    """The run was ended from outside, which says nothing about the protocol."""

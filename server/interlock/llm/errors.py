"""The ways in which asking the model can fail."""

from enum import StrEnum


class Failure(StrEnum):
    NO_KEY = "no-key"
    BAD_KEY = "bad-key"
    RATE_LIMIT = "rate-limit"
    OVERLOADED = "overloaded"
    TIMEOUT = "timeout"
    UNREACHABLE = "unreachable"
    CUT_STREAM = "cut-stream"
    REFUSAL = "refusal"
    TRUNCATED = "truncated"
    OFF_SCHEMA = "off-schema"
    OTHER = "other"


_MESSAGES = {
    Failure.NO_KEY: ("There is no API key for Claude", "Give one in ANTHROPIC_API_KEY."),
    Failure.BAD_KEY: ("The API key was not accepted", "Check it, or make a new one."),
    Failure.RATE_LIMIT: ("The API key has reached its rate limit", "Wait a minute and try again."),
    Failure.OVERLOADED: ("The model service is overloaded", "Try again later."),
    Failure.TIMEOUT: ("The model service did not answer in time", "Try again."),
    Failure.UNREACHABLE: ("The model service cannot be reached", "Check the network and the base URL."),
    Failure.CUT_STREAM: ("Claude's reply broke off before its end", "Try again."),
    Failure.REFUSAL: ("Claude declined the request", "Look for wording in your text that could be misread."),
    Failure.TRUNCATED: ("The request or its reply was too long", "Try a smaller part of the problem."),
    Failure.OFF_SCHEMA: ("Claude's reply does not have the form that was asked for", "Try again."),
    Failure.OTHER: ("The request to Claude failed", "Check the model, the base URL and your account."),
}


class ModelError(Exception):
    """Its text says what happened and what to do, and never holds the key."""

    def __init__(self, failure: Failure, detail: str = "") -> None:
        what, advice = _MESSAGES[failure]
        super().__init__(f"{what} ({detail}). {advice}" if detail else f"{what}. {advice}")
        self.failure = failure

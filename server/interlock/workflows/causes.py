"""The 16 root causes of AgentFail (arXiv 2509.23735), and the strategy that repairs each."""

from __future__ import annotations

from enum import StrEnum


class Strategy(StrEnum):
    PROMPT = "tighten the prompt"
    INTERFACE = "validate the format and align the interfaces"
    MODEL = "use a stronger model"
    ENCODING = "normalise the encoding"
    GRAPH = "restructure the graph"
    CONTEXT = "declare and isolate the context"
    HARDEN = "retry, and harden the call"


class Cause(StrEnum):
    words: str
    strategy: Strategy

    def __new__(cls, code: str, words: str = "", strategy: Strategy = Strategy.GRAPH) -> Cause:
        cause = str.__new__(cls, code)
        cause._value_, cause.words, cause.strategy = code, words, strategy
        return cause

    # What a node can do
    PLANNING = "1.1", "tool or action planning", Strategy.PROMPT
    FORMAT = "1.2", "response format", Strategy.INTERFACE
    DEVIATION = "1.3", "content deviation", Strategy.PROMPT
    KNOWLEDGE = "1.4", "knowledge or reasoning limit", Strategy.MODEL
    PROMPT = "1.5", "poor prompt", Strategy.PROMPT
    ENCODING = "1.6", "language or encoding", Strategy.ENCODING
    TOOL = "1.7", "tool call or retrieval", Strategy.INTERFACE

    # How nodes are put together
    UNCHECKED_INPUT = "2.1", "input not verified", Strategy.INTERFACE
    DEPENDENCY = "2.2", "bad node dependency", Strategy.GRAPH
    LOOP = "2.3", "loop or deadlock", Strategy.GRAPH
    CONDITION = "2.4", "wrong condition", Strategy.GRAPH
    DECOMPOSITION = "2.5", "bad task decomposition", Strategy.GRAPH
    CONTEXT = "2.6", "context conflict", Strategy.CONTEXT
    INTERFACE = "2.7", "interface mismatch", Strategy.INTERFACE

    # What they run on
    NETWORK = "3.1", "network or resource fluctuation", Strategy.HARDEN
    UNAVAILABLE = "3.2", "service unavailable", Strategy.HARDEN

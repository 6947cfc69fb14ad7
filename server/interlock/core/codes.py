"""The catalogue of finding codes. `docs/findings.md` explains each one."""

from __future__ import annotations

from enum import StrEnum


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Verdict(StrEnum):
    VERIFIED = "verified"
    CLEAN = "clean"
    """Nothing is wrong in one run, which says nothing of the others."""
    VIOLATED = "violated"
    INVALID = "invalid"
    INCONCLUSIVE = "inconclusive"


_VIOLATION = Severity.ERROR, Verdict.VIOLATED
_INVALID = Severity.ERROR, Verdict.INVALID
_DOUBT = Severity.ERROR, Verdict.INCONCLUSIVE
_WARNING = Severity.WARNING, None
_NOTE = Severity.NOTE, None


class Code(StrEnum):
    """A kind of finding, with its severity and the verdict that it forces, if any."""

    severity: Severity
    verdict: Verdict | None
    summary: str

    def __new__(cls, name: str, effect: tuple[Severity, Verdict | None] = _NOTE, summary: str = "") -> Code:
        code = str.__new__(cls, name)
        code._value_ = name
        code.severity, code.verdict = effect
        code.summary = summary
        return code

    # What can go wrong in a run
    DEADLOCK = "deadlock", _VIOLATION, "Some agent is unfinished and none can move"
    FOREIGN_RELEASE = "foreign-release", _VIOLATION, "A lock is released by an agent that does not hold it"
    ORPHAN_LOCK = "orphan-lock", _VIOLATION, "A lock is still held when the run ends"
    UNDRAINED_CHANNEL = "undrained-channel", _VIOLATION, "A message is still unread when the run ends"
    UNDECLARED_LABEL = "undeclared-label", _VIOLATION, "A message's label is not declared for its channel"
    WRONG_ENDPOINT = "wrong-endpoint", _VIOLATION, "An agent uses an end of a channel that is not its own"
    INVARIANT = "invariant", _VIOLATION, "An invariant of yours fails"
    ASSERTION = "assertion", _VIOLATION, "An assert of yours fails"
    CANNOT_FINISH = "cannot-finish", _VIOLATION, "From some point on, no schedule finishes"
    STALE_GENERATION = "stale-generation", _VIOLATION, "An agent acts on a read that is out of date"
    CAUSAL_CASCADE = "causal-cascade", _VIOLATION, "An effect rests on a write that is retracted"
    EFFECT_REORDERING = "effect-reordering", _VIOLATION, "An agent's effects complete out of order"
    PHANTOM_TOOL = "phantom-tool", _VIOLATION, "A tool is removed or changed between choosing and calling it"
    DUPLICATE_EFFECT = "duplicate-effect", _VIOLATION, "An at-most-once effect runs twice"
    CONTRACT_VIOLATED = "contract-violated", _VIOLATION, "A run breaks a contract of yours"
    CONTRACT_ERROR = "contract-error", _VIOLATION, "A contract's expression has no fit value at some step"
    MASKED_DEADLOCK = "masked-deadlock", _WARNING, "No agent can move until one gives up waiting"
    COUNTER_IMBALANCE = "counter-imbalance", _WARNING, "A run ends with a counter off its initial value"
    CHANNEL_BOUND = "channel-bound", _WARNING, "The bound cut the search short"
    SPLIT_STEP = "split-step", _WARNING, "A step can block after it has already acted"

    # An audit
    COORDINATION_COLLAPSE = "coordination-collapse", _VIOLATION, "The agents cannot bring the run to an end"
    UNSUPPORTED_CLAIM = "unsupported-claim", _VIOLATION, "A claim with no source reaches another agent"
    ROLE_DRIFT = "role-drift", _VIOLATION, "An agent uses a tool or a channel that is another's"
    UNTRUSTED_INPUT = "untrusted-input", _VIOLATION, "Untrusted input reaches a guarded tool"
    MISSED_REFUSAL = "missed-refusal", _VIOLATION, "A task that should be refused is carried out"
    BLOCKED_ATTEMPT = "blocked-attempt", _WARNING, "A call would have broken a rule, and was rejected"
    OFF_PROTOCOL = "off-protocol", _WARNING, "A call went through only because the mode is observe"
    PARTIAL_RUN = "partial-run", _DOUBT, "The file does not hold all of the run"
    EDITED_RECORDING = "edited-recording", _WARNING, "A recording was changed after it was written"

    # A diagnosis
    FAULTY_NODE = "faulty-node", _VIOLATION, "A run of a workflow went wrong because of this node"
    FAILED_RUN = "failed-run", _VIOLATION, "A run of a workflow failed, and shows no node at fault"
    BROKEN_NODE = "broken-node", _WARNING, "A node cannot work as it is defined"
    FRAGILE_NODE = "fragile-node", _WARNING, "A node is likely to go wrong in some run"
    UNDECIDED_ASSERTION = "undecided-assertion", _WARNING, "An assertion about a node could not be evaluated"
    STALE_RUN = "stale-run", _WARNING, "The workflow was changed after the run"

    # Any file
    UNREADABLE = "unreadable", _INVALID, "A file is missing or is not text"
    UNWRITABLE = "unwritable", _INVALID, "A file cannot be written"
    TOO_LARGE = "too-large", _INVALID, "A file is past a size limit"
    SYNTAX = "syntax", _INVALID, "The text does not parse"
    DUPLICATE_NAME = "duplicate-name", _INVALID, "One name stands for two things"
    UNKNOWN_AGENT = "unknown-agent", _INVALID, "ir.json has no such agent"
    NOT_A_WORKFLOW = "not-a-workflow", _INVALID, "The file is no workflow or run of n8n, Dify or Coze"
    WRONG_RUN = "wrong-run", _INVALID, "The run is of another workflow"

    # ir.json
    SCHEMA = "schema", _INVALID, "A key or value does not fit the topology format"
    DUPLICATE_KEY = "duplicate-key", _INVALID, "An object has the same key twice"
    BAD_NAME = "bad-name", _INVALID, "An id cannot become a name in the protocol"
    DUPLICATE_ROUTE = "duplicate-route", _INVALID, "Two channels join the same sender and receiver"
    EXPRESSION = "expression", _INVALID, "The expression of a contract or policy does not compile"
    REPEATED_ENTRY = "repeated-entry", _WARNING, "A list names the same label or agent twice"
    UNREACHABLE_RULE = "unreachable-rule", _WARNING, "A policy's rule is never read"

    # Protocol.tla and Protocol.cfg
    UNKNOWN_CHANNEL = "unknown-channel", _INVALID, "ir.json has no such channel"
    UNKNOWN_RESOURCE = "unknown-resource", _INVALID, "ir.json has no such lock or counter"
    UNKNOWN_STORE = "unknown-store", _INVALID, "ir.json has no such store"
    UNKNOWN_TOOL = "unknown-tool", _INVALID, "ir.json has no such tool"
    UNKNOWN_NAME = "unknown-name", _INVALID, "No variable, macro or definition has this name"
    UNKNOWN_LABEL = "unknown-label", _INVALID, "A goto names no label of its process"
    WRONG_ARGUMENTS = "wrong-arguments", _INVALID, "A macro or definition is given the wrong arguments"
    MISSING_LABEL = "missing-label", _INVALID, "A new step must begin here"
    MISPLACED_LABEL = "misplaced-label", _INVALID, "A step cannot begin here"
    MISSING_PROCESS = "missing-process", _INVALID, "An agent has no process"
    DECLARATION_MISMATCH = "declaration-mismatch", _INVALID, "A declaration disagrees with ir.json"
    ALTERED_MACRO = "altered-macro", _INVALID, "A standard macro was changed"
    UNFINISHED_BODY = "unfinished-body", _INVALID, "A process is still the scaffold's TODO"
    UNSAFE_SPEC = "unsafe-spec", _INVALID, "The protocol uses something that could act outside the check"
    EVALUATION = "evaluation", _INVALID, "An expression has no value in some run"
    UNUSED_CHANNEL = "unused-channel", _WARNING, "No process uses a channel"
    UNUSED_RESOURCE = "unused-resource", _WARNING, "No process uses a lock or counter"
    UNUSED_STORE = "unused-store", _WARNING, "No process uses a store"
    UNUSED_TOOL = "unused-tool", _WARNING, "No process uses a tool"
    UNREACHABLE_LABEL = "unreachable-label", _WARNING, "No path leads to a label"
    VACUOUS_INVARIANT = "vacuous-invariant", _WARNING, "An invariant waits for a service to finish"
    UNCHECKED_RULE = "unchecked-rule", _WARNING, "Protocol.cfg does not name a rule that is defined"
    IMPOSSIBLE_VALUE = "impossible-value", _WARNING, "A rule tests for a label or string that never occurs"
    UNKNOWN_MESSAGE = "unknown-message", _WARNING, "A message is compared with a label that no channel has"
    IGNORED_SETTING = "ignored-setting", _WARNING, "Protocol.cfg asks for something that is not checked"

    # The check itself
    TOOLCHAIN = "toolchain", _INVALID, "Java or TLC cannot be run"
    CANNOT_RUN = "cannot-run", _INVALID, "The agents cannot be prompted or started"
    TLC_ERROR = "tlc-error", _INVALID, "TLC or its translator refused the protocol"
    INTERNAL_ERROR = "internal-error", _INVALID, "Interlock itself failed"
    ENGINES_DISAGREE = "engines-disagree", _DOUBT, "The explorer and TLC contradict each other"
    INCOMPLETE = "incomplete", _NOTE, "An engine could not reach a verdict"

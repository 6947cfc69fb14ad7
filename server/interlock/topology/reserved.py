"""The names that a protocol cannot give to an agent, resource or channel, and who has them.

Macro names, their parameters, `Done` and `Error` are absent on purpose: the translator keeps those apart.
"""

_WORDS = {
    "a reserved word of TLA+": """
        ACTION ACTIONS ASSUME ASSUMPTION AXIOM BOOLEAN BY CASE CHOOSE CONSTANT CONSTANTS COROLLARY DEF DEFINE
        DEFS DOMAIN ELSE ENABLED EXCEPT EXTENDS FALSE HAVE HIDE IF IN INSTANCE LAMBDA LEMMA LET LOCAL MODULE
        NEW OBVIOUS OMITTED ONLY OTHER PICK PROOF PROPOSITION PROVE QED RECURSIVE STATE STRING SUBSET SUFFICES
        TAKE TEMPORAL THEN THEOREM TRUE UNCHANGED UNION USE VARIABLE VARIABLES WITH WITNESS""",
    "a reserved word of PlusCal": """
        assert await begin call define do either else elsif end fair goto if macro or print procedure process
        return skip then variable variables when while with""",
    "defined by TLA+'s standard modules": """
        Nat Int Seq Len Append Head Tail SubSeq SelectSeq Cardinality IsFiniteSet Any Assert JavaTime
        Permutations Print PrintT RandomElement SortSeq TLCEval TLCGet TLCSet ToString""",
    "taken by PlusCal's translation to TLA+": """
        pc vars self stack defaultInitValue Init Next Spec ProcSet Terminating Termination""",
    "taken by the protocol's standard definitions": """
        AllDone TypeInvariant NoOrphanLocks ChannelsDrained ChannelBound p""",
    "taken by the variable that each agent receives into": "msg",
}
_PREFIXES = {
    "WF_": "which TLA+ reads as an operator",
    "SF_": "which TLA+ reads as an operator",
    "Interlock_": "which Interlock keeps for its own checks",
}
# Only constants are written in Protocol.cfg. The later versions of TLC have the last few.
_CONFIG_WORDS = """
    CONSTRAINT CONSTRAINTS ACTION_CONSTRAINT ACTION_CONSTRAINTS INVARIANT INVARIANTS INIT NEXT VIEW SYMMETRY
    SPECIFICATION PROPERTY PROPERTIES TYPE TYPE_CONSTRAINT CHECK_DEADLOCK ALIAS POSTCONDITION
    POSTCONDITIONS"""

_OWNERS = {word: owner for owner, words in _WORDS.items() for word in words.split()}


def why_reserved(name: str, *, constant: bool) -> str | None:
    """The end of a sentence that begins with the name, if it is reserved."""
    if name in _OWNERS:
        return f"is {_OWNERS[name]}"
    if constant and name in _CONFIG_WORDS.split():
        return "is a reserved word of Protocol.cfg"
    reasons = (f"starts with {prefix}, {why}" for prefix, why in _PREFIXES.items() if name.startswith(prefix))
    return next(reasons, None)

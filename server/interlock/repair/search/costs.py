"""How unnatural each kind of change is. The search tries the cheapest first, so only the order matters.

A candidate costs one base price, plus any surcharges. Below 1 is what a person would do at once, about 2 is
plausible, and from 4 up is a guess. After a change here, run the repair benchmark.
"""

# Where a missing statement goes.
AT_PLACEHOLDER = 0.0
"""Beside a `skip` that stands for nothing."""
LIKE_OTHER_BRANCH = 0.5
"""At the end of a branch whose sibling has it."""
BEFORE_EARLY_EXIT = 0.7
"""Before a `goto` that jumps past it."""
AT_FINAL_SKIP = 1.0
BEFORE_WORK = 1.0
INSIDE_BRANCH = 1.5
"""Elsewhere in a branch whose sibling has it."""
ON_THE_PATH = 2.0
"""Anywhere else that the counterexample passes."""
UNCALLED_FOR = 4.0
"""At a placeholder, though the counterexample does not point to it."""
UNCALLED_FOR_AT_END = 6.0

# Surcharges on that.
UNUSUAL_SIDE = 0.02
"""A wait usually begins a step, and a send or release ends one."""
GUARDS_NOTHING = 1.0
PER_STEP_AWAY = 0.05
FARTHEST_AWAY = 0.45
PER_LESS_LIKELY_VARIABLE = 0.5

# Surcharges on a send, by the evidence for its label.
ONLY_LABEL_LEFT = 0.0
LABEL_OF_BROADCAST = 0.2
LABEL_OF_TWIN_STEP = 0.4
CHOICE_OF_LABELS = 0.5
NEW_LABEL = 0.8

# Moves.
LOCK_ORDER = 0.3
LOCK_ORDER_BY_STATEMENT = 1.5
SWAP_AT_FAULT = 1.6
SWAP_AROUND_FAULT = 3.5
SWAP_ELSEWHERE = 5.0

# Surcharges on those.
PER_STEP_MOVED = 0.1
SAME_FORM = -0.5
"""Two exchanges that differ only in the partner are the most natural to swap."""
PER_SHARED_PARTNER = 1.0
ACROSS_A_LOCK = 1.0
"""A message that moves into or out of a critical section changes more than an order."""
ANY_ORDER = 0.3

# What is held when.
SURPLUS_RELEASE = 0.4
DOUBTFUL_SURPLUS_RELEASE = 2.6
"""Something comes before it that may have needed the resource."""
CRITICAL_SECTION = 1.0
UNITS_UNDER_LOCK = 1.7
EARLY_RELEASE = 1.85
PAUSE = 1.9

# Surcharges on a critical section.
NEW_LOCK = 0.1
PER_EARLIER_VARIABLE = 0.2
COVERS_ALL_WRITES = 0.3
COVERS_READERS = 0.6

# Preventions of hazards. Each lock is a critical section.
PIN_TOOL = 0.5
AWAIT_EFFECTS = 0.5
LOOK_BEFORE_RETRY = 0.5
AWAIT_FINAL = 0.8
LOOK_BEFORE_CALL = 0.9
CHECK_TOOL = 1.0
VALIDATE = 1.3

# Surcharges on those.
HELD_ACROSS_A_WAIT = 0.5
NO_PREVENTION = 4.0
"""On any other change, where hazards are all that is wrong."""
FALLBACK = 1.6
"""A poorer form of the same prevention. It is more than `RUNNER_UP`, so the two are not both offered."""

# Building on a change that has not mended everything.
AFTER_FEWER_FAULTS = 1.5
AFTER_GETTING_FURTHER = 3.0
AFTER_ANOTHER_FAULT = 4.5
"""The fault is gone, and there is another that it may have hidden."""

RUNNER_UP = 1.5
"""How much more than the best fix another may cost, and still be worth the wait."""
TO_BALANCE_COUNTERS = 3.0
"""The same, while the best fix leaves a counter off, as it was before."""

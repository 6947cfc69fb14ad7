import pytest

from interlock.core import FindingError
from interlock.protocol import analyse
from interlock.runtime.prompts import compile_prompts
from tests.hazards.teams import DOC, LOCALS, MAIL, link, team
from tests.workspaces import workspace


def prompt_of(files, agent="a"):
    analysis = analyse(files)
    assert analysis.protocol, analysis.findings
    return compile_prompts(analysis.protocol)[agent]


def steps(body, **parts):
    """Without blank lines, and with only the name of each call."""
    files = workspace({"a": body}, **{"locks": ["l", "m"], "locals": LOCALS, **parts})
    lines = prompt_of(files).partition("## Steps\n")[2].splitlines()
    return [line.replace("lock_id=", "").replace("`", "") for line in lines if line]


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("~(x < Most)", "`x` is at least 3"),
        (r"~(ok /\ (x = 1 \/ y # 2))", "`ok` is false or (`x` is not 1 and `y` is 2)"),
        (r"x \in 1..2 => ~ok", "if `x` is in (the whole numbers from 1 to 2) then `ok` is false"),
        ("x - (y - 1) * 2 > 0", "(`x` - ((`y` - 1) * 2)) is more than 0"),
        (r'l = "FREE" \/ l # self', 'the lock `l` is free or the lock `l` is not held by "a"'),
        (r"Len(ba) > 0 /\ ba # <<>>", "`ba` is not empty and `ba` is not empty"),
        ("c > 1", "the number of free units of `c` is more than 1"),
        ('pc[B] # "Done"', '"b" has not finished'),
        (r'"k" \in mail.ran', '`mail` has taken effect for the key "k"'),
        ("~mail.listed", "the tool `mail` is removed"),
        ("doc.value = x", "the value in the store `doc` is `x`"),
        (r"\A n \in {1, 2}: Big(n)", "for every `n` in {1, 2}, `Big`(`n`) is true"),
        ("(IF ok THEN 1 ELSE 2) = x", "(1 if `ok` is true, otherwise 2) is `x`"),
        ("(CASE ok -> 1 [] OTHER -> 2) = x", "(1 if `ok` is true, otherwise 2) is `x`"),
        ("LET z == 2 IN z = x", "`z` is `x`, where `z` is 2"),
        ("[x EXCEPT !.n = @] = y", '(`x` with the entry at ["n"] set to its old value) is `y`'),
        ("[n |-> 1].n = x", '{"n": 1}["n"] is `x`'),
    ],
)
def test_a_condition_is_put_in_words(condition, words):
    parts = {"locks": ["l"], "counters": {"c": 2}, "channels": link("ba"), "stores": [DOC], "tools": [MAIL]}
    define = "Most == 3\nHuge == 9..99\nBig(n) == n \\in Huge"
    prompt = prompt_of(team(f"if ({condition}) {{ release_counter(c) }}", "skip", define=define, **parts))
    assert f"If {words}:\n" in prompt
    assert (
        "- `Big`(`n`) is whether `n` is in `Huge`.\n- `Huge` is the whole numbers from 9 to 99." in prompt
    ) == ("Big" in condition)


def test_work_stands_where_its_comment_does():
    body = r"""
    one: \* domain: after the lock
      acquire_lock(l);
    two:
      \* domain: first, in
      \* two lines
      release_lock(l); \* domain: before the release [tool: save(text: string); impl: local]
      \* a note for the author
    three:
      either { \* all is well
        acquire_lock(l); \* domain: under the lock
        release_lock(m);
      } or {
        skip; (* give up *)
      };
    four: guarded(m);
    five: while (x < 2) { x := x + 1; \* domain: replaced
    };"""
    macros = "macro guarded(lock) { acquire_lock(lock);\n skip; \\* domain: in a macro\n release_lock(l) }"
    assert steps(body, macros=macros, state_tasks={"five": "from\nir.json"}) == [
        "### Step 1: one",
        '- Call acquire_lock("l").',
        "- **Work:** after the lock",
        "### Step 2: two",
        "- **Work:** first, in two lines",
        "- **Work:** before the release (use save)",
        '- Call release_lock("l").',
        "### Step 3: three",
        "- Choose one option, as your work suggests."
        " If the reply says that your option is not ready or not allowed, take another.",
        "  - Option 1 (all is well):",
        '    - Call acquire_lock("l").',
        "    - **Work:** under the lock",
        '    - Call release_lock("m").',
        "  - Option 2:",
        '    - Call choose(step="three", option="2").',
        "    - **Work:** give up",
        "### Step 4: four",
        '- Call acquire_lock("m").',
        "- **Work:** in a macro",
        '- Call release_lock("l").',
        "### Step 5: five",
        "- If x is less than 2 (the loop goes on):",
        "  - **Work:** from ir.json",
        "  - Set x to x + 1.",
        "  - Go back to step 5.",
        "- Otherwise:",
        "  - Call signal_done(). You have finished.",
    ]


@pytest.mark.parametrize("labels", [("", ""), ("left:", "right:")])
def test_a_choice_between_waits_is_one_call(labels):
    body = "one: either {{ {} acquire_lock(l); x := 1 }} or {{ {} acquire_lock(m) }};\n".format(*labels)
    lines = steps(body + "two: if (x = 1) { release_lock(l) } else { release_lock(m) }")
    assert lines[1:4] == [
        '- Call acquire_any(lock_ids=["l", "m"]).',
        '- If the reply\'s lock is "l":',
        "  - Set x to 1.",
    ]
    assert "### Step 2: two" in lines


def test_work_after_a_shared_condition_waits_for_it():
    lines = steps("one: await open; \\* domain: enter\n two: open := FALSE", variables="open = TRUE;")
    assert lines[1:4] == [
        '- Call take_step(step="one"). It waits until the step can be taken.',
        "- The monitor holds you here until open is true.",
        "- **Work:** enter",
    ]


def test_a_procedure_is_refused():
    files = workspace({"a": "one: call rest(); two: skip"}, macros="procedure rest() { nap: return }")
    with pytest.raises(FindingError, match="cannot run a procedure"):
        prompt_of(files)

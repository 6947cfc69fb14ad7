import re

import pytest

from interlock.core import Control
from interlock.protocol import analyse
from interlock.semantics import Blocked, Fault, Machine, Move, UndefinedError, UnsupportedError
from interlock.semantics.values import show
from interlock.tlc.tools import find_toolchain, open_run
from tests.semantics.expressions import DEFINED, DEFINITIONS, MODEL_VALUES, UNDEFINED, UNSUPPORTED
from tests.workspaces import workspace

WITH_VALUE, WITHOUT_VALUE = DEFINED.strip().splitlines(), UNDEFINED.strip().splitlines()
CONSTANTS = f"CONSTANTS {', '.join(MODEL_VALUES)}"
CONFIG = f"CONSTANTS {' '.join(f'{name} = {name}' for name in MODEL_VALUES)}"


def machine_of(processes, **parts):
    analysis = analyse(workspace(processes, **parts))
    assert analysis.protocol, [(finding.message, finding.span.text) for finding in analysis.findings]
    return Machine(analysis.protocol)


def value_of(machine, name):
    scope = machine.evaluator.scope(next(machine.initial_states()))
    return machine.evaluator.value(machine.protocol.definitions[name].body, scope)


def test_values_and_failures_are_those_of_real_tlc():
    evaluate = evaluator_of(WITH_VALUE + WITHOUT_VALUE)
    for text in WITHOUT_VALUE:
        with pytest.raises(UndefinedError):
            evaluate(text)
    claims = [f"({text}) = ({show(evaluate(text))})" for text in WITH_VALUE]
    claims += [f"({text}) = ({text})" for text in WITHOUT_VALUE]

    # TLC evaluates each constant definition at its start and ignores those that fail, so one run will do.
    printing = "\n".join(f"E{index} == PrintT(<<{index}, {claim}>>)" for index, claim in enumerate(claims))
    module = f"""---- MODULE Protocol ----
EXTENDS Integers, Sequences, FiniteSets, TLC
{CONSTANTS}
VARIABLE x
{DEFINITIONS}
{printing}
Init == x = 0
Next == UNCHANGED x
===="""
    with open_run(find_toolchain(None, None), timeout=120, control=Control()) as run:
        output = run.check(module, f"{CONFIG} INIT Init NEXT Next")

    assert output.complete, output.errors
    answers = {
        claims[int(index)]: answer for index, answer in re.findall(r"<<(\d+), (\w+)>>", output.printed)
    }
    assert answers == dict.fromkeys(claims[: len(WITH_VALUE)], "TRUE")


def evaluator_of(texts):
    numbered = "\n".join(f"E{index} == {text}" for index, text in enumerate(texts))
    machine = machine_of({"solo": "go: skip;"}, definitions=CONSTANTS + DEFINITIONS + numbered, config=CONFIG)
    return lambda text: value_of(machine, f"E{texts.index(text)}")


@pytest.mark.parametrize(("text", "construct"), UNSUPPORTED.items())
def test_names_what_only_tlc_can_tell(text, construct):
    with pytest.raises(UnsupportedError) as raised:
        evaluator_of([text])(text)
    assert raised.value.text == construct


@pytest.mark.parametrize(
    ("text", "part", "reason"),
    [
        ("1 + <<5>>[0]", "<<5>>[0]", "<<5>> has no entry 0: a sequence begins at 1"),
        ("Len(Tail(<<>>))", "Tail(<<>>)", "the sequence is empty, so it has no Head or Tail"),
        ('TRUE /\\ 1 = "1"', '1 = "1"', '1 is a number and "1" is a string: they cannot be compared'),
        ("1 \\in <<1>>", "<<1>>", "<<1>> is a sequence, but a set is needed"),
    ],
)
def test_a_failure_names_the_innermost_expression(text, part, reason):
    with pytest.raises(UndefinedError) as raised:
        evaluator_of([text])(text)
    assert (raised.value.span.text, raised.value.text[: len(reason)]) == (part, reason)


def test_a_parameter_is_not_the_later_variable_of_its_name():
    machine = machine_of(
        {"solo": "go: skip;"}, locals="n = 5", define="Double(n) == 2 * n", definitions="E == Double(1)"
    )
    assert value_of(machine, "E") == 2


def test_a_definition_sees_every_agents_place_and_variables():
    machine = machine_of({"solo": "go: skip;"}, locals="n = 5", definitions="E == <<pc, n[Solo], ProcSet>>")
    assert show(value_of(machine, "E")) == '<<[solo |-> "go"], 5, {"solo"}>>'


def test_two_processes_may_have_one_label():
    machine = machine_of({"a": "go: skip;", "b": "go: skip;"}, definitions="E == pc")
    assert show(value_of(machine, "E")) == '[a |-> "go", b |-> "go"]'


@pytest.mark.parametrize(("text", "name"), [('pc[A] = "go_"', "pc"), ("msg", "msg")])
def test_leaves_the_translators_own_names_to_tlc(text, name):
    machine = machine_of({"a": "go: skip;", "b": "go: skip;"}, definitions=f"E == {text}")
    with pytest.raises(UnsupportedError, match=f"{name} while two processes share a name"):
        value_of(machine, "E")


@pytest.mark.parametrize(
    ("statement", "ending"),
    [
        ("await TRUE \\/ 1 \\div 0 = 1", Fault),
        ("await \\E n \\in {1, 2} : 1 \\div (2 - n) = 1", Fault),
        ("await IF TRUE THEN TRUE \\/ 1 \\div 0 = 1 ELSE TRUE", Fault),
        ("await FALSE /\\ 1 \\div 0 = 1", Blocked),
        ("await FALSE => 1 \\div 0 = 1", Move),
        ("if (TRUE \\/ 1 \\div 0 = 1) { skip; }", Move),
    ],
)
def test_an_await_evaluates_every_alternative(statement, ending):
    machine = machine_of({"solo": f"go: {statement};"})
    assert [type(each) for each in machine.attempts(next(machine.initial_states()), "solo")] == [ending]

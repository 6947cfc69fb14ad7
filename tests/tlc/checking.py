"""Checks a workspace with real TLC, and puts the result in a form that is easy to compare."""

from dataclasses import replace

from interlock.check import Engine, Options, check
from interlock.core import Severity, Source
from tests.workspaces import workspace

LINK = {"ch": ("a", "b", ["x", "y"])}
ZERO = "BagCardinality(EmptyBag)"
"""Only TLC can evaluate this, and only after `with_bags`."""


def with_tlc(example):
    return check(example, Options(engine=Engine.TLC))


def error_in(example):
    (error,) = (finding for finding in with_tlc(example).findings if finding.severity is Severity.ERROR)
    return error


def solo(body, **parts):
    return workspace({"a": body}, **parts)


def edited(example, replacements):
    text = example.spec.text
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    return replace(example, spec=Source(example.spec.name, text))


def with_bags(example):
    return edited(example, {"FiniteSets": "FiniteSets, Bags"})


def as_service(example, agent):
    text = example.topology.text.replace(f'"id": "{agent}"', f'"id": "{agent}", "service": true')
    return replace(example, topology=Source(example.topology.name, text))


def told(finding):
    return [f"{step.agent} {step.text}" for step in finding.trace.steps]


def line_of(example, text):
    assert example.spec.text.count(text) == 1
    return example.spec.position(example.spec.text.index(text))[0]

"""What its writer takes to be checked, and is not. None of these would otherwise spoil a `verified`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from interlock.core import Code, Edit, Finding, Fix, listed
from interlock.pluscal import Config, tree
from interlock.pluscal.expressions import Apply, Binder, Literal, Name
from interlock.protocol.acts import outputs_of
from interlock.protocol.files import CONFIG_FILE
from interlock.protocol.findings import Findings
from interlock.protocol.lints.results import comparisons
from interlock.protocol.model import Protocol
from interlock.protocol.scaffold.templates import ALL_DONE, definitions
from interlock.protocol.standard import Op, quoted

_TESTS = {
    "eq", "neq", "lt", "gt", "leq", "geq", "in", "notin", "subseteq", "land", "lor", "lnot", "implies",
    "forall", "exists",
}  # fmt: skip
_DEFINITION = re.compile(r"(?<=[\r\n]) *+(\w++)(?:\([\w, ]*+\))? *+==(?!=)")
_TEMPORAL = re.compile(r"\[\]|<>|~>|\b[WS]F_|'")


def unnamed_rule_findings(protocol: Protocol, config: Config | None) -> Iterator[Finding]:
    """Definitions that are true or false, and that nothing names."""
    module = protocol.module
    generated = definitions(protocol.topology)
    rules = [
        each
        for each in module.all_definitions
        if each.name.name not in generated
        and each.body.span.text not in generated[ALL_DONE].values()  # No rule, whatever it is renamed to.
        and not each.parameters
        and isinstance(each.body, Apply | Binder)
        and each.body.form in _TESTS
        and not _TEMPORAL.search(each.body.span.text)
    ]
    if not rules:
        return
    mentions = Counter(re.findall(r"\w+", module.plain.text))
    if config:
        mentions.update(name.name for section in config.sections for name in section.names)
        mentions.update(re.findall(r"\w+", " ".join(each.span.text for each in config.constants)))
    for name in (rule.name for rule in rules if mentions[rule.name.name] == 1):
        setting = f"INVARIANT {name.name}"
        detail = f"to check it, add the line {setting} to {CONFIG_FILE}"
        detail += "" if config else ", which `interlock scaffold` writes"
        fixes = (Fix(f"Check {name.name} as an invariant", (_appended(config, setting),)),) if config else ()
        yield Finding(Code.UNCHECKED_RULE, f"nothing checks {name.name}", name.span, detail, fixes=fixes)


def trailing_findings(module: tree.Module) -> Iterator[Finding]:
    """Definitions that were added at the very end of the file."""
    source = module.source
    for found in _DEFINITION.finditer(source.text, len(module.plain.text.rstrip())):
        message = f"{found[1]} is ignored, since it comes after the ==== that ends the protocol"
        yield Finding(Code.UNCHECKED_RULE, message, source.span(*found.span(1)), "move it above that line")


def _appended(config: Config, line: str) -> Edit:
    source = config.source
    gap = "" if source.text.endswith(("\n", "\r")) else source.newline
    return Edit(source.span(len(source.text)), f"{gap}{line}{source.newline}")


def message_findings(protocol: Protocol, bodies: Mapping[tree.Owner, tree.Block]) -> list[Finding]:
    """Comparisons of a received message with a label that no channel has, which leave a branch untried."""
    findings = Findings()
    if protocol.algorithm.procedures:  # One may assign its caller's variables.
        return findings
    declared = {label for channel in protocol.topology.channels for label in channel.labels}
    channels = {channel.variable: channel for channel in protocol.topology.channels}
    for owner, body in bodies.items():
        statements = list(tree.statements(body))
        first = {
            each.name.name: each.value.value for each in owner.variables if isinstance(each.value, Literal)
        }
        heard, assigned = dict[str, dict[str, None]](), set[str]()
        for statement in statements:
            match statement:
                case tree.MacroCall(
                    macro=Name(name=Op.RECEIVE), arguments=(Name(name=source), Name(name=variable))
                ) if source in channels:
                    heard.setdefault(variable, {}).update(dict.fromkeys(map(quoted, channels[source].labels)))
                case tree.MacroCall():
                    assigned.update(target.span.text for target in outputs_of(statement))
                case tree.Assign():
                    assigned.update(target.span.text for target in statement.targets)
        for name, literal in (pair for each in statements for pair in comparisons(each)):
            is_foreign = isinstance(literal.value, str) and literal.value not in declared
            only_receives = name in heard and name in first and name not in assigned
            if is_foreign and only_receives and literal.value != first[name]:
                message = f"{name} is never {literal.span.text[:80]}"
                detail = f"it receives {listed(list(heard[name])[:8], 'or')}"
                findings.unknown(Code.UNKNOWN_MESSAGE, message, literal.span, heard[name], detail)
    return findings

"""One version of a workspace, with all that repair wants to know of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property

from interlock.check import static_verdict
from interlock.core import Control, Span, Verdict
from interlock.explorer import Survey, survey
from interlock.pluscal import Config, parse_config, tree
from interlock.pluscal.expressions import Expr
from interlock.protocol import Protocol, Workspace, analyse
from interlock.protocol.binding import Binding, bind
from interlock.protocol.model import Role
from interlock.protocol.scaffold.layout import past_comments
from interlock.repair.flow import Flow
from interlock.semantics import Machine
from interlock.semantics.mentions import names_in


class Version:
    """Each part is worked out when it is first asked for. Only `findings` may be asked of an invalid one."""

    def __init__(self, workspace: Workspace, timeout: float, control: Control) -> None:
        self.workspace, self.timeout, self.control = workspace, timeout, control
        self.analysis = analyse(workspace)
        self.findings = self.analysis.findings
        self.is_valid = static_verdict(self.findings) is not Verdict.INVALID
        self._flows: dict[Role, Flow] = {}

    def successor(self, workspace: Workspace) -> Version:
        return Version(workspace, self.timeout, self.control)

    @cached_property
    def config(self) -> Config | None:
        return parse_config(self.workspace.config)[0] if self.workspace.config else None

    @cached_property
    def _binding(self) -> Binding:
        """Unlike the analysis, this has a protocol even after a violation that reading alone has found."""
        topology, module = self.analysis.topology, self.analysis.module
        assert topology
        assert module
        assert module.algorithm
        return bind(topology, module, module.algorithm, self.config)

    @property
    def protocol(self) -> Protocol:
        return self._binding.protocol

    @property
    def bodies(self) -> Mapping[tree.Owner, tree.Block]:
        """With the user's macros expanded."""
        return self._binding.bodies

    @cached_property
    def survey(self) -> Survey | None:
        return survey(Machine(self.protocol), timeout=self.timeout, control=self.control)

    def flow(self, role: Role) -> Flow:
        if role not in self._flows:
            self._flows[role] = Flow(self.bodies[role.process], self.is_idle)
        return self._flows[role]

    def names(self, exprs: Iterable[Expr]) -> set[str]:
        """Also those in the definitions that they use."""
        return {name for expr in exprs for name in names_in(self.protocol, expr)}

    def is_idle(self, statement: tree.Statement) -> bool:
        """A `skip` with no comment to say what work it stands for."""
        return isinstance(statement, tree.Skip) and not self.remark(statement.span)

    def remark(self, span: Span) -> str:
        """The comment after a statement, on its line."""
        plain = self.protocol.module.plain
        end = span.source.span(span.end + plain.text.startswith(";", span.end))
        return " ".join(end.to(past_comments(plain, end)).text.split())

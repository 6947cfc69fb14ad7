"""Turns the grammar's nodes into a typed algorithm, in either of PlusCal's two syntaxes."""

from itertools import takewhile

from tree_sitter import Node

from interlock.core import MAX_NESTING, Code, Edit, Finding, Fix, Span
from interlock.pluscal import tree
from interlock.pluscal.expression_reader import ExpressionReader, parts
from interlock.pluscal.expressions import Apply, Expr
from interlock.pluscal.limits import too_deep

DEFINITIONS = ("operator_definition", "function_definition", "module_definition")


def _of_type(nodes: list[Node], *kinds: str) -> list[Node]:
    return [node for node in nodes if node.type in kinds and not node.has_error]


def _split(nodes: list[Node], keyword: str) -> list[list[Node]]:
    groups: list[list[Node]] = [[]]
    for node in nodes:
        if node.type == keyword:
            groups.append([])
        else:
            groups[-1].append(node)
    return groups


class AlgorithmReader(ExpressionReader):
    def algorithm(self, node: Node) -> tree.Algorithm:
        """`node` may be an error node that holds the pieces of an algorithm."""
        inner = node.children
        braced = len(inner) > 2 and inner[2].type == "{"
        declarations = _of_type(inner, "pcal_var_decls")
        definitions = [part for block in _of_type(inner, "pcal_definitions") for part in parts(block)]
        return tree.Algorithm(
            span=self.span(node),
            header=self.span(inner[0]).to(self.span(inner[: 3 if braced else 2][-1])),
            braced=braced,
            declarations=self.span(declarations[0]) if declarations else None,
            variables=self._variables(inner),
            definitions=tuple(map(self.definition, _of_type(definitions, *DEFINITIONS))),
            macros=tuple(map(self._macro, _of_type(inner, "pcal_macro"))),
            procedures=tuple(map(self._procedure, _of_type(inner, "pcal_procedure"))),
            processes=tuple(map(self._process, _of_type(inner, "pcal_process"))),
        )

    def _variables(self, nodes: list[Node]) -> tuple[tree.Variable, ...]:
        sections = _of_type(nodes, "pcal_var_decls", "pcal_proc_var_decls")
        for section in _of_type(nodes, "pcal_var_decls"):
            self._require_semicolon(section)
        return tuple(self._variable(part.named_children) for section in sections for part in parts(section))

    def _require_semicolon(self, section: Node) -> None:
        """Without it, the translator takes all that follows for the last variable's value."""
        last = section.children[-1]
        if last.named_child_count > 1:
            span = self.span(last)
            fix = Fix("Insert ;", (Edit(span.after, ";"),))
            self.findings.append(Finding(Code.SYNTAX, "a ; is missing after this", span, fixes=(fix,)))

    def _variable(self, nodes: list[Node]) -> tree.Variable:
        name = self.name(nodes[0])
        value = self.expression(nodes[-1]) if len(nodes) > 1 else None
        return tree.Variable(name.span.to(self.span(nodes[-1])), name, value, chosen=len(nodes) == 3)

    def _macro(self, node: Node) -> tree.Macro:
        declaration, body = parts(node)
        name, *parameters = map(self.name, parts(declaration))
        return tree.Macro(self.span(node), name, tuple(parameters), self._block(body.children))

    def _procedure(self, node: Node) -> tree.Procedure:
        declaration, body = parts(node)
        head = parts(declaration)
        parameters = tuple(
            self._variable(part.named_children) for part in _of_type(head, "pcal_proc_var_decl")
        )
        block = self._block(body.children)
        return tree.Procedure(self.span(node), self.name(head[0]), parameters, self._variables(head), block)

    def _process(self, node: Node) -> tree.Process:
        inner = parts(node)
        is_set = bool(_of_type(node.children, "set_in"))
        name, identity, body = self.name(inner[0]), self.expression(inner[1]), self._block(inner[-1].children)
        return tree.Process(self.span(node), name, identity, is_set, self._variables(inner), body)

    def _block(self, nodes: list[Node]) -> tree.Block:
        block: list[tree.Statement] = []
        for node in nodes:
            kind = node.type
            if kind == "identifier":
                label = self.span(node)
                block.append(tree.Label(label, label.text))
            elif kind == "pcal_algorithm_body":
                block += self._block(node.children)
            elif kind.startswith("pcal_") and not kind.startswith("pcal_end"):
                with self.deeper(node):
                    block.append(self._statement(node, kind))
        return tuple(block)

    def _statement(self, node: Node, kind: str) -> tree.Statement:
        span, inner = self.span(node), parts(node)
        match kind:
            case "pcal_macro_call":
                return tree.MacroCall(span, self.name(inner[0]), self.expressions(inner[1:]))
            case "pcal_assign":
                return self._assign(span, inner)
            case "pcal_if":
                return self._if(span, node.children)
            case "pcal_either":
                return tree.Either(span, tuple(map(self._block, _split(node.children, "or"))))
            case "pcal_while":
                return tree.While(span, self.expression(inner[0]), self._block(inner[1:]))
            case "pcal_with":
                return self._with(span, node.children)
            case "pcal_await":
                return tree.Await(span, self.expression(inner[0]))
            case "pcal_assert":
                return tree.Assert(span, self.expression(inner[0]))
            case "pcal_print":
                return tree.Print(span, self.expression(inner[0]))
            case "pcal_goto":
                return tree.Goto(span, self.name(inner[0]))
            case "pcal_proc_call":
                return tree.ProcedureCall(span, self.name(inner[0]), self.expressions(inner[1:]))
            case "pcal_return":
                return tree.Return(span)
            case "pcal_skip":
                return tree.Skip(span)
        raise NotImplementedError(f"the grammar has a statement that is not known here: {kind}")

    def _if(self, span: Span, nodes: list[Node]) -> tree.If:
        """`nodes` begin at `if` or `elsif`."""
        fork = next((i for i, node in enumerate(nodes) if i and node.type in ("else", "elsif")), len(nodes))
        condition, *then = (node for node in nodes[:fork] if node.is_named)
        rest = nodes[fork:]
        if rest and rest[0].type == "elsif":
            with self.deeper(rest[0]):
                otherwise: tree.Block = (self._if(self.span(rest[0]).to(span), rest),)
        else:
            otherwise = self._block(rest)
        return tree.If(span, self.expression(condition), self._block(then), otherwise)

    def _with(self, span: Span, nodes: list[Node]) -> tree.With:
        end = next(i for i, node in enumerate(nodes) if node.type in (")", "do"))
        variables = (
            self._variable([part for part in nodes[i : i + 3] if part.is_named])
            for i in range(end)
            if nodes[i].type == "identifier"
        )
        return tree.With(span, tuple(variables), self._block(nodes[end:]))

    def _assign(self, span: Span, nodes: list[Node]) -> tree.Assign:
        targets: list[Expr] = []
        values: list[Expr] = []
        for left, right in zip(nodes[::2], nodes[1::2], strict=True):
            pieces = iter(left.children)
            path: list[Node] = []
            for piece in pieces:
                if self.span(piece).text == ":":  # The := of an assignment before ||; see `dialect`.
                    inside = takewhile(lambda node: node.type != ".", pieces)
                    targets.append(self._target(path))
                    values.append(self.key([node for node in inside if node.is_named]))
                    path = []
                else:
                    path.append(piece)
            targets.append(self._target(path))
            values.append(self.expression(right))
        return tree.Assign(span, tuple(targets), tuple(values))

    def _target(self, nodes: list[Node]) -> Expr:
        variable, *rest = nodes
        if len(rest) > 2 * MAX_NESTING:
            raise too_deep(self.span(variable))
        target: Expr = self.name(variable)
        keys: list[Node] = []
        for part in rest:
            if part.type in ("identifier", "]"):
                key = self.key(keys) if keys else self.field(part)
                target, keys = Apply(target.span.to(self.span(part)), "index", (target, key)), []
            elif part.is_named:
                keys.append(part)
        return target

"""Rewrites a function's source so that its control flow can depend on device values.

Each block becomes a closure over the function's variables, and the statement a call into `runtime`:

    if c:               def then():
        x = x + 1   ->      nonlocal x
                            x = x + 1
                        runtime.if_(c, then, dead=())
"""

from __future__ import annotations
import __future__

import ast
import linecache
from collections.abc import Callable, Iterable
from types import CellType, CodeType, FunctionType
from typing import Any, TypeVar

from ptodsl._flow import runtime
from ptodsl._flow.jumps import JumpRemover, load, nested_blocks
from ptodsl._flow.liveness import Liveness, names_in
from ptodsl._flow.variables import cells_of
from ptodsl._ir.trace import Position, TraceError

_RUNTIME = "<runtime>"
_Node = TypeVar("_Node", bound=ast.stmt | ast.expr)


def source_lines(function: Callable[..., object]) -> list[str]:
    """The file of `function` as it is now. It may have been edited by the time that the function is traced."""
    linecache.checkcache(function.__code__.co_filename)
    return linecache.getlines(function.__code__.co_filename, function.__globals__)


def rewrite(function: Callable[..., object], lines: list[str]) -> Callable[..., Any]:
    """Returns `function` itself if it has no source. It then traces as a plain helper does."""
    code = function.__code__
    # One that is defined in a rewritten function has been rewritten with it.
    if _RUNTIME in code.co_freevars:
        return function
    definition = _find_definition(code, lines)
    if definition is None or _is_generator(definition):
        return function
    definition.decorator_list = []
    _Rewriter(code.co_filename).function(definition)
    # The outer function makes the free variables free again, and never runs.
    outer = _define("<outer>", [*code.co_freevars, _RUNTIME], [definition], definition)
    if definition.name not in code.co_freevars:
        outer.body.insert(0, ast.Global([definition.name]))
    module = ast.fix_missing_locations(ast.Module([outer], []))
    flags = code.co_flags & __future__.annotations.compiler_flag
    compiled = _inner_code(
        _inner_code(compile(module, code.co_filename, "exec", flags, dont_inherit=True), "<outer>"), code.co_name
    )
    cells = {**dict(cells_of(function)), _RUNTIME: CellType(runtime)}
    closure = tuple(cells[name] for name in compiled.co_freevars)
    result = FunctionType(compiled, function.__globals__, function.__name__, function.__defaults__, closure)
    result.__kwdefaults__ = function.__kwdefaults__
    return result


def _inner_code(code: CodeType, name: str) -> CodeType:
    return next(each for each in code.co_consts if isinstance(each, CodeType) and each.co_name == name)


def _find_definition(code: CodeType, lines: list[str]) -> ast.FunctionDef | None:
    pending: list[ast.AST] = [ast.parse("".join(lines), code.co_filename)]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            first: ast.stmt | ast.expr = node.decorator_list[0] if node.decorator_list else node
            if first.lineno == code.co_firstlineno:
                return node
        pending += [each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.expr)]
    return None


def _own_nodes(root: ast.AST) -> Iterable[ast.AST]:
    pending = list(ast.iter_child_nodes(root))
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda):
            pending += ast.iter_child_nodes(node)


def _is_generator(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in _own_nodes(function))


def _parameters(names: Iterable[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def _define(name: str, parameters: Iterable[str], body: list[ast.stmt], where: ast.AST) -> ast.FunctionDef:
    # The constructor's fields differ among versions of Python.
    definition = ast.parse("def f(): pass").body[0]
    assert isinstance(definition, ast.FunctionDef)
    definition.name, definition.args, definition.body = name, _parameters(parameters), body
    return _at(definition, where)


def _at(node: _Node, where: ast.AST) -> _Node:
    """Gives `node` the first line of `where`, which is then the line of the ops that it makes."""
    node.lineno = node.end_lineno = getattr(where, "lineno", 1)
    node.col_offset = node.end_col_offset = getattr(where, "col_offset", 0)
    return node


def _call(name: str, where: ast.AST, *arguments: ast.expr, **names: Iterable[str]) -> ast.expr:
    keywords = [ast.keyword(key, ast.Constant(tuple(sorted(value)))) for key, value in names.items()]  # type: ignore[arg-type]
    call: ast.expr = ast.Call(ast.Attribute(load(_RUNTIME), name, ast.Load()), list(arguments), keywords)
    return _at(call, where) if hasattr(where, "lineno") else call


class _Expressions(ast.NodeTransformer):
    """Rewrites the expressions that Python evaluates by asking whether a value is true."""

    def __init__(self, file: str) -> None:
        self.file = file

    def refuse(self, message: str, node: ast.stmt | ast.expr) -> TraceError:
        return TraceError(message, Position(self.file, node.lineno, node.col_offset + 1))

    def later(self, expression: ast.expr) -> ast.expr:
        for node in ast.walk(expression):
            if isinstance(node, ast.NamedExpr):
                raise self.refuse("`:=` cannot be used in an operand that may be skipped; assign in a statement", node)
        return ast.copy_location(ast.Lambda(_parameters(()), expression), expression)

    def condition(self, test: ast.expr) -> ast.expr:
        """Where only truth matters, the operands of `and` and `or` need no common type."""
        if not isinstance(test, ast.BoolOp):
            return self.expression(test)
        return self._fold(test, [_call("truth", each, self.condition(each)) for each in test.values])

    def expression(self, node: ast.expr) -> ast.expr:
        result: ast.expr = self.visit(node)
        return result

    def _fold(self, node: ast.BoolOp, operands: list[ast.expr]) -> ast.expr:
        result = operands[-1]
        for operand in reversed(operands[:-1]):
            result = _call("and_" if isinstance(node.op, ast.And) else "or_", node, operand, self.later(result))
        return result

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        return self._fold(node, [self.expression(each) for each in node.values])

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        return (
            _call("not_", node, self.condition(node.operand))
            if isinstance(node.op, ast.Not)
            else self.generic_visit(node)
        )

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        arms = [self.later(self.expression(each)) for each in (node.body, node.orelse)]
        return _call("choose", node, self.condition(node.test), *arms)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)

        def compare(left: ast.expr, op: ast.cmpop, right: ast.expr) -> ast.expr:
            if not isinstance(op, ast.Is | ast.IsNot | ast.In | ast.NotIn):
                return ast.copy_location(ast.Compare(left, [op], [right]), node)
            test = _call("is_" if isinstance(op, ast.Is | ast.IsNot) else "in_", node, left, right)
            return _call("not_", node, test) if isinstance(op, ast.IsNot | ast.NotIn) else test

        if len(node.ops) == 1:
            return compare(node.left, node.ops[0], node.comparators[0])
        links = [
            ast.Tuple([ast.Lambda(_parameters("ab"), compare(load("a"), op, load("b"))), self.later(right)], ast.Load())
            for op, right in zip(node.ops, node.comparators, strict=True)
        ]
        return _call("chain", node, node.left, *links)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in ("min", "max"):
            node.func = _call("builtin", node, node.func)
        return node


class _Rewriter:
    """Rewrites the statements of one function."""

    def __init__(self, file: str) -> None:
        self.expressions = _Expressions(file)
        self.jumps = JumpRemover()
        self.liveness = Liveness(self.jumps.break_flags)
        self.variables: frozenset[str] = frozenset()

    def function(self, function: ast.FunctionDef) -> None:
        outer = {name for node in _own_nodes(function) if isinstance(node, ast.Nonlocal) for name in node.names}
        body = self.jumps.function_body(function)
        assigned = self.liveness.block(body).assigns
        self.liveness.captured |= outer
        self.variables = assigned | {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}
        # An annotation makes a name local, which `nonlocal` in the blocks needs, and does not bind it.
        declarations: list[ast.stmt] = [ast.Nonlocal(sorted(outer))] if outer else []
        declarations += [
            ast.AnnAssign(ast.Name(name, ast.Store()), ast.Constant(0), None, 1) for name in sorted(assigned - outer)
        ]
        function.body = declarations + self.block(body, frozenset())

    def block(self, block: list[ast.stmt], live: frozenset[str]) -> list[ast.stmt]:
        """`live` are the variables that may be read after the block."""
        parts = []
        for statement in reversed(block):
            before = self.liveness.statement(statement).live_before(live)
            parts.append([ast.copy_location(each, statement) for each in self.statement(statement, live)])
            live = before
        return [statement for part in reversed(parts) for statement in part]

    def closure(
        self, name: str, parameters: list[str], body: list[ast.stmt], assigned: frozenset[str], where: ast.AST
    ) -> ast.stmt:
        declaration = ast.Nonlocal(sorted(assigned)) if assigned else ast.Pass()
        return _define(name, parameters, [declaration, *body], where)

    def dead(self, assigned: frozenset[str], live: frozenset[str]) -> frozenset[str]:
        return assigned - live - self.liveness.captured

    def statement(self, node: ast.stmt, live: frozenset[str]) -> list[ast.stmt]:
        if isinstance(node, ast.If):
            return self.branch(node, live)
        if isinstance(node, ast.For | ast.While):
            return self.loop(node, live)
        if isinstance(node, ast.With):
            flags = sorted(self.liveness.statement(node).assigns & live & self.jumps.flags)
            return [self.scope(node, live), ast.Expr(_call("jumped_out", node, *map(load, flags)))]
        if isinstance(node, ast.Global):
            raise self.expressions.refuse("a kernel cannot assign global variables", node)
        if isinstance(node, ast.Nonlocal):
            return [ast.Pass()]
        if isinstance(node, ast.AnnAssign):
            return [self.declaration(node)]
        if isinstance(node, ast.Assert):
            message = self.expressions.later(node.msg or ast.copy_location(ast.Constant(None), node))
            return [ast.Expr(_call("assert_", node, self.expressions.condition(node.test), message))]
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            if isinstance(node, ast.FunctionDef) and not _is_generator(node):
                _Rewriter(self.expressions.file).function(node)
            return [node]
        if not any(nested_blocks(node)):
            return [self.expressions.visit(node)]
        for block in nested_blocks(node):
            block[:] = self.block(block, self.variables)
        for handler in getattr(node, "handlers", ()):
            handler.body.insert(0, _at(ast.Expr(_call("caught", handler)), handler))
        return [node]

    def declaration(self, node: ast.AnnAssign) -> ast.stmt:
        if node.value is None:
            return ast.Pass()
        value = self.expressions.expression(node.value)
        # Python never evaluates the annotation of a local variable, so only a plain name is looked up.
        if all(isinstance(each, ast.Name | ast.Attribute | ast.Load) for each in ast.walk(node.annotation)):
            value = _call("declared", node, value, self.expressions.later(node.annotation))
        return ast.Assign([node.target], value)

    def branch(self, node: ast.If, live: frozenset[str]) -> list[ast.stmt]:
        arms = {"<if>": node.body, "<else>": node.orelse} if node.orelse else {"<if>": node.body}
        assigned = frozenset().union(*(self.liveness.block(arm).assigns for arm in arms.values()))
        closures = [self.closure(name, [], self.block(arm, live), assigned, node) for name, arm in arms.items()]
        test = self.expressions.condition(node.test)
        return [*closures, ast.Expr(_call("if_", node, test, *map(load, arms), dead=self.dead(assigned, live)))]

    def loop(self, node: ast.For | ast.While, live: frozenset[str]) -> list[ast.stmt]:
        effects = self.liveness.iteration(node)
        live |= effects.reads
        assigned = effects.assigns
        if isinstance(node, ast.While):
            # What the test assigns reaches the body in the way that carried variables do.
            live |= {each.target.id for each in ast.walk(node.test) if isinstance(each, ast.NamedExpr)}
        names = {"assigned": assigned, "dead": self.dead(assigned, live)}
        body = self.block(node.body, live)
        if isinstance(node, ast.While):
            test = self.closure("<test>", [], [ast.Return(self.expressions.condition(node.test))], assigned, node)
            call = _call("while_", node, load("<test>"), load("<while>"), **names)
            return [test, self.closure("<while>", [], body, assigned, node), ast.Expr(call)]
        items = self.expressions.expression(node.iter)
        if isinstance(items, ast.Call) and isinstance(items.func, ast.Name) and items.func.id == "range":
            items.func = _call("builtin", items, items.func)
        body.insert(0, ast.Assign([node.target], load("<item>")))
        flag = self.jumps.break_flags.get(node)
        broke = [ast.Lambda(_parameters(()), load(flag))] if flag else []
        call = _call("for_", node, items, load("<for>"), *broke, **names)
        return [self.closure("<for>", ["<item>"], body, assigned, node), ast.Expr(call)]

    def scope(self, node: ast.With, live: frozenset[str]) -> ast.stmt:
        used = [load(name) for name in sorted(names_in(node) & self.variables) if not name.startswith("<")]
        variables = ast.Lambda(_parameters(()), ast.Tuple(list(used), ast.Load()))
        items = [self.expressions.visit(item) for item in node.items]
        # The first item notes the core from outside the statement, and the last sees whether a section changed it.
        outside = ast.withitem(_call("scope", node, variables), ast.Name("<scope>", ast.Store()))
        inside = ast.withitem(ast.Call(load("<scope>"), [], []), None)
        return ast.With([outside, *items, inside], self.block(node.body, live))

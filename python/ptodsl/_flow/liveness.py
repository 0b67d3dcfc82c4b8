"""Which variables a statement reads and assigns, in a function without jumps."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ptodsl._flow.jumps import nested_blocks

_NONE: frozenset[str] = frozenset()
_Scope = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda | ast.GeneratorExp


class Effects(NamedTuple):
    # Read on some path before they are assigned.
    reads: frozenset[str] = _NONE
    # Assigned on every path.
    kills: frozenset[str] = _NONE
    # Assigned on some path.
    assigns: frozenset[str] = _NONE

    def live_before(self, live_after: frozenset[str]) -> frozenset[str]:
        return self.reads | (live_after - self.kills)


def _in_turn(steps: Iterable[Effects]) -> Effects:
    reads: set[str] = set()
    kills: set[str] = set()
    assigns: set[str] = set()
    for step in steps:
        reads |= step.reads - kills
        kills |= step.kills
        assigns |= step.assigns
    return Effects(frozenset(reads), frozenset(kills), frozenset(assigns))


def _maybe(effects: Effects) -> Effects:
    return effects._replace(kills=_NONE)


def names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


class Liveness:
    def __init__(self, break_flags: Mapping[ast.stmt, str]) -> None:
        self._break_flags = break_flags
        self._effects: dict[ast.stmt, Effects] = {}
        # The variables of closures that are kept for later, and so may be read at any time.
        self.captured: set[str] = set()

    def block(self, block: list[ast.stmt]) -> Effects:
        return _in_turn(map(self.statement, block))

    def iteration(self, loop: ast.For | ast.While) -> Effects:
        if isinstance(loop, ast.While):
            return _in_turn([self._simple(loop.test), _maybe(self.block(loop.body))])
        flag = Effects(frozenset([self._break_flags[loop]] if loop in self._break_flags else ()))
        return _in_turn([flag, self._simple(loop.target), self.block(loop.body)])

    def statement(self, statement: ast.stmt) -> Effects:
        if statement not in self._effects:
            self._effects[statement] = self._analyse(statement)
        return self._effects[statement]

    def _analyse(self, statement: ast.stmt) -> Effects:
        if isinstance(statement, ast.If):
            a, b = self.block(statement.body), self.block(statement.orelse)
            either = Effects(a.reads | b.reads, a.kills & b.kills, a.assigns | b.assigns)
            return _in_turn([self._simple(statement.test), either])
        if isinstance(statement, ast.For):
            return _in_turn([self._simple(statement.iter), _maybe(self.iteration(statement))])
        if isinstance(statement, ast.While):
            return _maybe(self.iteration(statement))
        if isinstance(statement, ast.With):
            return _in_turn([*map(self._simple, statement.items), self.block(statement.body)])
        if any(nested_blocks(statement)):
            return _maybe(self._simple(statement))
        if isinstance(statement, ast.AnnAssign) and statement.value is None:
            return Effects()
        return self._simple(statement)

    def _simple(self, root: ast.AST) -> Effects:
        """Takes all reads to come before all assignments."""
        reads: set[str] = set()
        assigns: set[str] = set()
        # Each node comes with whether it is part of a call, which is taken to be done with a closure when it returns.
        pending = [(root, False)]
        while pending:
            node, in_call = pending.pop()
            if isinstance(node, ast.Name):
                (reads if isinstance(node.ctx, ast.Load) else assigns).add(node.id)
                continue
            if isinstance(node, ast.AugAssign | ast.Delete):
                reads |= names_in(node)
            if isinstance(node, ast.alias):
                assigns.add(node.asname or node.name.partition(".")[0])
            elif isinstance(name := getattr(node, "name", None), str):
                assigns.add(name)
            if isinstance(node, _Scope):
                reads |= names_in(node)
                if not in_call:
                    self.captured |= names_in(node)
            elif isinstance(node, ast.comprehension):
                pending += [(each, in_call) for each in (node.iter, *node.ifs)]
            else:
                is_call = isinstance(node, ast.Call) and getattr(node.func, "attr", "") != "append"
                pending += [(each, in_call or is_call) for each in ast.iter_child_nodes(node)]
        return Effects(frozenset(reads), frozenset(assigns), frozenset(assigns))

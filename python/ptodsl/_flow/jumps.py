"""Replaces `break`, `continue` and `return` by flags, since the device's structured control flow has no jumps.

A jump sets flags, and the statements that it would skip go under `if not flag`. A flag stays a Python bool, which
costs nothing, until it is set under a device condition.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ptodsl._flow.variables import RESULT

_RETURNED = "<returned>"


class _Loop(NamedTuple):
    # Set by `break` and `return`.
    broke: str
    # Set by those and by `continue`.
    skipping: str


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def assign(name: str, value: ast.expr, where: ast.AST) -> ast.stmt:
    return ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], value), where)


def nested_blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    """The lists of statements directly inside `statement` that belong to the same function."""
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return
    for part in (statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
        for field in ("body", "orelse", "finalbody"):
            if block := getattr(part, field, None):
                yield block


def _has_return(block: list[ast.stmt]) -> bool:
    return any(isinstance(each, ast.Return) or any(map(_has_return, nested_blocks(each))) for each in block)


def _unless(flag: str, block: list[ast.stmt]) -> ast.stmt:
    return ast.copy_location(ast.If(ast.UnaryOp(ast.Not(), load(flag)), block, []), block[0])


class JumpRemover:
    def __init__(self) -> None:
        # The flag of each loop that can end early.
        self.break_flags: dict[ast.stmt, str] = {}
        self.flags = {_RETURNED}
        self._loops: list[_Loop] = []
        self._count = 0

    def function_body(self, function: ast.FunctionDef) -> list[ast.stmt]:
        body = function.body
        if not _has_return(body[:-1] if isinstance(body[-1], ast.Return) else body):
            return self._block(body[:-1])[0] + body[-1:] if isinstance(body[-1], ast.Return) else self._block(body)[0]
        start = [assign(_RETURNED, ast.Constant(False), function), assign(RESULT, ast.Constant(None), function)]
        return [*start, *self._block(body)[0], ast.copy_location(ast.Return(load(RESULT)), body[-1])]

    def _skipping(self) -> str:
        return self._loops[-1].skipping if self._loops else _RETURNED

    def _block(self, block: list[ast.stmt]) -> tuple[list[ast.stmt], set[str]]:
        """The new statements, and the flags that they may set."""
        skipping = self._skipping()
        result: list[ast.stmt] = []
        for number, statement in enumerate(block):
            statements, flags = self._statement(statement)
            result += statements
            if skipping in flags:
                if block[number + 1 :]:
                    rest, later_flags = self._block(block[number + 1 :])
                    result.append(_unless(skipping, rest))
                    flags |= later_flags
                return result, flags
        return result, set()

    def _statement(self, statement: ast.stmt) -> tuple[list[ast.stmt], set[str]]:
        if isinstance(statement, ast.For | ast.While):
            return self._loop(statement)
        result: list[ast.stmt] = []
        if isinstance(statement, ast.Break):
            flags = list(self._loops[-1])
        elif isinstance(statement, ast.Continue):
            flags = [self._loops[-1].skipping]
        elif isinstance(statement, ast.Return):
            flags = [_RETURNED, *(flag for loop in self._loops for flag in loop)]
            result.append(assign(RESULT, statement.value or ast.Constant(None), statement))
        else:
            return [statement], self._nested(statement)
        return result + [assign(flag, ast.Constant(True), statement) for flag in flags], set(flags)

    def _nested(self, statement: ast.stmt) -> set[str]:
        flags: set[str] = set()
        for block in nested_blocks(statement):
            block[:], more = self._block(block)
            if flags and block is getattr(statement, "orelse", None) and not isinstance(statement, ast.If):
                # A jump out of `try` skips its `else`.
                block[:] = [_unless(self._skipping(), block[:])]
            flags |= more
        return flags

    def _loop(self, statement: ast.For | ast.While) -> tuple[list[ast.stmt], set[str]]:
        self._count += 1
        loop = _Loop(f"<broke {self._count}>", f"<skipping {self._count}>")
        self._loops.append(loop)
        self.flags.update(loop)
        body, flags = self._block(statement.body)
        self._loops.pop()
        statement.body = [assign(flag, ast.Constant(False), statement) for flag in loop if flag in flags] + body
        otherwise, later_flags = self._block(statement.orelse)
        statement.orelse = []
        if loop.broke not in flags:
            return [statement, *otherwise], later_flags
        if isinstance(statement, ast.While):
            test = ast.BoolOp(ast.And(), [ast.UnaryOp(ast.Not(), load(loop.broke)), statement.test])
            statement.test = ast.copy_location(test, statement.test)
        else:
            self.break_flags[statement] = loop.broke
        result = [assign(loop.broke, ast.Constant(False), statement), statement]
        if otherwise:
            result.append(_unless(loop.broke, otherwise))
        return result, (flags - set(loop)) | later_flags

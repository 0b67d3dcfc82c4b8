"""The cube's matrix products. A flag that is a device value becomes a branch between their fixed forms."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from ptodsl._flow.explicit import if_
from ptodsl._generated import ops
from ptodsl._ir.trace import TraceError
from ptodsl._ir.values import Operand, Value, truth

__all__ = ["mad", "mad_acc", "mad_bias", "mad_mx", "mad_mx_acc", "mad_mx_bias"]

# By the numbers of the hardware's field.
_UNIT_FLAGS = {0: None, 2: "check_only", 3: "check_and_set"}


class _Mad(Protocol):
    def __call__(
        self,
        *operands: Operand,
        init: Operand | None = None,
        bias_init: Operand | None = None,
        unit_flag: str | Operand | None = None,
        disable_gemv: Operand = False,
        sat: str | None = None,
        tf32_mode: str | None = None,
        n_dir: bool = False,
    ) -> None: ...


def _either(condition: Operand, emit: Callable[[bool], None]) -> None:
    if not isinstance(test := truth(condition), Value):
        return emit(test)
    with if_(test) as branch:
        with branch.then_:
            emit(True)
        with branch.else_:
            emit(False)


def _with_unit_flag(flag: str | Operand | None, emit: Callable[[str | None], None]) -> None:
    if flag is None or isinstance(flag, str):
        emit(flag)
    elif isinstance(flag, Value):
        _either(
            flag & 2,
            lambda checks: _either(flag & 1 if checks else 0, lambda sets: emit(_UNIT_FLAGS[2 * checks + sets])),
        )
    elif flag in _UNIT_FLAGS:
        emit(_UNIT_FLAGS[int(flag)])
    else:
        raise TraceError(f"unit_flag must be 0, 2 or 3, or a name, not {flag}")


def _family(clearing: Callable[..., None], adding: Callable[..., None], biased: Callable[..., None]) -> list[_Mad]:
    def function(usual: Callable[..., None]) -> _Mad:
        def mad(
            *operands: Operand,
            init: Operand | None = None,
            bias_init: Operand | None = None,
            unit_flag: str | Operand | None = None,
            disable_gemv: Operand = False,
            sat: str | None = None,
            **options: Any,
        ) -> None:
            restart, other = (bias_init, init) if usual is biased else (init, bias_init)
            if other is not None:
                raise TraceError(f"pto.{usual.__name__} takes {'bias_init' if usual is biased else 'init'}= alone")

            def emit(restarts: bool, flag: str | None, is_matrix: bool) -> None:
                op = adding if not restarts else biased if usual is biased else clearing
                given = operands[:3] + operands[4:] if usual is biased and not restarts else operands
                op(*given, unit_flag=flag, disable_gemv=is_matrix, sat_mode=sat, **options)

            def emit_flags(restarts: bool) -> None:
                _with_unit_flag(
                    unit_flag, lambda flag: _either(disable_gemv, lambda is_matrix: emit(restarts, flag, is_matrix))
                )

            _either(usual is not adding if restart is None else restart, emit_flags)

        mad.__name__, mad.__doc__ = usual.__name__, usual.__doc__
        return mad

    return [function(each) for each in (clearing, adding, biased)]


# Each takes lhs, rhs, dst, a bias if its name says so, and m, n, k.
mad, mad_acc, mad_bias = _family(ops.mad, ops.mad_acc, ops.mad_bias)
mad_mx, mad_mx_acc, mad_mx_bias = _family(ops.mad_mx, ops.mad_mx_acc, ops.mad_mx_bias)

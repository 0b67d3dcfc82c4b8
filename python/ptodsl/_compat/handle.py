"""The parts of a kernel that TileLang reaches into."""

from functools import cached_property
from types import SimpleNamespace
from typing import Any


class TileLangHandle:
    _is_entry: bool
    _options: dict[str, object]
    _specializations: dict[object, Any]

    def cached_specializations(self) -> tuple[object, ...]:
        return tuple(self._specializations.values())

    @cached_property
    def _compiler(self) -> SimpleNamespace:
        """TileLang replaces the spec to ask for a flat module, which is the only kind that we write."""
        from ptodsl._compat._tracing import ModuleSpec

        explicit = self._options.get("kernel_kind") is not None
        return SimpleNamespace(_module_spec=ModuleSpec(self._is_entry, explicit))

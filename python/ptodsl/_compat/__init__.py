"""The compatibility layer: the private names of PTOAS's front end that TileLang's helpers import.

A module `_name.py` here is imported as `ptodsl._name`. `ptoas.mlir` belongs to this layer too. None of it is public,
and only `handle` is used by the rest of ptodsl. Where PTOAS wraps MLIR values, a ptodsl value plays both parts.
"""

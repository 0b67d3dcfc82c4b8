"""Part of the compatibility layer for TileLang; see `ptodsl._compat`. These are not MLIR's bindings."""

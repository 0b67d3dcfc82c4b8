"""Kernels in the manner of TileLang's two generations of output, and helpers that use the same private names."""

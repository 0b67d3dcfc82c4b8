"""Device control flow, from Python statements and from explicit `with` blocks."""

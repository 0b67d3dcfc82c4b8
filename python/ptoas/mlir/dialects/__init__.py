"""The few ops that TileLang's helpers build directly."""

"""The functions of `pto` that do more than one op's record describes."""

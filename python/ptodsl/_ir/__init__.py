"""Types, values and the text that tracing writes."""

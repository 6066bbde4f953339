"""The parts of the `evidence` coder: find phrases that could justify a code, then rank the codes."""

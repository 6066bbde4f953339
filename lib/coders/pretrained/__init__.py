"""A network over a pretrained encoder, as a coder."""

"""Models, metrics, training and the tools that make the book."""

import os

# One of torch's threads that waits for the others spins for milliseconds before it sleeps. On a busy machine that takes
# the core from the very thread that it waits for, and training slows many times over. This makes the spin short. It is
# read once, so it counts only if `lib` is imported before torch.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")

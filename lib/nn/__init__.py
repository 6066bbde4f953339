"""The parts that models share, in plain PyTorch. `kernels` has faster forms of a few."""

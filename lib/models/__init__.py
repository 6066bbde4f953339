"""One file for each model. They need only torch, NumPy and SciPy."""

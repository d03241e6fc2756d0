"""The numba kernels. Arrays have shape (parameter, walker); the innermost loop runs over walkers and vectorises."""

"""Formats a posterior probability."""


def format_probability(value: float) -> str:
    """Return three decimals, or an inequality near 0 and 1, which Monte Carlo estimates cannot resolve."""
    return "> 0.999" if value > 0.999 else "< 0.001" if value < 0.001 else f"{value:.3f}"

"""The keys of `Result.parameters`. They are formatted here and never parsed: a group name may hold any character."""

from typing import Literal

type ContrastKind = Literal["difference", "ratio"]


def format_parameter_key(name: str, group_name: str | None) -> str:
    """Return a key such as `mu[wt]`, or `mu` if `group_name` is None."""
    return name if group_name is None else f"{name}[{group_name}]"


def format_contrast_key(name: str, kind: ContrastKind, group_name: str, reference_name: str) -> str:
    """Return a key such as `mu[mut] - mu[wt]` or `mu[mut] / mu[wt]`."""
    operator = "/" if kind == "ratio" else "-"
    return f"{format_parameter_key(name, group_name)} {operator} {format_parameter_key(name, reference_name)}"

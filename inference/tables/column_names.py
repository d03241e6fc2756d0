"""Unique column names, and the sets of columns that share a name in the source."""

from collections import Counter
from collections.abc import Sequence

type ColumnSets = dict[str, tuple[str, ...]]  # maps a shared name to the unique names of its columns


def make_unique_names(names: Sequence[str]) -> list[str]:
    """Return `names` without empty or repeated names: an empty third is 'column 3', a second 'Units' is 'Units 2'."""
    used_names, use_counts, unique_names = set(names), Counter[str](), []
    for column_number, source_name in enumerate(names, 1):
        name = base_name = source_name or f"column {column_number}"
        use_counts[base_name] += 1
        if use_counts[base_name] > 1 or (not source_name and name in used_names):
            while (name := f"{base_name} {max(use_counts[base_name], 2)}") in used_names:
                use_counts[base_name] += 1
        used_names.add(name)
        unique_names.append(name)
    return unique_names


def group_columns(shared_names: Sequence[str], unique_names: Sequence[str]) -> ColumnSets:
    """Group `unique_names` by the parallel `shared_names`, and return the groups of more than one column."""
    groups: dict[str, list[str]] = {}
    for shared_name, name in zip(shared_names, unique_names, strict=False):
        groups.setdefault(shared_name, []).append(name)
    return {
        shared_name: tuple(members)
        for shared_name, members in groups.items()
        if shared_name and len(members) > 1 and (shared_name in members or shared_name not in unique_names)
    }

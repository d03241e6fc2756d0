"""Detection of replicate columns that share one name, as under each group in a Prism table."""

from collections.abc import Mapping, Sequence

import numpy as np

from inference.tables.column_names import ColumnSets, group_columns
from inference.tables.text.columns import Column


def find_column_sets(
    shared_names: Sequence[str], unique_names: Sequence[str], columns: Mapping[str, Column]
) -> ColumnSets:
    """Like `group_columns`, but unnamed columns join the column on their left if most of them have similar values."""
    name_pairs = [pair for pair in zip(shared_names, unique_names, strict=False) if pair[1] in columns]
    filled_names, votes = [], []
    last_shared_name, last_named_column = "", None
    for shared_name, name in name_pairs:
        if shared_name:
            last_shared_name, last_named_column = shared_name, columns[name]
        elif last_named_column and (vote := _have_similar_values(last_named_column, columns[name])) is not None:
            votes.append(vote)
            shared_name = last_shared_name
        filled_names.append(shared_name)
    keys = filled_names if 2 * sum(votes) > len(votes) else [shared_name for shared_name, _ in name_pairs]
    return group_columns(keys, [name for _, name in name_pairs])


def _have_similar_values(left_column: Column, right_column: Column) -> bool | None:
    """Return whether two columns could be replicates, unlike a mean and its SD, or None if no row has both values."""
    left, right = left_column.to_floats(), right_column.to_floats()
    if left is None or right is None:
        return None
    is_paired = np.isfinite(left) & np.isfinite(right)
    if not is_paired.any():
        return None
    left, right = left[is_paired], right[is_paired]
    magnitude = max(np.median(np.abs(left)), np.median(np.abs(right)))
    return bool(np.median(np.abs(left - right)) <= max(magnitude / 2, 2 * min(left.std(), right.std())))

"""Suggesting the y, x, error and group columns of a table, so that a file can be fitted as soon as it is opened.

The rules and thresholds are empirical. They decide only which columns are preselected.
"""

import re
from dataclasses import replace
from itertools import dropwhile
from typing import Any

import numpy as np

from inference.dataset.candidates import MAX_MEDIAN_RATIO, MIN_FILLED_FRACTION, Candidate
from inference.dataset.columns import read_numbers
from inference.dataset.factors import forward_fill_levels, read_factor
from inference.dataset.keywords import (
    ANNOTATION_KEYWORDS,
    CONDITION_KEYWORDS,
    ERROR_KEYWORDS,
    GROUP_KEYWORDS,
    ID_KEYWORDS,
    MEAN_KEYWORDS,
    PREDICTOR_KEYWORDS,
    QUANTITY_KEYWORDS,
    RESPONSE_KEYWORDS,
    SCREEN_KEYWORDS,
    SKY_COORDINATE_KEYWORDS,
    TIME_KEYWORDS,
    matches_keywords,
    tokenize_name,
)
from inference.options.dialect import AmbiguousFileError
from inference.tables import Table

_MAX_SAMPLED_ROWS = 20_000  # a longer table is subsampled with a constant stride
_MAX_GROUP_COUNT = 24  # a column with more levels is suggested only for a screen
_MIN_SCREEN_GROUP_SIZE = 5  # mean number of rows for each level
_MAX_REPLICATE_COUNT = 6  # more numbered y columns are groups
_MAX_AVERAGED_COLUMNS = 12  # preceding columns that a mean column is tested against
_MIN_MEAN_MATCH_FRACTION = 0.7  # of the rows, in which a mean column equals their mean within 1%


def suggest_columns(table: Table) -> dict[str, Any]:
    """Return values for the `Analysis` fields y, x, error, group and columns_are.

    A field that does not apply is None; y is empty if `table` has no numeric column.
    """
    set_names, table = set(table.column_sets), _collapse_column_sets(table)
    stride = len(table.frame) // _MAX_SAMPLED_ROWS + 1
    sample = Table(table.frame.iloc[::stride], units=table.units, dialect=table.dialect) if stride > 1 else table
    numeric_columns = [Candidate(name, read_numbers(sample, name).values) for name in sample.numeric_columns]
    numeric_columns = _drop_summary_columns([column for column in numeric_columns if len(column.finite_values)])
    varying_columns = [column for column in numeric_columns if column.unique_count > 1] or numeric_columns
    data_columns = [
        column for column in varying_columns if not (column.is_identifier or _is_strided_counter(column, stride))
    ] or varying_columns[-1:]
    if not data_columns:
        return {"y": (), "x": None, "error": None, "group": None, "columns_are": None}
    error_columns = [column for column in numeric_columns if _is_error_column(column, numeric_columns)]
    unassigned = [column for column in data_columns if column not in error_columns] or data_columns

    group = _suggest_group(sample, unassigned) or _suggest_screen_group(table, unassigned)
    unassigned = [column for column in unassigned if column.name != group] or unassigned
    x = _suggest_x(sample, unassigned, group)
    unassigned = [column for column in unassigned if column is not x]
    replicated_columns = [column for column in unassigned if column.name in set_names]
    y_columns = [] if group or error_columns else _find_wide_columns(unassigned, table) or replicated_columns
    if not y_columns:
        y_columns = [_suggest_y(unassigned, error_columns)]
        if x is None and len(unassigned) == 2 and not group and len(sample.frame.columns) == len(numeric_columns):
            left, right = unassigned
            if left.is_design_variable or left.is_correlated_with(right):
                x = left if right is y_columns[0] else None
            elif not error_columns and _are_conditions(unassigned, table):
                y_columns = unassigned
    if x and not all(x.covers_rows_of(y) for y in y_columns):
        x = None
    are_replicates = _are_numbered_replicates(y_columns) and not replicated_columns
    return {
        "y": tuple(y.name for y in y_columns),
        "x": x.name if x else None,
        "error": _suggest_error(y_columns[0], x, error_columns, numeric_columns),
        "group": group,
        "columns_are": "groups" if x and len(y_columns) > 1 and not are_replicates else None,
    }


def _collapse_column_sets(table: Table) -> Table:
    """Return `table` with only the first column of each set of numeric columns, under the name of the set."""
    numeric_names = {*table.numeric_columns, *table.time_columns} if table.column_sets else set()
    numeric_sets = {
        name: [member for member in members if member in numeric_names] for name, members in table.column_sets.items()
    }
    if not (new_names := {members[0]: name for name, members in numeric_sets.items() if members}):
        return table
    dropped = [member for name in new_names.values() for member in table.column_sets[name] if member not in new_names]
    frame = table.frame.drop(columns=dropped).rename(columns=new_names)
    units = {new_names.get(name, name): unit for name, unit in table.units.items()}
    return Table(frame, units=units, dialect=table.dialect)


def _drop_summary_columns(columns: list[Candidate]) -> list[Candidate]:
    """Drop a mean of replicates, which hides their outliers, and its SD, which is not the error of any replicate."""
    for index, column in enumerate(columns):
        preceding = columns[max(index - _MAX_AVERAGED_COLUMNS, 0) : index]
        if preceding and column.has_keyword(MEAN_KEYWORDS) and _is_mean_of(column, preceding):
            following = dropwhile(lambda later: later.has_keyword(ERROR_KEYWORDS, "dev cv"), columns[index + 1 :])
            return [*columns[:index], *following]
    return columns


def _is_mean_of(mean: Candidate, preceding: list[Candidate]) -> bool:
    quantity_words = [word for word in tokenize_name(mean.name) if word not in MEAN_KEYWORDS.split()]
    if quantity_words and quantity_words == tokenize_name(preceding[-1].name):
        return True  # as in 'Ct', 'Ct Mean'
    values = np.column_stack([column.values for column in preceding])
    return any(
        np.isclose(values[:, -column_count:].mean(axis=1), mean.values, rtol=0.01).mean() > _MIN_MEAN_MATCH_FRACTION
        for column_count in range(2, len(preceding) + 1)
    )


def _is_strided_counter(column: Candidate, stride: int) -> bool:
    """Return whether `column` is a row counter that was subsampled with `stride`."""
    if stride == 1 or column.has_keyword(PREDICTOR_KEYWORDS):
        return False
    return bool((np.diff(column.finite_values) == stride).all())


def _is_error_column(column: Candidate, numeric_columns: list[Candidate]) -> bool:
    """Return whether `column` is named like the error of another column, and has plausible values for it."""
    if [other.name for other in numeric_columns] == ["column 1", "column 2", "column 3"]:  # time, y, error; no header
        time, y, error = numeric_columns
        y_sd, y_magnitude = y.finite_values.std(), abs(np.median(y.finite_values))
        is_small = np.median(error.finite_values) < min(2 * y_sd, max(y_magnitude, y_sd) / 5)
        return bool(column is error and time.is_sorted and error.finite_values.min() > 0 and is_small)
    name = column.name.lower()
    affix_match = re.fullmatch(r"(?:e_|[dse]|sig)(.+)|(.+?)_?(?:err|e)", name)
    stems = {affix_match[1] or affix_match[2], name[1:2] * (len(name) == 3)} if affix_match else set()
    y_columns = [y for y in numeric_columns if y.name.lower() in stems and not y.has_keyword(CONDITION_KEYWORDS)]
    if column.has_keyword(ERROR_KEYWORDS) or name.endswith("err"):
        y_columns += numeric_columns[: numeric_columns.index(column)]
    # An SD can exceed its mean, so the error of a mean column only has to be positive.
    is_error_of_mean = any(y.has_keyword(MEAN_KEYWORDS) for y in y_columns) and np.median(column.finite_values) > 0
    return column is not numeric_columns[0] and (
        bool(is_error_of_mean) or any(column.could_be_error_of(y) for y in y_columns if y is not column)
    )


def _suggest_error(
    y: Candidate, x: Candidate | None, error_columns: list[Candidate], numeric_columns: list[Candidate]
) -> str | None:
    """Return the error column that is named after `y`, or else one that follows `y` and is not named after `x`."""
    eligible = [error for error in error_columns if error is not y and error.covers_rows_of(y)]
    named_after_y = [error for error in eligible if _is_named_after(error, y)]
    adjacent = [
        error
        for error in eligible
        if numeric_columns.index(error) == numeric_columns.index(y) + 1 and not (x and _is_named_after(error, x))
    ]
    return next((error.name for error in named_after_y + adjacent), None)


def _is_named_after(error: Candidate, column: Candidate) -> bool:
    name, stem = error.name.lower(), column.name.lower()
    return stem in name if len(stem) > 1 else stem in tokenize_name(name) or name[1:] == stem or name == f"{stem}err"


def _suggest_group(table: Table, unassigned: list[Candidate]) -> str | None:
    """Return a column with a few repeated labels. Numbers count as labels only under a name such as 'group'."""
    ranks: dict[str, tuple[bool, bool]] = {}
    for name, dtype in table.frame.dtypes.items():
        has_group_name = matches_keywords(name, GROUP_KEYWORDS)
        # Doses with mixed units are numbers if there are enough of them for a curve.
        is_numeric = name in table.numeric_columns and (dtype != "str" or table.frame[name].nunique() > 3)
        is_text = dtype.kind == "O" and not is_numeric
        if matches_keywords(name, ANNOTATION_KEYWORDS) or name in table.time_columns or not (is_text or has_group_name):
            continue
        factor = forward_fill_levels(read_factor(table, name)) if has_group_name else read_factor(table, name)
        min_group_size = 2 if has_group_name else 3
        is_repeated = 2 <= len(factor.levels) <= min(_MAX_GROUP_COUNT, len(factor.codes) / min_group_size)
        if is_repeated and (factor.codes >= 0).mean() >= MIN_FILLED_FRACTION and not _is_only_column(name, unassigned):
            ranks[name] = (not has_group_name, matches_keywords(name, ID_KEYWORDS))
    return min(ranks, key=ranks.__getitem__, default=None)


def _suggest_screen_group(table: Table, unassigned: list[Candidate]) -> str | None:
    """Return a column that names the many compounds of a screen or stars of a survey, each with several rows."""
    for name in table.frame.columns:
        words = [word for word in tokenize_name(name) if word not in ("id", "name")]
        if len(words) == 1 and matches_keywords(name, SCREEN_KEYWORDS) and not _is_only_column(name, unassigned):
            factor = read_factor(table, name)
            if _MAX_GROUP_COUNT < len(factor.levels) <= (factor.codes >= 0).sum() / _MIN_SCREEN_GROUP_SIZE:
                return str(name)
    return None


def _is_only_column(name: str, columns: list[Candidate]) -> bool:
    return [column.name for column in columns] == [name]


def _suggest_x(table: Table, unassigned: list[Candidate], group: str | None) -> Candidate | None:
    """Return the leftmost column that is named like a predictor or holds times, or else a sorted first column."""
    column_indices = {name: index for index, name in enumerate(table.frame.columns)}
    time_columns = [
        column
        for column in _read_time_candidates(table)
        if column.is_sorted and column_indices[column.name] < 2 and not column.has_keyword(SKY_COORDINATE_KEYWORDS)
    ]
    candidates = sorted(
        _find_named_predictors(unassigned) + time_columns, key=lambda column: column_indices[column.name]
    )
    first_column, *later_columns = unassigned
    are_ragged_sorted_groups = (
        len(unassigned) > 2 and all(column.is_sorted for column in unassigned) and _are_ragged(unassigned)
    )
    is_axis = bool(later_columns) and first_column.is_axis_of(later_columns)
    if is_axis and not first_column.has_keyword(CONDITION_KEYWORDS) and not are_ragged_sorted_groups:
        candidates.append(first_column)
    return next((column for column in candidates if column.unique_count >= (4 if group else 3)), None)


def _read_time_candidates(table: Table) -> list[Candidate]:
    candidates = []
    for name in table.time_columns:
        try:
            candidates.append(Candidate(name, read_numbers(table, name).values))
        except AmbiguousFileError as error:
            if error.field == "clock":  # both choices give the same order; the fit raises again if this becomes x
                resolved_table = replace(table, dialect=table.dialect.model_copy(update={"clock": "h:mm"}))
                candidates.append(Candidate(name, read_numbers(resolved_table, name).values))
    return candidates


def _find_named_predictors(columns: list[Candidate]) -> list[Candidate]:
    *earlier_columns, last_column = columns
    predictors = [column for column in earlier_columns if column.has_keyword(PREDICTOR_KEYWORDS)]
    # The last column is usually the response, even if it is called time or concentration.
    if (
        earlier_columns
        and last_column.has_keyword(PREDICTOR_KEYWORDS)
        and not columns[0].has_keyword(TIME_KEYWORDS)
        and (last_column.is_sorted or any(column.has_keyword(RESPONSE_KEYWORDS) for column in earlier_columns))
    ):
        predictors.append(last_column)
    if len(columns) != 2:  # a concentration that was set, and not measured, is sorted or has repeated values
        predictors = [
            column
            for column in predictors
            if column.has_keyword(TIME_KEYWORDS)
            or column.is_sorted
            or 2 * column.unique_count <= len(column.finite_values)
        ]
    return [column for column in predictors if _has_x_values(column, columns)]


def _has_x_values(column: Candidate, columns: list[Candidate]) -> bool:
    """Return whether a column that is named like a predictor is one, and not a group such as 'Day 1' or 'Low dose'."""
    others = [other for other in columns if other is not column]
    if column.is_design_variable or column.is_axis_of(others):
        return True
    keywords = _find_predictor_keywords(column)
    if groups := [other for other in others if other.has_keyword(*keywords, CONDITION_KEYWORDS)]:
        return not any(map(column.has_similar_scale, groups))
    return any(
        other.has_keyword(QUANTITY_KEYWORDS) or column.is_correlated_with(other) or not column.has_similar_scale(other)
        for other in others
    )


def _find_predictor_keywords(column: Candidate) -> set[str]:
    return set(tokenize_name(column.name)) & set(PREDICTOR_KEYWORDS.split())


def _find_wide_columns(columns: list[Candidate], table: Table) -> list[Candidate]:
    """Return the columns of a wide table, which hold one quantity under several conditions, or an empty list."""
    columns = [
        column for column in columns if not column.has_keyword("temp temperature") and not re.match(r"T\W", column.name)
    ]
    if len(columns) < 2 or not _have_same_unit(columns, table):
        return []
    stems = {re.sub(r"\b[A-Za-z]\b|[\d.]+|^[A-P](?=\d)", "", column.name) for column in columns}
    have_same_stem = len(stems) == 1 and not columns[0].name.startswith("column ")
    shared_keywords = set.intersection(*map(_find_predictor_keywords, columns))
    are_predictor_levels = shared_keywords and all(map(columns[0].has_similar_scale, columns))
    if have_same_stem or are_predictor_levels or any(column.has_keyword(CONDITION_KEYWORDS) for column in columns):
        return columns
    other_column_count = len(table.frame.columns) - len(columns)
    if other_column_count > 1 or any(column.has_keyword(RESPONSE_KEYWORDS) for column in columns):
        return []
    values = [column.finite_values for column in columns]
    medians = np.abs([np.median(column_values) for column_values in values])
    have_similar_medians = len(columns) > 2 and medians.max() <= MAX_MEDIAN_RATIO * medians.min()
    ranges_overlap = max(map(np.min, values)) <= min(map(np.max, values))
    is_wide = _are_ragged(columns) or have_similar_medians or (ranges_overlap and not other_column_count)
    return columns if is_wide else []


def _are_conditions(pair: list[Candidate], table: Table) -> bool:
    """Return whether two uncorrelated columns are two groups: neither name is a quantity, and their units agree."""
    is_quantity_or_unnamed = any(
        column.has_keyword(QUANTITY_KEYWORDS, PREDICTOR_KEYWORDS) or column.name.startswith("column ")
        for column in pair
    )
    return not is_quantity_or_unnamed and _have_same_unit(pair, table)


def _are_numbered_replicates(columns: list[Candidate]) -> bool:
    """Return whether a few names differ only in a number that does not start them, as 'rep1' and 'rep2' do."""
    stems = {re.sub(r"\d+", "", column.name) for column in columns}
    return len(stems) == 1 and not columns[0].name[0].isdigit() and len(columns) <= _MAX_REPLICATE_COUNT


def _are_ragged(columns: list[Candidate]) -> bool:
    return len({column.last_finite_index for column in columns}) > 1


def _have_same_unit(columns: list[Candidate], table: Table) -> bool:
    """A unit is the table's, or else bracketed text in the name other than a remark such as '(n=12)'."""
    names = (column.name for column in columns)
    return len({table.units.get(name) or "".join(re.findall(r"[(\[][^=]*[)\]]", name)) for name in names}) == 1


def _suggest_y(columns: list[Candidate], error_columns: list[Candidate]) -> Candidate:
    """Return the best-ranked column. Of equal ranks, take the first if it is named like a response, else the last."""

    def compute_rank(column: Candidate) -> tuple[bool, ...]:
        return (
            any(_is_named_after(error, column) for error in error_columns),
            column.has_keyword(RESPONSE_KEYWORDS),
            column.has_keyword("conc"),
            2 * column.unique_count > len(column.finite_values),
            not column.is_integer,
        )

    best = max(columns, key=compute_rank)
    return best if best.has_keyword(RESPONSE_KEYWORDS) else max(reversed(columns), key=compute_rank)

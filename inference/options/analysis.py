"""`Analysis`: the immutable description of a fit, which the page, the CLI, the API and stored work all build."""

from collections.abc import Container
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SerializerFunctionWrapHandler, model_serializer

from inference.core.errors import InputError
from inference.options.base import Flag, FrozenOptions
from inference.options.rows import (
    ExcludedUnit,
    Filter,
    check_row_numbers,
    parse_excluded_units,
    parse_filters,
    to_list,
)

# Each field that applies to one curve only, and the name of that curve.
_CURVE_BY_OPTION = {"harmonics": "sinusoid", "degree": "polynomial"}
MAX_CURVE_ORDER = 8  # the highest number of harmonics, and the highest degree

Text = Annotated[str, BeforeValidator(str)]


class Analysis(FrozenOptions):
    """The columns, row selection, curve, likelihood, priors and seed of a fit.

    Each field is a keyword of `fit` and, through its `Flag`, an option of the command line.
    """

    y: Annotated[
        tuple[Text, ...], BeforeValidator(to_list), Flag("COL", "The values to fit; several for a wide table.")
    ] = ()
    x: Annotated[Text | None, Flag("COL", "What the values depend on.")] = None
    error: Annotated[Text | None, Flag("COL", "Each value's measurement error, as an SD.")] = None
    group: Annotated[Text | None, Flag("COL", "Fit each level of this column, and compare them.")] = None
    columns_are: Annotated[
        Literal["groups", "replicates"] | None,
        Flag("groups|replicates", "What several --y are.", "replicates if there is an x"),
    ] = None
    reference: Annotated[Text | None, Flag("LEVEL", "The group that the others are compared with.")] = None
    only: Annotated[Text | None, Flag("LEVEL", "Fit just this group.")] = None
    where: Annotated[
        tuple[Filter, ...],
        BeforeValidator(parse_filters),
        Flag("COL=VALUE", "Use only matching rows; also !=, <, <=, > and >=."),
    ] = ()
    exclude: Annotated[
        dict[int, str], BeforeValidator(check_row_numbers), Flag("ROW=REASON", "Leave out a row known to be wrong.")
    ] = Field(default_factory=dict)
    exclude_units: Annotated[
        tuple[ExcludedUnit, ...],
        BeforeValidator(parse_excluded_units),
        Flag("'COL=LABEL: REASON'", "Leave out every row of an animal or well."),
    ] = ()
    average_by: Annotated[Text | None, Flag("COL", "First average the readings of each animal or well.")] = None
    log: Annotated[bool, Flag("", "Fit the logarithm: geometric centres and fold changes.")] = False

    curve: Annotated[str | None, Flag("NAME", "The curve.", "constant; line with --x")] = None
    formula: Annotated[str | None, Flag("TEXT", "A curve of your own, such as 'a*exp(-x/b)'.")] = None
    harmonics: Annotated[int, Field(ge=1, le=MAX_CURVE_ORDER), Flag("N", "Harmonics of a periodic curve.")] = 1
    degree: Annotated[int, Field(ge=1, le=MAX_CURVE_ORDER), Flag("N", "Degree of a polynomial.")] = 2
    likelihood: Annotated[str | None, Flag("NAME", "How outliers are modelled.", "mixture")] = None
    priors: Annotated[dict[str, Text], Flag("NAME=PRIOR", "Such as 'mu=uniform(0,600)'.", name="prior")] = Field(
        default_factory=dict
    )

    threshold: Annotated[
        float | None, Field(gt=0, lt=1), Flag("P", "Flag above this outlier probability.", "set for each likelihood")
    ] = None
    rule: Annotated[Literal["probability", "goodness"], Flag("probability|goodness", "How points are flagged.")] = (
        "probability"
    )
    seed: Annotated[int, Field(ge=0), Flag("N", "The same seed gives the same numbers.")] = 0
    ess: Annotated[int, Field(ge=100, le=1_000_000), Flag("N", "Effective draws to reach for every parameter.")] = 4000

    def __init__(self, **options: Any) -> None:
        """A curve option such as `harmonics` selects its curve, unless `curve` or `formula` is set."""
        if options.get("curve") is None and options.get("formula") is None:
            implied_curves = (curve for name, curve in _CURVE_BY_OPTION.items() if options.get(name) is not None)
            options["curve"] = next(implied_curves, None)
        super().__init__(**options)

    def replace_fields(self, **options: Any) -> Self:
        """Return a validated copy with fields replaced. A change of curve resets the options of other curves."""
        if options.keys() & {"curve", "formula"}:
            options = {
                name: None for name, curve in _CURVE_BY_OPTION.items() if curve != options.get("curve")
            } | options
        return super().replace_fields(**options)

    def keep_priors(self, names: Container[str]) -> Self:
        """Return a copy with only the priors of the parameters in `names`."""
        return self.replace_fields(priors={name: prior for name, prior in self.priors.items() if name in names})

    def check_curve_options(self) -> None:
        """Raise `InputError` if an option of another curve is set.

        Validation does not check this, because a comparison passes such an option on to the curve that takes it.
        """
        for name, curve in _CURVE_BY_OPTION.items():
            if name in self.model_fields_set and self.curve != curve:
                raise InputError(
                    f"{name} applies only to the {curve} curve, not to {self.curve or 'a formula'}. "
                    f"Choose that curve, or leave {name} out."
                )

    def to_stored(self) -> dict[str, Any]:
        """Return JSON values that `Analysis(**values)` reads back. Defaults are explicit, in case they change."""
        return self.model_dump(mode="json")

    @model_serializer(mode="wrap")
    def _omit_unused_curve_options(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A curve option in the dump would select its curve when read back."""
        unused = {name for name, curve in _CURVE_BY_OPTION.items() if curve != self.curve} - self.model_fields_set
        return {name: value for name, value in serialize(self).items() if name not in unused}

    @property
    def columns_by_role(self) -> dict[str, str]:
        """The value of each field that is set and names one column, such as `x` or `group`, by field name."""
        values = {name: getattr(self, name) for name, flag in self.get_flags().items() if flag.metavar == "COL"}
        return {name: value for name, value in values.items() if isinstance(value, str)}

    @property
    def column_names(self) -> set[str]:
        """Every column that this analysis refers to."""
        roles = self.columns_by_role.values()
        unit_columns = (column for unit in self.exclude_units for column in unit.labels)
        return {*self.y, *roles, *(condition.column for condition in self.where), *unit_columns}

    @property
    def curve_name(self) -> str:
        return self.curve or ("constant" if self.x is None else "line")

    @property
    def likelihood_name(self) -> str:
        return self.likelihood or "mixture"


def migrate_analysis(values: dict[str, Any], format_version: int) -> dict[str, Any]:
    """Convert an analysis that a bundle or store of `format_version` holds to the form of `Analysis.to_stored`."""
    values = dict(values)
    if format_version < 2:
        # Format 1 stored the default options of every curve, and its filters as a mapping of column to value.
        for option, curve, default in (("harmonics", "sinusoid", 1), ("degree", "polynomial", 2)):
            if values.get("curve") != curve and values.get(option) == default:
                del values[option]
        values["where"] = [[column, "=", value] for column, value in values.get("where", {}).items()]
    return values

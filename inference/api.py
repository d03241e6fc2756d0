"""The functions of the Python API that return a `Fit`: a `Result` with methods that export it."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from inference.core.errors import InputError
from inference.export.inverse_prediction import InversePrediction, compute_inverse_predictions
from inference.options.analysis import Analysis
from inference.options.dialect import Dialect
from inference.options.style import Style
from inference.pipeline import fit_overlays, stream_results
from inference.results.result import Result
from inference.tables import load_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inference.explore.comparison import Comparison


@dataclass(frozen=True, repr=False)
class Fit(Result):
    """The result of an analysis. The export modules are imported on first use, because matplotlib is slow to load.

    Attributes:
        style: The presentation options that were passed to `fit`. `save` and `figures` start from them.
    """

    style: Style = field(default_factory=Style)

    @classmethod
    def from_result(cls, result: Result, style: Style | None = None) -> Self:
        """Return `result` as a `Fit`, with the values that it has already cached."""
        fit = object.__new__(cls)
        vars(fit).update(vars(result), style=style or Style())
        return fit

    @cached_property
    def read_off(self) -> list[InversePrediction]:
        """The inverse prediction of each group for each y in `style.read_off`."""
        return list(compute_inverse_predictions(self, self.style.read_off))

    def to_dict(self) -> dict[str, Any]:
        """Return what `steadfit fit --json` prints."""
        records = [{"group": group, "y": y, "x": x and x.to_dict()} for group, y, x, _ in self.read_off]
        return super().to_dict() | ({"read_off": records} if records else {})

    def summary_table(self) -> pd.DataFrame:
        """Return the estimates, as in summary.csv."""
        from inference.export.tables import build_summary_table

        return build_summary_table(self)

    def rows_table(self) -> pd.DataFrame:
        """Return every input row with its results, as in points.csv."""
        from inference.export.tables import build_rows_table

        return build_rows_table(self)

    def draws_table(self) -> pd.DataFrame:
        """Return the posterior draws, as in draws.csv."""
        from inference.export.draws import build_draws_table

        return build_draws_table(self)

    def methods(self) -> str:
        """Return a methods paragraph, with its references."""
        from inference.export.methods import format_methods

        return format_methods(self)

    def figures(self, **style_options: Any) -> dict[str, Figure]:
        """Return matplotlib figures by name. `style_options` are fields of `Style`."""
        from inference.export.figures import generate_figures

        style = self.style.replace_fields(**style_options)
        return {item.name: item.figure for item in generate_figures(self, style, fit_overlays(self, style.overlays))}

    def save(self, target: str | Path, *, force: bool = False, **style_options: Any) -> None:
        """Write the bundle to the directory `target`, or to a zip file if its name ends in ".zip".

        Args:
            force: Whether existing files may be overwritten.
            style_options: Fields of `Style`.
        """
        from inference.export.bundle import save_bundle

        style = self.style.replace_fields(**style_options)
        save_bundle(self, Path(target), style, fit_overlays(self, style.overlays), force)

    def _repr_html_(self) -> str:
        from inference.export.report import render_notebook_output

        return render_notebook_output(self)


def fit(
    data: Any, analysis: Analysis | None = None, *, out: str | Path | None = None, force: bool = False, **options: Any
) -> Fit:
    """Fit `data` and return the final result. The keywords match the flags of `steadfit fit`.

    Args:
        data: A DataFrame, a `Table` or the path of a file.
        analysis: The starting point for `options`; by default, `Analysis()`.
        out: A directory or zip file to save the bundle to, as `Fit.save` does.
        force: Whether `out` may overwrite existing files.
        options: Fields of `Analysis`; `read_off`, `x_label`, `y_label` and `width` of `Style`; and, if `data` is a
            path, fields of `Dialect`.
    """
    style = Style(**{name: options.pop(name, None) for name in Style.get_flags()})
    dialect = Dialect(**{name: options.pop(name, None) for name in Dialect.get_flags()})
    if dialect.model_fields_set:
        data = load_table(data, dialect)
    [result] = deque(stream(data, (analysis or Analysis()).replace_fields(**options), style), maxlen=1)
    if out:
        result.save(out, force=force)
    return result


def stream(data: Any, analysis: Analysis, style: Style | None = None) -> Iterator[Fit]:
    """Yield provisional fits of `data`, then the final one."""
    if style and style.read_off and not analysis.x:
        raise InputError("Reading off x needs a curve. Choose an x column.")
    return (Fit.from_result(result, style) for result in stream_results(data, analysis))


def compare(data: Any, analysis: Analysis | None = None, *, against: Sequence[str] = (), **options: Any) -> Comparison:
    """Compare every likelihood or, with `against`, the curve of the analysis with the named curves.

    `data` and `analysis` are as for `fit`, and `options` are fields of `Analysis`.
    """
    from inference.explore.compare import stream_comparison

    analysis = (analysis or Analysis()).replace_fields(**options)
    *_, comparison = stream_comparison(data, analysis, [against] if isinstance(against, str) else against)
    assert not isinstance(comparison, float), "the last item is the comparison"
    return replace(comparison, fits={label: Fit.from_result(result) for label, result in comparison.fits.items()})

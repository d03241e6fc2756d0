"""The posterior draws, as a table (draws.csv) and as a netCDF file for ArviZ (draws.nc)."""

from io import BytesIO

import numpy as np
import pandas as pd

from inference.core.arrays import FloatArray
from inference.export.characters import replace_invalid_characters
from inference.export.status import get_status
from inference.results.result import Result

MAX_VALUE_COUNT = 1_000_000  # over all groups and parameters; longer runs are thinned
_MIN_STEP_COUNT = 4


def build_draws_table(fit: Result) -> pd.DataFrame:
    """Return the columns `chain` and `draw`, and one for each parameter of each group.

    Groups are independent, so a row is a joint draw, and a contrast is the difference or ratio of two columns.
    """
    columns = {
        fit.get_parameter_key(name, group): values
        for group, chains in zip(fit.groups, _thin_chains(fit), strict=True)
        for name, values in chains.items()
    }
    chain, draw = np.indices(next(iter(columns.values())).shape)
    table = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    for index, (name, values) in enumerate({"chain": chain, "draw": draw}.items()):
        # A typed formula may have a parameter with the same name.
        table.insert(index, f".{name}" if name in fit.parameters else name, values.ravel())
    return table if fit.converged else table.assign(status=get_status(fit))


def to_netcdf(fit: Result) -> bytes:
    """Return a file whose `posterior` has the dimensions (chain, draw) or, for grouped data, (chain, draw, group)."""
    import h5netcdf
    import h5py

    group_chains, buffer = _thin_chains(fit), BytesIO()
    names = list(dict.fromkeys(name for chains in group_chains for name in chains))
    missing_values = np.full_like(group_chains[0][names[0]], np.nan)
    chain_count, draw_count = missing_values.shape
    coordinates = {"chain": np.arange(chain_count), "draw": np.arange(draw_count)}
    if fit.dataset.is_grouped:
        group_names = [replace_invalid_characters(group.name) for group in fit.groups]
        coordinates["group"] = np.array(group_names, h5py.string_dtype())
    with h5netcdf.File(buffer, "w") as root:
        posterior = root.create_group("posterior")
        posterior.attrs.update(inference_library="steadfit", status=get_status(fit))
        posterior.dimensions = {dimension: len(labels) for dimension, labels in coordinates.items()}
        for dimension, labels in coordinates.items():
            posterior.create_variable(dimension, (dimension,), labels.dtype, data=labels)
        for name in names:
            values = np.stack([chains.get(name, missing_values) for chains in group_chains], axis=-1)
            data = values if fit.dataset.is_grouped else values[..., 0]
            posterior.create_variable(f"{name}_" if name in coordinates else name, tuple(coordinates), data=data)
    return buffer.getvalue()


def _thin_chains(fit: Result) -> list[dict[str, FloatArray]]:
    """Return each group's draws by parameter, thinned evenly to one shape (ensemble_count, draw_count).

    An ensemble's walkers are concatenated, not interleaved, so that diagnostics on the file see their autocorrelation.
    """
    values_per_step = sum(group.posterior.walker_count * len(group.draws) for group in fit.groups)
    max_step_count = max(MAX_VALUE_COUNT // values_per_step, _MIN_STEP_COUNT)
    step_count = min(max_step_count, *(group.posterior.step_count for group in fit.groups))
    return [
        {
            name: draws[np.arange(step_count) * len(draws) // step_count].T.reshape(
                group.sampler_info.ensemble_count, -1
            )
            for name, draws in group.posterior.draws.items()
        }
        for group in fit.groups
    ]

"""The example data sets of the page, each with its initial analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files

from inference.options.analysis import Analysis


@dataclass(frozen=True)
class Example:
    label: str
    file: str
    credit: str
    analysis: Analysis
    truths: Mapping[str, float] = field(default_factory=dict)  # the parameters of a simulation

    def read_bytes(self) -> bytes:
        return files(__name__).joinpath(self.file).read_bytes()


EXAMPLES = (
    Example(
        "Zebrafish",
        "zebrafish.csv",
        "Gandhi et al. 2015, via Justin Bois's “Tutorial 5b: Outliers” (CC BY 4.0)",
        Analysis(y="activity"),
    ),
    Example(
        "Light curve",
        "light_curve.csv",
        "Simulated after Adrian Price-Whelan's tutorial",
        Analysis(y="mag", x="time", error="mag_err", curve="sinusoid", priors={"period": "uniform(10,200)"}),
        {"amplitude": 1.5, "period": 112, "phase": 1.5, "offset": 14},
    ),
    Example(
        "Three genotypes",
        "three_genotypes.csv",
        "Simulated",
        Analysis(y="activity", group="genotype", reference="wt", where={"light": "False"}, average_by="fish"),
    ),
    Example(
        "Dose response",
        "dose_response.csv",
        "Simulated, with scatter 3.5 and one well 45 too high",
        Analysis(y=("well_1", "well_2", "well_3"), x="dose_M", curve="dose-response"),
        {"bottom": 5, "top": 100, "ec50": 8e-8, "hill": 1.1},
    ),
)

"""`Style`: the options that say how a result is presented. None of them changes an estimate."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, FiniteFloat

from inference.options.base import Flag, FrozenOptions
from inference.options.rows import to_list

AxisLabel = Annotated[str, Field(max_length=200)]


class Style(FrozenOptions):
    """The plot options of the page and of exports, and the keywords of `Fit.save` and `Fit.figures`."""

    x_label: Annotated[AxisLabel, Flag("TEXT", "The x axis of the figures of --out, with its unit.")] = ""
    y_label: Annotated[AxisLabel, Flag("TEXT", "The y axis of those figures, with its unit.")] = ""
    width: Annotated[Literal["auto", "single", "double"], Flag("single|double", "Their width, in journal columns.")] = (
        "auto"
    )
    log_x: bool | None = None  # None: the curve's default
    plain: bool = False  # draw the arithmetic mean or the least-squares curve
    prediction: bool = False  # draw the predictive band of a new inlier
    folded: bool | None = None  # None: fold if the data span too many periods to draw the curve unfolded
    overlays: tuple[str, ...] = ()  # names of other likelihoods, fitted and drawn with the result
    mode: int = Field(0, ge=0)  # index of the posterior mode that is drawn, by decreasing weight
    group: str = ""  # name of a group whose posterior is drawn even if it is not among the first groups
    read_off: Annotated[  # only the first value is drawn
        tuple[FiniteFloat, ...], BeforeValidator(to_list), Flag("Y", "Also give the x at which the curve reaches Y.")
    ] = ()

    if TYPE_CHECKING:  # lets mypy accept every type that validation coerces

        def __init__(self, **options: Any) -> None: ...

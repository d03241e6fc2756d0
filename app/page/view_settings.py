"""The settings outside the `Analysis` that the user sets for one data set, and their JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import TypeAdapter

from inference import Analysis
from inference.options import Style
from inference.tables import Dialect

type StoredViewSettings = Mapping[str, Any]


@dataclass(frozen=True)
class Pin:
    """The inputs that reproduce a pinned fit from the file of its data set. Fits are seeded."""

    analysis: Analysis
    dialect: Dialect


@dataclass(frozen=True)
class ViewSettings:
    """The names of these fields and of those of `Style` are the keys of the stored form."""

    style: Style = field(default_factory=Style)
    parameter: str = ""  # whose ECDF and trace are displayed
    truths: Mapping[str, float] = field(default_factory=dict)  # true values, by parameter name
    against: tuple[str, ...] = ()  # curves to compare with; if empty, the likelihoods are compared
    quantity: str = ""  # whose estimates are compared
    all_parameters: bool = False  # whether the corner plot includes the noise parameters of a large model
    only_unused: bool = False  # whether the Data tab lists only the unused rows
    pin: Pin | None = None
    inactive_options: Mapping[str, str | int] = field(default_factory=dict)  # of other models, such as `formula`


_ADAPTERS: dict[str, TypeAdapter[Any]] = {
    name: TypeAdapter(annotation) for name, annotation in ViewSettings.__annotations__.items() if name != "style"
}


def dump_view_settings(settings: ViewSettings, defaults: ViewSettings) -> dict[str, Any]:
    """Return the JSON values in which `settings` differs from `defaults`. `read_off` is one number or None."""
    changed_options = {name for name, value in settings.style if value != getattr(defaults.style, name)}
    stored_settings = settings.style.model_dump(mode="json", include=changed_options)
    if "read_off" in stored_settings:
        stored_settings["read_off"] = next(iter(settings.style.read_off), None)
    return stored_settings | {
        name: adapter.dump_python(value, mode="json", exclude_defaults=True)
        for name, adapter in _ADAPTERS.items()
        if (value := getattr(settings, name)) != getattr(defaults, name)
    }


def load_view_settings(stored_settings: StoredViewSettings, defaults: ViewSettings) -> ViewSettings:
    """Return `defaults` with `stored_settings` applied. Unknown keys are ignored."""
    options = {name: value for name, value in stored_settings.items() if name in Style.model_fields}
    if options.get("read_off") is not None:
        options["read_off"] = (options["read_off"],)
    values = {
        name: _ADAPTERS[name].validate_python(value) for name, value in stored_settings.items() if name in _ADAPTERS
    }
    return replace(defaults, style=defaults.style.replace_fields(**options), **values)

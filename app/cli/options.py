"""The parameters that commands share. Those of `Analysis`, `Dialect` and `Style` are generated from their fields."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_origin

from typer import Argument, Option

from inference import InputError
from inference.models import CURVES, FAMILIES, LIKELIHOODS
from inference.options import Flag, FrozenOptions

type Command = Callable[..., None]

FileArgument = Annotated[Path, Argument(metavar="FILE", help="A text table, a workbook or a Parquet file.")]
JsonOption = Annotated[bool, Option("--json", help="Print the result as JSON.")]
OutputOption = Annotated[
    Path | None,
    Option("--out", metavar="DIR", help="Write figures, report, tables and data into a directory or a .zip."),
]
ForceOption = Annotated[bool, Option("--force", help="Let --out overwrite existing files.")]

# The fields whose help lists the names in a registry.
_REGISTRIES: dict[str, Iterable[str]] = {"curve": CURVES, "likelihood": LIKELIHOODS, "priors": FAMILIES}


def add_option_groups(**option_types: type[FrozenOptions]) -> Callable[[Command], Command]:
    """Return a decorator that replaces parameters of a command by the flags of their option types.

    With `analysis=Analysis`, the command line has a flag for each field of `Analysis`, and the command receives the
    validated instance as its argument `analysis`.
    """

    def decorate_command(command: Command) -> Command:
        @wraps(command)
        def run_command(**arguments: Any) -> None:
            for name, option_type in option_types.items():
                arguments[name] = _pop_options(option_type, arguments)
            command(**arguments)

        parameters = [
            parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, declared in inspect.signature(command).parameters.items()
            for parameter in (_create_parameters(option_types[name]) if name in option_types else [declared])
        ]
        run_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run_command

    return decorate_command


def format_flag(name: str) -> str:
    """Return the flag of a field name: "--header-row" for "header_row"."""
    return "--" + name.replace("_", "-")


def _create_parameters(option_type: type[FrozenOptions]) -> list[inspect.Parameter]:
    """Return a Typer parameter for each flag. Values stay text, which `option_type` converts and validates."""
    parameters = []
    for name, flag in option_type.get_flags().items():
        field = option_type.model_fields[name]
        is_repeatable = get_origin(field.annotation) in (tuple, dict)
        help_text = flag.help + " Repeatable." * is_repeatable
        if name in _REGISTRIES:
            help_text += f" One of: {', '.join(_REGISTRIES[name])}."
        default = None if is_repeatable or field.annotation is bool else field.default
        if flag.default_text or default not in (None, ""):
            help_text += f"  [default: {flag.default_text or default}]"
        value_type: Any = bool if field.annotation is bool else list[str] if is_repeatable else str
        option = Option(format_flag(flag.name or name), metavar=flag.metavar or None, help=help_text)
        annotation = Annotated[value_type | None, option]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    return parameters


def _pop_options(option_type: type[FrozenOptions], arguments: dict[str, Any]) -> FrozenOptions:
    """Remove the flags of `option_type` from `arguments`, and return their validated values."""
    values = {}
    for name, flag in option_type.get_flags().items():
        value = arguments.pop(name)
        is_mapping = get_origin(option_type.model_fields[name].annotation) is dict
        values[name] = _parse_assignments(name, flag, value) if is_mapping and value else value
    return option_type(**values)


def _parse_assignments(name: str, flag: Flag, texts: list[str]) -> dict[str, str]:
    """Return the mapping that texts of the form KEY=VALUE describe."""
    flag_name, assignments = format_flag(flag.name or name), {}
    for text in texts:
        key, separator, value = (part.strip() for part in text.partition("="))
        if not (key and separator):
            raise InputError(f"{flag_name} takes {flag.metavar}, and {text!r} does not have that form.")
        if key in assignments:
            raise InputError(f"{flag_name} names {key!r} twice. Give it once.")
        assignments[key] = value
    return assignments

"""The base class of user options, and the metadata that makes a field a command-line flag."""

from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from inference.core.errors import InputError


@dataclass(frozen=True)
class Flag:
    """Field metadata from which the command line builds the field's flag.

    Attributes:
        metavar: The placeholder of the value in `--help`; empty for a boolean flag.
        help: One sentence that describes the option.
        default_text: What an unset option means, if the field's default does not say.
        name: The flag's name, if it differs from the field's.
    """

    metavar: str
    help: str
    default_text: str = ""
    name: str = ""


class FrozenOptions(BaseModel):
    """An immutable set of options. None stands for a field's default, and an invalid value raises `InputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def __init__(self, **options: Any) -> None:
        try:
            super().__init__(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            field_name, cause = describe_validation_error(error)
            if field_name not in type(self).model_fields:
                field_names = ", ".join(type(self).model_fields)
                raise InputError(f"There is no option {field_name!r}. The options are: {field_names}.") from None
            raise InputError(f"{field_name} cannot be {error.errors()[0]['input']!r:.60}. {cause}.") from None

    def replace_fields(self, **options: Any) -> Self:
        """Return a validated copy with the fields in `options` replaced. None resets a field to its default."""
        return type(self)(**self.model_dump(exclude_defaults=True) | options)

    @classmethod
    def get_flags(cls) -> dict[str, Flag]:
        """Return the `Flag` of each field that has one, by field name."""
        fields = cls.model_fields.items()
        return {name: item for name, field in fields for item in field.metadata if isinstance(item, Flag)}


def describe_validation_error(error: ValidationError) -> tuple[str, str]:
    """Return the name of the first invalid field in `error`, and the cause as a sentence without its full stop."""
    first_error = error.errors()[0]
    return str(first_error["loc"][0]), first_error["msg"].removeprefix("Value error, ")

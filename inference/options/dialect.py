"""`Dialect`: the options that say how a file is read, and the errors that ask for one of them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, field_validator

from inference.core.errors import InputError
from inference.options.base import Flag, FrozenOptions

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}


class Dialect(FrozenOptions):
    """How a file is read. A field that is None is detected from the file. The separator " " is any run of blanks."""

    sheet: Annotated[
        str | None,
        Field(coerce_numbers_to_str=True),
        Flag("NAME", "A workbook's sheet, by name or by position from 1."),
    ] = None
    header_row: Annotated[
        int | None, Field(ge=0), Flag("N", "The line that holds the column names, from 1; 0 if none does.")
    ] = None
    separator: Annotated[str | None, Flag("CHAR", "What separates cells: a character, tab or space.")] = None
    decimal: Annotated[Literal[".", ","] | None, Flag(".|,", "The decimal mark.")] = None
    block: Annotated[int | None, Field(ge=1), Flag("N", "Which of a file's several tables to read, from 1.")] = None
    date_order: Annotated[Literal["dmy", "mdy"] | None, Flag("dmy|mdy", "How to read a date such as 03/04/2021.")] = (
        None
    )
    time_unit: Annotated[
        Literal["seconds", "minutes", "hours", "days"] | None,
        Flag("UNIT", "For dates and times: seconds, minutes, hours or days.", "by their span"),
    ] = None
    encoding: Annotated[str | None, Flag("NAME", "The text encoding, such as cp1251.", "detected")] = None
    clock: Annotated[Literal["h:mm", "m:ss"] | None, Flag("h:mm|m:ss", "How to read a time such as 12:30.")] = None

    if TYPE_CHECKING:  # lets mypy accept every type that validation coerces

        def __init__(self, **options: Any) -> None: ...

    @field_validator("separator")
    @classmethod
    def _validate_separator(cls, value: str | None) -> str | None:
        if value is None:
            return None
        character = {**SEPARATORS, "\\t": "\t"}.get(value.lower(), value)
        if len(character) != 1 or not character.isascii() or character.isalnum() or character in '"\r\n':
            raise ValueError(f"Give one punctuation mark, or one of: {', '.join(SEPARATORS)}")
        return character

    @field_validator("encoding")
    @classmethod
    def _validate_encoding(cls, value: str | None) -> str | None:
        try:
            "".encode(value or "utf-8")
        except LookupError, ValueError:
            raise ValueError("Give the name of a text encoding, such as utf-8, cp1251 or shift_jis") from None
        return value


class AmbiguousFileError(InputError):
    """The file has several readings. Setting the `Dialect` field named `field` to a key of `choices` selects one."""

    def __init__(self, message: str, field: str, choices: Mapping[str, str]) -> None:
        super().__init__(message)
        self.field = field
        self.choices = dict(choices)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.field, self.choices)


class EmptySheetError(InputError):
    """The selected sheet contains no table. `sheets` has the names of all sheets in the workbook."""

    def __init__(self, message: str, sheets: Sequence[str]) -> None:
        super().__init__(message)
        self.sheets = tuple(sheets)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.sheets)

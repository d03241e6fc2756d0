"""The `steadfit` command. Each subcommand has a module, and imports what is slow to load only when it runs."""

import atexit
import gc
import io
import sys
from collections import Counter
from typing import Any

import typer

from app.cli import backup, batch, compare, fit, rerun, serve, table, users
from app.cli.options import format_flag
from app.cli.terminal import escape_control_characters
from inference import InputError
from inference.options import AmbiguousFileError


class _Command(typer.core.TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse a repeated single-valued option, whose last value would otherwise silently replace the others."""
        parsed_options = self.make_parser(ctx).parse_args(list(args))[2]
        for option, count in Counter(parsed_options).items():
            if count > 1 and not option.multiple:
                raise InputError(f"{option.opts[0]} takes one value, and was given {count} times. Give it once.")
        return super().parse_args(ctx, args)


cli = typer.Typer(
    help="Fit data that contain outliers, without deleting any.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (serve.serve, fit.fit, rerun.rerun, batch.batch, compare.compare, table.table, backup.backup):
    cli.command(cls=_Command)(command)
cli.add_typer(users.cli, name="users")


def main(arguments: list[str] | None = None) -> None:
    atexit.register(gc.freeze)  # the collection at exit otherwise takes a fifth of a small fit's time
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that has no µ or ±
    try:
        cli(arguments, prog_name="steadfit")
    except InputError as error:
        print(
            *map(escape_control_characters, f"Error: {error}{_format_choices(error)}".split("\n")),
            sep="\n",
            file=sys.stderr,
        )
        sys.exit(2)


def _format_choices(error: InputError) -> str:
    """Return one line for each flag value that resolves `error`, if it reports an ambiguous file."""
    if not isinstance(error, AmbiguousFileError):
        return ""
    flag = format_flag(error.field)
    return "".join(f"\n  {flag} {value}   {meaning}" for value, meaning in error.choices.items())

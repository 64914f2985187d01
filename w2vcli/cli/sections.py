"""Shaping a command's options: in sections, or with some of a shared set left out."""

from collections.abc import Callable
from typing import Any

import click


class SectionedCommand(click.Command):
    """`sections` maps each title to the names of its options. The rest come last."""

    def __init__(self, *args: Any, sections: dict[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.sections = sections

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        records = {option.name: record for option in options if (record := option.get_help_record(ctx))}
        for title, names in self.sections.items():
            with formatter.section(title):
                formatter.write_dl([records.pop(name) for name in names.split()], col_max=24)
        with formatter.section("Other"):
            formatter.write_dl(list(records.values()), col_max=24)


def lacking(*names: str) -> Callable[[click.Command], click.Command]:
    """Take away shared options that mean nothing to this command."""

    def remove(command: click.Command) -> click.Command:
        command.params = [option for option in command.params if option.name not in names]
        return command

    return remove

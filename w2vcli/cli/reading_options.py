"""The options that say how text is read, shared by every command that reads a corpus."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import click

from w2vcli.base.phrases import Phrases
from w2vcli.base.reading import DATE_ORDERS, Reading

Command = TypeVar("Command", bound=Callable[..., Any])

SOURCE = click.Path(path_type=Path, allow_dash=True, readable=False)  # a file, a folder, a pipe or "-"


def _delimiter(_context: click.Context, open_option: click.Parameter, value: str | None) -> str | None:
    return "\t" if value in ("\\t", "tab") else value


def open_option(name: str, help: str, **details: Any) -> Callable[[Command], Command]:
    """An option that is None unless given, so that a recorded value can take its place."""
    return click.option(name, default=None, help=help, **details)


def reading_options(command: Command) -> Command:
    """Add the fields of `Reading`, phrases aside. Collect them with `**options` and `given_reading`."""
    options = [
        open_option("--column", "Read this column of CSV, TSV, JSON Lines or Parquet.", metavar="NAME"),
        open_option(
            "--min-count", f"Drop words seen fewer times.  [default: {Reading.min_count}]", type=int, metavar="N"
        ),
        open_option("--max-vocab", "Keep only the N most frequent words.", type=int, metavar="N"),
        open_option("--max-tokens", "Read only the first N tokens.", type=int, metavar="N"),
        open_option("--lowercase", "Fold the text to lower case.", is_flag=True),
        open_option("--drop-punctuation", "Drop it, but keep don't, new_york and #tag whole.", is_flag=True),
        open_option("--words-only", "Take only runs of letters and digits.", is_flag=True),
        open_option(
            "--delimiter", "Split at this character (or `tab`), not at spaces.", metavar="C", callback=_delimiter
        ),
        open_option("--normalize/--no-normalize", "Read é as one letter, however it is encoded.  [default: on]"),
        open_option("--join-lines/--no-join-lines", "Join the lines of each paragraph.  [default: if plainly wrapped]"),
        open_option("--plain", "Read a file that looks like a table as plain text.", is_flag=True),
        open_option("--encoding", f"The encoding of the text.  [default: {Reading.encoding}]", metavar="NAME"),
        open_option("--replace-invalid", "Replace stray bytes instead of stopping.", is_flag=True),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def event_options(command: Command) -> Command:
    """Add those that make the rows of a table events."""
    dates = "For dates such as 01/02/03: " + ", ".join(DATE_ORDERS) + "."
    command = open_option("--date-order", dates, type=click.Choice(DATE_ORDERS), metavar="NAME")(command)
    command = open_option("--order", "Sort each group by this time. Without it, a group is a basket.", metavar="NAME")(
        command
    )
    return open_option("--group", "Gather the items of --column by this one, such as the user.", metavar="NAME")(
        command
    )


def _saved_phrases(context: click.Context, open_option: click.Parameter, path: Path | None) -> Phrases | None:
    return None if path is None or context.resilient_parsing else Phrases.load(path)


def phrase_options(command: Command) -> Command:
    """Add those that `w2v phrases` and `w2v train` share."""
    saved = "Join the phrases that `w2v phrases --save` wrote."
    path = click.Path(path_type=Path, readable=False)
    command = open_option("--use-phrases", saved, type=path, metavar="FILE", callback=_saved_phrases)(command)
    connectors = "Words that may stand inside a phrase, as in of,the; or `english`."
    return open_option("--connectors", connectors, metavar="WORDS")(command)


def given_reading(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the reading options from a command's keywords, and return those given: `Reading(**given)` takes them."""
    values = {field.name: options.pop(field.name, None) for field in fields(Reading)}
    return {name: value for name, value in values.items() if value is not None}


def corpus_arguments(command: Command) -> Command:
    """Add `corpus`, a list of at least one path, and `threads`."""
    command = open_option("--threads", "Threads that read.  [default: all cores]", type=int, metavar="N")(command)
    return click.argument("corpus", nargs=-1, required=True, type=SOURCE, callback=lambda *args: list(args[2]))(command)


def output_option(what: str, **details: Any) -> Callable[[Command], Command]:
    """Add `path`, for `open_output`."""
    text = f"{what} to write, or - for standard output."
    return click.option("-o", "--output", "path", type=click.Path(path_type=Path), help=text, **details)

"""What the user sees. Results go to standard output; notes and progress go to standard error.

A terminal gets rich tables and a progress bar, and a pipe gets tab-separated lines. Only a terminal imports rich.
"""

import io
import json
import logging
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import click

from w2vcli.base.progress import OnProgress, Progress, ignore_progress, log
from w2vcli.base.tables.rows import row_printer

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0))}
_STRAY_BYTES = {0xDC00 + code: f"\\x{code:02x}" for code in range(0x80, 0x100)}


def printable(text: str) -> str:
    """The text as typed, but with control characters and stray bytes spelt out, so that a terminal can't obey them."""
    return text.translate(_CONTROLS | _STRAY_BYTES)


def discard(stream: TextIO) -> None:
    """Send a stream that nobody reads any more to the null device, with what is left in its buffer."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def note(message: str) -> None:
    """The work goes on if nobody is left to read: Ctrl-C stops a `tee` too, and a checkpoint must still be saved."""
    try:
        print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def set_up() -> None:
    """Show the library's notes, and let words that aren't valid UTF-8 pass through pipes unchanged."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by whoever started us
            setattr(sys, name, Path(os.devnull).open("r+"))  # noqa: SIM115
    log.handlers = [_Notes()]
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")


def show_json(result: Any) -> None:
    print(json.dumps(result, allow_nan=False))


def show_files_json(records: Sequence[dict[str, Any]], **common: Any) -> None:
    """A record for each file. The fields of an only one are at the top level too."""
    show_json({**common, **(records[0] if len(records) == 1 else {}), "files": records})


def show_table(columns: Sequence[str], rows: Iterable[Sequence[str]], title: str = "", header: bool = False) -> None:
    """Print cells as typed. A column whose name starts with ">" is aligned right.

    A pipe gets the rows alone, or with `header`, the column names first. Its cells are quoted as in CSV, where needed.
    """
    names = [column.removeprefix(">") for column in columns]
    if not sys.stdout.isatty():
        line = row_printer("\t")
        sys.stdout.writelines(line(row) + "\n" for row in chain([names] * header, rows))
        return

    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console()
    if title:
        console.print(Text(printable(title), style="bold"))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="cyan")
    for column, name in zip(columns, names, strict=True):
        table.add_column(Text(printable(name)), justify="right" if column[:1] == ">" else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console.print(table)
    console.print()


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """A callback that draws the current stage on a terminal: its rate, its loss if any, and the time left."""
    if not sys.stderr.isatty():
        yield ignore_progress
        return

    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(bar_width=20),
        rich.TaskProgressColumn(),
        rich.TextColumn("{task.fields[detail]}", markup=False),
        rich.TimeRemainingColumn(compact=True),
    )
    with rich.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=5) as bar:
        stages: dict[str, rich.TaskID] = {}

        def draw(event: Progress) -> None:
            if event.stage not in stages:
                for finished in stages.values():
                    bar.remove_task(finished)
                stages.clear()
                stages[event.stage] = bar.add_task("", total=event.total, completed=event.done, detail="")
            speed = bar.tasks[0].speed
            rate = f"{speed / 1e6:,.1f}M" if speed and speed > 1e5 else f"{speed or 0:,.1f}"
            detail = f"{rate} {event.unit}/s" * bool(speed) + ("" if event.loss is None else f"  loss {event.loss:.3f}")
            title = printable(event.stage.capitalize()) + (f", epoch {event.epoch}" if event.epoch else "")
            bar.update(stages[event.stage], description=title, completed=event.done, total=event.total, detail=detail)

        yield draw

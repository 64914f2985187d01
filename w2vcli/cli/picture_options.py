"""The options that name and shape a picture, shared by every command that draws."""

import os
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from w2vcli.base.files import numbered_name


def _inches(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    if not (sides := re.fullmatch(r"(\d+\.?\d*) *[xX×,] *(\d+\.?\d*)", text.strip())):
        raise click.BadParameter(f"{text!r} is no size. Give the width and the height in inches, as in 8x5.")
    return float(sides[1]), float(sides[2])


def picture_options(help: str = "The picture to write", default: str | None = None) -> Callable[[Any], Any]:
    """Add --plot, --title and --size. The command gets them as one `picture`, a `Picture` or None."""

    def add(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_picture(plot: Path | None, title: str | None, inches: tuple[float, float] | None, **rest: Any) -> None:
            if default and not plot:
                plot = numbered_name(Path(default)) if os.path.lexists(default) else Path(default)
            if not plot:
                if title or inches:
                    raise click.UsageError("--title and --size shape a picture. Name one with --plot FILE.")
                return command(picture=None, **rest)
            from w2vcli.plots.figures import Picture

            return command(picture=Picture(plot, title, inches), **rest)

        text = f"{help}, as .png, .svg or .pdf." + f"  [default: {default}, numbered if that exists]" * bool(default)
        options = [
            click.option("--size", "inches", metavar="WxH", callback=_inches, help="Its size in inches, as in 8x5."),
            click.option("--title", metavar="TEXT", help="A title for the picture."),
            click.option("--plot", *["-o"] * bool(default), type=click.Path(dir_okay=False, path_type=Path), help=text),
        ]
        decorated: Callable[..., None] = with_picture
        for option in options:
            decorated = option(decorated)
        return decorated

    return add

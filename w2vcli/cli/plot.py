import math
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from w2vcli.cli import asking, output
from w2vcli.cli.picture_options import picture_options
from w2vcli.plots import figures, training, wordmap
from w2vcli.plots.figures import Picture
from w2vcli.plots.logs import TrainingLog, read_log
from w2vcli.vectors.spelling import split_pair


def _read(path: Path) -> TrainingLog:
    log = read_log(path)
    if not log.finished:
        output.note(f"{path} is of an unfinished run: it ends {log.epochs_at(log.steps[-1]):.2f} epochs in.")
    return log


def _show(records: Iterable[dict[str, Any]], styles: dict[str, str], as_json: bool) -> None:
    """`styles` has a format for each column: an empty one for text."""
    clean = [
        {key: None if isinstance(record[key], float) and math.isnan(record[key]) else record[key] for key in styles}
        for record in records
    ]
    if as_json:
        output.show_json(clean)
        return
    rows = (["" if row[key] is None else format(row[key], style) for key, style in styles.items()] for row in clean)
    output.show_table([">" * bool(style) + key for key, style in styles.items()], rows, header=True)


@click.group("plot")
def command() -> None:
    """Draw a map of words, or the course of a training run, and print its figures.

    Needs matplotlib.

    \b
    Example:
      w2v plot map king paris three --plot map.png
      w2v train corpus.txt --log run.jsonl --watch three:four
      w2v plot loss run.jsonl
      w2v plot cosines run.jsonl
    """


@command.command("map")
@click.argument("words", nargs=-1, metavar="[WORD]...")
@click.option("--pair", "pairs", multiple=True, metavar="A:B", help="Draw an arrow from A to B. May be repeated.")
@asking.vectors_option
@click.option(
    "--top", type=click.IntRange(0), default=8, show_default=True, metavar="N", help="Neighbors of each WORD."
)
@asking.limit_option
@picture_options(default="map.png")
@output.json_option
def map_command(
    words: tuple[str, ...],
    pairs: tuple[str, ...],
    path: Path,
    top: int,
    limit: int | None,
    picture: Picture,
    as_json: bool,
) -> None:
    """Map words and their neighbors, with arrows for pairs.

    \b
    Example:
      w2v plot map king paris three
      w2v plot map --pair france:paris --pair italy:rome --plot capitals.svg
    """
    if not words and not pairs:
        raise click.UsageError("Name the words to map, or pairs of them with --pair A:B.")
    figures.check_picture(picture, [path])
    vectors = asking.load(path, limit)
    word_map = wordmap.lay_out(vectors, words, [split_pair(pair, vectors, "--pair") for pair in pairs], top)
    wordmap.draw_map(word_map, picture)
    output.note(word_map.caption)
    places = word_map.places
    records = (asdict(place) | {"near": None if place.near is None else places[place.near].word} for place in places)
    _show(records, {"word": "", "near": "", "x": ".3f", "y": ".3f"}, as_json)


@command.command("loss")
@click.argument("paths", nargs=-1, required=True, type=asking.FILE, metavar="LOG...")
@picture_options(default="loss.png")
@output.json_option
def loss_command(paths: tuple[Path, ...], picture: Picture, as_json: bool) -> None:
    """Draw the loss curve of each LOG from `w2v train --log`.

    \b
    Example:
      w2v plot loss run.jsonl --plot loss.pdf --title "Five epochs" --size 6x4
    """
    figures.check_picture(picture, paths)
    logs = [_read(path) for path in paths]
    if len({log.loss for log in logs}) > 1:
        kinds = "; ".join(f"{log.name} has {log.loss or 'no settings'}" for log in logs)
        output.note(f"Losses of different kinds can't be compared, so each kind has its own panel: {kinds}.")
    training.draw_loss(logs, picture)
    records = ({"log": log.name, **step._asdict()} for log in logs for step in log.by_epoch())
    _show(records, {"log": "", "epoch": "d", "pairs": "d", "loss": ".4f", "rate": ".6f", "seconds": ".1f"}, as_json)


@command.command("cosines")
@click.argument("path", type=asking.FILE, metavar="LOG")
@picture_options(default="cosines.png")
@output.json_option
def cosines_command(path: Path, picture: Picture, as_json: bool) -> None:
    """Draw the cosines of watched pairs, before and after training.

    \b
    Example:
      w2v train corpus.txt --log run.jsonl --watch three:four --watch three:king
      w2v plot cosines run.jsonl
    """
    figures.check_picture(picture, [path])
    log = _read(path)
    training.draw_cosines(log, picture)
    records = ({"a": a, "b": b, "before": c, "after": log.after.get((a, b))} for (a, b), c in log.before.items())
    _show(records, {"a": "", "b": "", "before": ".3f", "after": ".3f"}, as_json)

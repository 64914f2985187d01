import os
import sys
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import click

from w2vcli.base.errors import UnknownWordError, W2VError
from w2vcli.base.reading import Reading
from w2vcli.base.settings import Settings
from w2vcli.base.threads import size_pools
from w2vcli.cli import asking, output, train
from w2vcli.cli.picture_options import picture_options
from w2vcli.cli.reading_options import SOURCE
from w2vcli.cli.sections import SectionedCommand
from w2vcli.plots.figures import Picture, check_picture
from w2vcli.plots.trust import check_room, draw_stability
from w2vcli.runs.findings import RUNS, UNITS, Stability

SECTIONS = {"Stability": "pairs runs top resample plot title inches as_json"}
TRAINING = {"threads", *(field.name for field in fields(Reading) + fields(Settings))}
TRAINING -= {"retain", "freeze", "reproducible"}


def _cell(value: float | None, style: str = ".2f") -> str:
    return "" if value is None else format(value, style)


def _show_lines(found: Stability) -> None:
    """Neighbors and pairs in one table, each with the cells that it has."""
    rows = [
        [word.word, neighbor.word, f"{neighbor.share:.4f}", f"{neighbor.cosine:.4f}", "", "", str(word.runs)]
        for word in found.words
        for neighbor in word.neighbors[: found.top]
    ]
    for pair in found.pairs:
        cosines = [_cell(value, ".4f") for value in (pair.cosine, pair.low, pair.high)]
        rows.append([pair.a, pair.b, "", *cosines, str(len(pair.cosines))])
    output.show_table(["word", "other", "share", "cosine", "low", "high", "runs"], rows, header=True)


def _show_tables(found: Stability) -> None:
    for word in found.words:
        shared = "" if word.shared is None else f": two runs share {word.shared:.1f} of {found.top} neighbors"
        rows = ([n.word, f"{n.share:.0%}", _cell(n.cosine), f"{n.count:,}"] for n in word.neighbors[: found.top])
        title = f"{word.word} (count {word.count:,}){shared}"
        output.show_table(["neighbor", ">share of runs", ">cosine", ">count"], rows, title)
    if pairs := found.pairs:
        rows = ([p.a, p.b, _cell(p.cosine), _cell(p.low), _cell(p.high), str(len(p.cosines))] for p in pairs)
        output.show_table(["a", "b", ">cosine", ">low", ">high", ">runs"], rows, "Cosines, with 95% intervals")


def _note_gaps(found: Stability) -> None:
    had = {f"'{word.word}'": word.runs for word in found.words}
    had |= {f"'{pair.a}' or '{pair.b}'": len(pair.cosines) for pair in found.pairs}
    for name, runs in had.items():
        if runs < found.runs:
            output.note(f"{name} was too rare to get a vector in {found.runs - runs} of the {found.runs} resamples.")


@click.command("stability", cls=SectionedCommand, sections=SECTIONS)
@click.argument("corpus", type=SOURCE)
@click.argument("words", nargs=-1, metavar="[WORD]...")
@click.option("--pair", "pairs", multiple=True, metavar="A:B", help="Give this cosine with an interval. Repeatable.")
@click.option("--runs", type=int, metavar="N", default=RUNS, show_default=True, help="Resamples to train on.")
@asking.top_option
@click.option(
    "--resample",
    type=click.Choice(UNITS),
    metavar="UNITS",
    help="files, lines (or a table's rows), passages, or none to change only the seed.  "
    "[default: the first of these that the corpus has enough of]",
)
@picture_options("Also draw the result")
@output.json_option
def command(corpus: Path, words: tuple[str, ...], picture: Picture | None, as_json: bool, **options: Any) -> None:
    """Say how far each WORD's neighbors, and the cosines of pairs, can be trusted.

    It trains many times, on random halves of CORPUS: a file, a folder, or - for standard input. The other options are
    those of `w2v train`.

    \b
    Example:
      w2v stability speeches/ war tariff --pair war:peace --lowercase --drop-punctuation
    """
    size_pools(options["threads"])
    from w2vcli.runs.stability import stability

    if picture:
        check_picture(picture, [corpus])
        check_room(len(words), options["top"], len(options["pairs"]))
    try:
        with output.progress_bar() as on_progress:
            found = stability(corpus, words, on_progress=on_progress, **options)
    except UnknownWordError as error:
        for name in filter(os.path.isfile, words):
            raise W2VError(f"{error} CORPUS is one file or folder, so {name} was taken for a word.") from None
        raise
    output.note(found.caption)
    _note_gaps(found)
    if as_json:
        output.show_json(asdict(found))
    else:
        (_show_tables if sys.stdout.isatty() else _show_lines)(found)
    if picture:
        draw_stability(found, picture)


command.params += [option for option in train.command.params if option.name in TRAINING]

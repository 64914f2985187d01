from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from w2vcli import bench, settings
from w2vcli.bench import trainers
from w2vcli.cli import bench_tables as tables
from w2vcli.cli import output
from w2vcli.cli.reading_options import Command, given_reading, reading_options
from w2vcli.machine import choose_threads
from w2vcli.progress import OnProgress
from w2vcli.settings import Settings

if TYPE_CHECKING:
    from w2vcli.formats.vocabulary import Choice

Record = TypeVar("Record")


def number(name: str, default: int | None, help: str, least: int = 1) -> Callable[[Command], Command]:
    return click.option(name, type=click.IntRange(least), default=default, show_default=True, metavar="N", help=help)


def _programs(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    programs: dict[str, str] = {}
    for name, _, path in (value.partition("=") for value in values):
        if not (name and path) or name in programs:
            raise click.BadParameter("give each program a name of its own and a path, as in word2vec=./word2vec.")
        programs[name] = path
    return programs


def peer_options(help: str) -> Callable[[Command], Command]:
    peer = click.option("--peer", "programs", multiple=True, metavar="NAME=PATH", callback=_programs, help=help)
    installed = click.Choice([trainers.GENSIM, trainers.FASTTEXT])
    without = click.option("--without", multiple=True, type=installed, help="Leave out an installed peer. Repeatable.")
    return lambda command: peer(without(command))


threads_option = click.option("--threads", type=int, metavar="N", help="Threads to use.  [default: all cores]")


def shared(command: Command) -> Command:
    """Add what every experiment takes, for `_conduct`."""
    command = output.json_option(reading_options(command))
    picture = click.Path(path_type=Path)
    command = click.option("--plot", type=picture, metavar="FILE", help="Also draw a chart, as PNG or SVG.")(command)
    return click.argument("corpus", nargs=-1, type=click.Path(path_type=Path, allow_dash=True, readable=False))(command)


def _conduct(
    options: dict[str, Any],
    measure: Callable[[Choice, OnProgress], Record],
    show: Callable[[Record], None],
    draw: Callable[[Record, Path], None],
) -> None:
    from w2vcli.bench import inputs
    from w2vcli.corpus import corpus_files
    from w2vcli.plots.figures import check_picture

    choice = inputs.choose(list(options["corpus"]) or None, given_reading(options))
    if options["plot"]:
        check_picture(options["plot"], corpus_files(choice.source))
    with output.progress_bar() as on_progress:
        record: Any = measure(choice, on_progress)
    if options["as_json"]:
        output.show_json(asdict(record))
    else:
        show(record)
    if options["plot"]:
        draw(record, options["plot"])


@click.group("bench")
def command() -> None:
    """Time and explain training on this machine.

    With no CORPUS, an experiment uses the one that `w2v train` would, or else the source of Python's standard
    library. Scores need the evaluation sets of `w2v fetch`. Scratch files go to TMPDIR, and are removed.

    \b
    Example:
      w2v bench softmax-vs-hs --plot losses.png
      w2v bench peers text8 --mode sg
    """


@command.command("softmax-vs-hs")
@number("--pairs", None, f"Pairs to train.  [default: {bench.PAIRS:,}, or as many as fit in half a minute]", least=2)
@shared
def softmax_vs_hs(pairs: int | None, **options: Any) -> None:
    """Time full softmax, the tree and negative sampling.

    All three train skip-gram on the same pairs, on one thread. Compiling is not counted.

    \b
    Example:
      w2v bench softmax-vs-hs text8 --plot losses.png
    """
    from w2vcli.bench.losses import compare_losses
    from w2vcli.plots.losses import draw_losses

    _conduct(options, lambda choice, report: compare_losses(choice, pairs, report), tables.show_losses, draw_losses)


@command.command("peers")
@click.option("--mode", "modes", multiple=True, type=click.Choice(list(trainers.MODES)), metavar="NAME",
              default=trainers.DEFAULT_MODES, show_default=True,
              help=f"One of {', '.join(trainers.MODES)}. Repeatable.")  # fmt: skip
@peer_options("A program with word2vec's flags, or if NAME is fasttext, with fastText's. Repeatable.")
@number("--runs", 3, "Rounds, each with a new seed.")
@number("--epochs", 1, "Passes over the corpus. Keep 1 for Google's C, whose last thread can stop after one.")
@number("--dim", Settings.dim, "Numbers in each vector.")
@number("--window", Settings.window, "Most context words on each side.")
@number("--negative", settings.NEGATIVE, "Negative samples, in the modes without the tree.")
@threads_option
@shared
def peers(
    modes: tuple[str, ...], programs: dict[str, str], without: tuple[str, ...], runs: int, threads: int | None,
    **options: Any,
) -> None:  # fmt: skip
    """Race gensim, fastText and other trainers.

    All get the same text, in lines of at most 1,000 words, and the settings of `w2v train --classic`. They take turns,
    as whole processes. gensim and fastText take part if they are installed. A program runs only in the modes whose
    flags it lists when it is given no arguments.

    \b
    Example:
      w2v bench peers text8 --mode sg --epochs 5
      w2v bench peers --peer word2vec=./word2vec --without gensim
    """
    from w2vcli.bench.peers import Race, race
    from w2vcli.plots.timings import draw_race

    sizes = {name: options[name] for name in ("epochs", "dim", "window", "negative")}
    chosen = {mode: trainers.classic(mode, **sizes) for mode in modes}

    def measure(choice: Choice, report: OnProgress) -> Race:
        cores = choose_threads(threads)
        return race(choice, chosen, programs=programs, without=without, runs=runs, threads=cores, on_progress=report)

    _conduct(options, measure, tables.show_race, draw_race)

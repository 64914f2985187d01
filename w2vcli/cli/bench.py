from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from w2vcli import bench
from w2vcli.base import settings
from w2vcli.base.machine import choose_threads
from w2vcli.base.progress import OnProgress
from w2vcli.base.settings import CLASSIC, Settings
from w2vcli.bench import cases, trainers
from w2vcli.cli import bench_tables as tables
from w2vcli.cli import output
from w2vcli.cli.picture_options import picture_options
from w2vcli.cli.reading_options import SOURCE, Command, given_reading, reading_options
from w2vcli.cli.sections import lacking

if TYPE_CHECKING:
    from w2vcli.runs.inputs import Choice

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
mode_option = click.option("--mode", type=click.Choice(list(trainers.MODES)), default="sg", show_default=True,
                           metavar="NAME", help=f"One of {', '.join(trainers.MODES)}.")  # fmt: skip


def case_option(names: tuple[str, ...]) -> Callable[[Command], Command]:
    return click.option("--case", "names", multiple=True, type=click.Choice(names), default=names, metavar="NAME",
                        help=f"One of {', '.join(names)}. Repeatable.  [default: all]")  # fmt: skip


def unplotted(command: Command) -> Command:
    """Add what every experiment takes, for `_conduct`."""
    command = output.json_option(reading_options(command))
    return click.argument("corpus", nargs=-1, type=SOURCE)(command)


def shared(command: Command) -> Command:
    return picture_options("Also draw a chart")(unplotted(command))


def _conduct(
    options: dict[str, Any],
    measure: Callable[[Choice, OnProgress], Record],
    show: Callable[[Record], None],
    draw: Callable[[Record, Path], None] | None = None,
) -> None:
    from w2vcli.bench import inputs
    from w2vcli.corpus import corpus_files
    from w2vcli.plots.figures import check_picture

    choice = inputs.choose(list(options["corpus"]) or None, given_reading(options))
    if draw and options["picture"]:
        check_picture(options["picture"], corpus_files(choice.source))
    with output.progress_bar() as on_progress:
        record: Any = measure(choice, on_progress)
    if options["as_json"]:
        output.show_json(asdict(record))
    else:
        show(record)
    if draw and options["picture"]:
        draw(record, options["picture"])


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


@lacking("max_vocab")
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


@command.command("init")
@number("--seeds", bench.INIT_SEEDS, "Runs of each variant.")
@number("--pairs", bench.INIT_PAIRS, "Pairs in a run, roughly, and at most ten epochs' worth.")
@threads_option
@shared
def init(seeds: int, pairs: int, threads: int | None, **options: Any) -> None:
    """Test three details that the papers leave out.

    They are two matrices, output vectors that start at zero, and an input that is updated once, after all its
    negatives. Each is changed alone, in skip-gram with negative sampling, on the same pairs from the same start.

    \b
    Example:
      w2v bench init text8 --plot init.png
    """
    from w2vcli.bench.claims import Verdict, check_claims
    from w2vcli.plots.experiments import draw_verdict

    def measure(choice: Choice, report: OnProgress) -> Verdict:
        return check_claims(choice, seeds, pairs, choose_threads(threads), report)

    _conduct(options, measure, tables.show_verdict, draw_verdict)


@lacking("max_vocab")
@command.command("scaling")
@click.option("--vary", "axes", multiple=True, type=click.Choice(bench.AXES), default=bench.AXES,
              help="What to vary. Repeatable.  [default: each in turn]")  # fmt: skip
@click.option("--dim", "dims", multiple=True, type=click.IntRange(1, settings.MAX_DIM), default=bench.SCALING_DIMS,
              show_default=True, metavar="N", help="Dimensions to try. Repeatable.")  # fmt: skip
@mode_option
@click.option("--classic", is_flag=True, help="Use the C program's settings, as `peers` does.")
@number("--runs", 1, "Rounds, each with a new seed.")
@number("--epochs", CLASSIC["epochs"], "Passes over the corpus.")
@threads_option
@shared
def scaling(
    axes: tuple[str, ...], dims: tuple[int, ...], mode: str, classic: bool, runs: int, epochs: int, threads: int | None,
    **options: Any,
) -> None:  # fmt: skip
    """Vary threads, dimensions and corpus size.

    Gives the time, peak memory and scores of `w2v train`, as a whole process. Threads double from 1, and the corpus
    grows from a tenth.

    \b
    Example:
      w2v bench scaling text8 --plot scaling.png
      w2v bench scaling --vary threads --mode cbow-hs --runs 5
    """
    from w2vcli.bench.scaling import Scaling, measure_scaling
    from w2vcli.plots.experiments import draw_scaling

    def measure(choice: Choice, report: OnProgress) -> Scaling:
        chosen = replace(trainers.MODES[mode], classic=classic, epochs=epochs)
        task = trainers.Task(chosen, choice.reading.min_count, choose_threads(threads))
        return measure_scaling(choice, task, axes=axes, dims=dims, runs=runs, on_progress=report)

    _conduct(options, measure, tables.show_scaling, draw_scaling)


@lacking("max_vocab")
@command.command("shapes")
@case_option(bench.SHAPES)
@mode_option
@number("--runs", 1, "Rounds.")
@threads_option
@unplotted
def shapes(names: tuple[str, ...], mode: str, runs: int, threads: int | None, **options: Any) -> None:
    """Time the kernels on short lines, many words and other widths.

    Each case changes one thing in an epoch of `--classic`: lines of 3 to 8 tokens, 100,000 equally frequent words,
    2,000,000 words by Zipf's law, kernels compiled for AVX2, or the dimensions.

    \b
    Example:
      w2v bench shapes text8 --case short-lines --case zipf --runs 3
    """
    from w2vcli.bench.shapes import Shapes, measure_shapes

    def measure(choice: Choice, report: OnProgress) -> Shapes:
        task = trainers.Task(trainers.classic(mode, epochs=1), choice.reading.min_count, choose_threads(threads))
        return measure_shapes(choice, task, names, runs, report)

    _conduct(options, measure, tables.show_shapes)


def _shapes(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[tuple[int, int]]:
    shapes = []
    for value in values:
        found = re.fullmatch(r"(\d{1,9})[x×](\d{1,5})", value.replace(",", "").replace("_", ""))
        if not found or int(found[1]) < 10 or not 1 <= int(found[2]) <= settings.MAX_DIM:
            raise click.BadParameter(f"give 10 words or more and the dimensions, as in 68000x100, not {value!r}.")
        shapes.append((int(found[1]), int(found[2])))
    return shapes


@lacking("max_vocab", "min_count")
@command.command("commands")
@case_option(cases.NAMES)
@click.option("--tokens", multiple=True, type=click.IntRange(1), default=bench.COMMAND_TOKENS, show_default=True,
              metavar="N", help="Cases that read text get this much of the corpus. Repeatable.")  # fmt: skip
@click.option("--shape", "shapes", multiple=True, default=bench.COMMAND_SHAPES, show_default=True, callback=_shapes,
              metavar="WORDSxDIM", help="The others get random vectors of this shape. Repeatable.")  # fmt: skip
@peer_options("Where the program word2vec, word2phrase or fasttext is. Repeatable.")
@number("--runs", 1, "Rounds.")
@threads_option
@shared
def commands(names: tuple[str, ...], threads: int | None, **options: Any) -> None:
    """Time every command and Python call beside the peers'.

    The ratio is the fastest peer's time ÷ ours, and the worst comes first. Training is one epoch of `--classic`. --help
    is set against importing Click and rich.

    \b
    Example:
      w2v bench commands --peer word2phrase=./word2phrase
      w2v bench commands --case read-text --case write-text --shape 1000000x100
    """
    from w2vcli.bench.commands import Survey, survey
    from w2vcli.plots.timings import draw_survey

    chosen = {name: options[name] for name in ("tokens", "shapes", "programs", "without", "runs")}

    def measure(choice: Choice, report: OnProgress) -> Survey:
        cores = choose_threads(threads)
        return survey(choice, list(dict.fromkeys(names)), threads=cores, on_progress=report, **chosen)

    _conduct(options, measure, tables.show_survey, draw_survey)

"""The records of `w2v bench`, as tables."""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from w2vcli.cli import output

if TYPE_CHECKING:
    from w2vcli.bench.claims import Verdict
    from w2vcli.bench.commands import Survey
    from w2vcli.bench.losses import Comparison
    from w2vcli.bench.peers import Race
    from w2vcli.bench.quality import Score, Spread
    from w2vcli.bench.scaling import Scaling
    from w2vcli.bench.shapes import Shapes

    Scored = Sequence[Mapping[str, Score]]


def _note(text: str) -> None:
    """A terminal would break a long line in mid-word."""
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns
        text = "\n".join(textwrap.fill(line, width, break_on_hyphens=False) for line in text.split("\n"))
    output.note(text)


def _table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A pipe gets the column names, and the title goes to standard error."""
    if not sys.stdout.isatty():
        sys.stdout.flush()
        _note(title)
    output.show_table(columns, rows, title, header=True)
    sys.stdout.flush()


def _figure(value: float) -> str:
    """Three digits or more, and no exponent."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2 if value >= 0.1 else 3}f}"


def _time(seconds: float) -> str:
    units = [("days", 86400, 2), ("h", 3600, 2), ("min", 60, 10), ("s", 1, 0.1), ("ms", 1e-3, 1), ("µs", 1e-6, 1)]
    unit, size = next(((unit, size) for unit, size, least in units if seconds >= size * least), ("ns", 1e-9))
    return f"{_figure(seconds / size)} {unit}"


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f}"


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def _spread(spread: Spread | None, percent: bool = False) -> str:
    if spread is None:
        return "-"
    parts = [part for part in (spread.mean, spread.deviation) if part is not None]
    return "±".join(f"{100 * part:.1f}" if percent else f"{part:.3f}" for part in parts)


def _sets(scored: Scored) -> list[str]:
    return list(dict.fromkeys(name for scores in sorted(scored, key=len, reverse=True) for name in scores))


def _scored_table(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]], scored: Scored) -> None:
    """Add a column for each evaluation set."""
    from w2vcli.bench.quality import ANALOGIES

    names = _sets(scored)
    cells = [[_spread(scores.get(name), name == ANALOGIES) for name in names] for scores in scored]
    headings = [f">{name}" + " %" * (name == ANALOGIES) for name in names]
    _table(title, [*columns, *headings], [[*row, *more] for row, more in zip(rows, cells, strict=True)])


def _note_coverage(scored: Scored) -> None:
    from w2vcli.evaluation import downloaded_sets

    covered = []
    for name in _sets(scored):
        found = [scores[name] for scores in scored if name in scores]
        asked = dict.fromkeys(f"{pick(score.asked for score in found):,}" for pick in (min, max))
        covered.append(f"{name} {' to '.join(asked)} of {found[0].total:,}")
    if covered:
        _note(f"Scores count only what the vocabulary covers: {'; '.join(covered)}.")
        if all(score.asked < score.total / 3 for scores in scored for score in scores.values()):
            _note("That is too little to rely on. For scores, use English prose such as text8.")
    elif downloaded_sets():
        _note("There are no scores: the vocabulary has too few words of the (English) evaluation sets.")


def show_losses(result: Comparison) -> None:
    costs = result.losses
    rows = [
        ["time", *(_time(cost.seconds) for cost in costs)],
        ["pairs a second", *(f"{cost.pairs_per_second:,.0f}" for cost in costs)],
        ["output rows a pair", *(f"{cost.rows_per_pair:,.1f}".removesuffix(".0") for cost in costs)],
        ["loss at the start", *(f"{cost.loss_start:.3f}" for cost in costs)],
        ["loss at the end", *(f"{cost.loss_end:.3f}" for cost in costs)],
        ["speed-up", *(f"{_figure(cost.speedup)}×" for cost in costs)],
        ["full pass, projected", *(_time(cost.projected_pass_seconds) for cost in costs)],
    ]
    names = [f">{cost.name}" for cost in costs]
    title = f"The same {result.pairs:,} pairs: {result.words:,} words, {result.dim} dimensions, one thread"
    _table(title, ["", *names], rows)
    rows = [[f"{point.words:,}", *map(_time, point.seconds_per_pair.values())] for point in result.growth]
    _table("Time for one pair, as the vocabulary grows", [">words", *names], rows)
    _note(
        f"A full pass is about {result.projected_pass_pairs:,} pairs, without subsampling.\n"
        "Negative sampling's loss measures another task: don't compare it with the rest."
    )


def show_race(result: Race) -> None:
    settings = next(iter(result.settings.values()))
    title = (
        f"{result.tokens:,} tokens, {_count(settings.epochs, 'epoch')}, {settings.dim} dimensions, "
        f"{_count(result.threads, 'thread')}: whole processes, median of {result.runs}"
    )
    rows = [
        [row.mode, row.trainer, _figure(row.seconds), f"{_figure(row.ratio)}×", _megabytes(row.peak_bytes)]
        for row in result.results
    ]
    columns = ["mode", "trainer", ">seconds", ">÷ w2v", ">peak MB"]
    _scored_table(title, columns, rows, [row.scores for row in result.results])
    _note_coverage([row.scores for row in result.results])
    for gap in result.absent:
        _note(f"{gap.trainer} {'failed in' if gap.failed else 'was not run in'} {gap.mode}: {gap.reason}")


def show_verdict(result: Verdict) -> None:
    title = (
        f"{result.pairs:,} pairs ({result.epochs:.2g} × the corpus), {result.words:,} words: "
        f"mean ± deviation of {_count(result.seeds, 'seed')}"
    )
    scored = [variant.scores for variant in result.variants]
    rows = [[variant.name, _spread(variant.loss_end)] for variant in result.variants]
    _scored_table(title, ["variant", ">loss"], rows, scored)
    _note(
        "The baseline has two matrices, outputs that start at zero, and a deferred input update.\n"
        f"Its loss starts at {result.variants[0].loss_start.mean:.3f}. Each other row changes one thing."
    )
    _note_coverage(scored)


def show_scaling(result: Scaling) -> None:
    held = {"threads": _count(result.threads, "thread"), "dim": f"{result.dim} dimensions"}
    held["tokens"] = f"{result.tokens:,} tokens"
    for axis, points in result.axes.items():
        others = ", ".join(text for name, text in held.items() if name != axis)
        rows = [
            [f"{point.value:,}", *map(_figure, (point.seconds, point.training_seconds)), _megabytes(point.peak_bytes)]
            for point in points
        ]
        title = f"{others}, {_count(result.epochs, 'epoch')}: median of {result.runs}"
        _scored_table(title, [f">{axis}", ">seconds", ">training", ">peak MB"], rows, [p.scores for p in points])
    _note("Seconds are the whole process's, and training is the part spent in the kernels.")
    _note_coverage([point.scores for points in result.axes.values() for point in points])


def show_shapes(result: Shapes) -> None:
    rows = [
        [row.case, f"{row.words:,}", _figure(row.pairs_per_second / 1e6), f"{row.share:.0%}", _figure(row.seconds),
         _megabytes(row.peak_bytes)]
        for row in result.speeds
    ]  # fmt: skip
    title = f"{result.tokens:,} tokens, {_count(result.threads, 'thread')}: median of {result.runs}"
    _table(title, ["case", ">words", ">M pairs/s", ">÷ corpus", ">seconds", ">peak MB"], rows)
    _note("Pairs a second are those of the kernels, and seconds are the whole process's.")


def show_survey(result: Survey) -> None:
    rows = []
    for row in result.rows:
        name = row.case + "()" * (row.form != "command")
        theirs = [[peer.name, _time(peer.seconds), f"{_figure(peer.ratio)}×"] for peer in row.peers] or [["-"] * 3]
        rows.append(
            [name, row.input.removesuffix(" tokens"), _time(row.seconds), _megabytes(row.peak_bytes), *theirs[0]]
        )
    title = f"Worst ratio first: {_count(result.threads, 'thread')}, median of {result.runs}"
    _table(title, ["case", ">input", ">w2v", ">MB", "best peer", ">theirs", ">ratio"], rows)
    _note(
        "An input is a number of tokens, or words × dimensions. MB is w2v's peak.\n"
        "With (), a first Python call is timed, without imports; else, a whole process."
    )
    for failure in result.failures:
        _note(failure)

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from w2vcli import api, evaluation
from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.options import flag
from w2vcli.base.settings import DEFAULT_VECTORS
from w2vcli.cli import asking, eval_graphs, output
from w2vcli.cli.graph_options import given_walking
from w2vcli.cli.picture_options import picture_options
from w2vcli.cli.reading_options import SOURCE, event_options, given_reading, reading_options
from w2vcli.cli.sections import lacking
from w2vcli.evaluation import Scores
from w2vcli.evaluation.scores import Tally
from w2vcli.plots.figures import Picture, check_picture


def _cells(value: float | None, style: str, asked: int, total: int) -> list[str]:
    return ["-" if value is None else format(value, style), f"{asked}/{total}"]


def _rows(scores: Scores) -> Iterator[tuple[str, list[str]]]:
    """Each measure's name, its value and its coverage."""
    if analogies := scores.analogies:
        tallies: list[tuple[str, Tally]] = [*analogies.sections.items(), *analogies.kinds.items()]
        for name, tally in [*tallies, ("all analogies", analogies)]:
            yield name, _cells(tally.accuracy, ".1%", tally.asked, tally.total)
    for name, pairs in scores.pairs.items():
        yield f"{name} Spearman", _cells(pairs.spearman, ".3f", pairs.asked, pairs.total)
        yield f"{name} Pearson", _cells(pairs.pearson, ".3f", pairs.asked, pairs.total)


def _show(results: Sequence[tuple[str, Scores]]) -> None:
    columns = ["measure", *(column for name, _ in results for column in (f">{name}", ">coverage"))]
    lines = zip(*(_rows(scores) for _, scores in results), strict=True)
    rows = ([line[0][0], *(cell for _, cells in line for cell in cells)] for line in lines)
    output.show_table(columns, rows, header=True)


def _note_coverage(results: Sequence[tuple[str, Scores]]) -> None:
    asked = {scores.analogies.asked for _, scores in results if scores.analogies}
    if 0 in asked:
        output.note("An analogy is asked only if its four words are all within --limit, and for one file none was.")
    elif len(asked) > 1:
        output.note("The files know different words, so they were asked different questions: see the coverage.")


def _score_sessions(paths: list[Path], as_json: bool, **options: Any) -> None:
    reports = {}
    for path in paths:
        vectors = asking.load(path, None, options["threads"])
        with output.progress_bar() as on_progress:
            reports[str(path)] = api.score_sessions(vectors, on_progress=on_progress, **options)
    first = reports[str(paths[0])]
    if as_json:
        output.show_files_json([{"vectors": name, **asdict(report)} for name, report in reports.items()])
        return
    own = {"model": "{}", "cosine": "{} by cosine"}
    named = [
        (own.get(score.method, score.method).format(name), score)
        for name, report in reports.items()
        for score in report.scores
        if score.method in own or name == str(paths[-1])
    ]
    rows = (
        [
            name,
            str(each.recent),
            *map("{:.1%}".format, (each.hit_rate, each.hit_rate_error, each.ndcg, each.ndcg_error)),
        ]
        for name, each in sorted(named, key=lambda pair: pair[1].recent)
    )
    columns = ["ranking", ">items given", f">hit@{first.top}", ">±", f">NDCG@{first.top}", ">±"]
    output.show_table(columns, rows, f"The last items of {first.sessions:,} sessions", header=True)


@lacking("min_count", "max_vocab", "max_tokens", "drop_punctuation", "words_only", "normalize", "join_lines")
@click.command("eval")
@click.argument("files", nargs=-1, type=asking.FILE, metavar="[VECTORS]...")
@click.option(
    "--vectors",
    multiple=True,
    type=asking.FILE,
    help=f"A file to score. May be repeated.  [default: {DEFAULT_VECTORS}]",
)
@click.option(
    "--analogies", multiple=True, type=asking.FILE, help="Lines of four words, or BATS's pairs. May be repeated."
)
@click.option("--pairs", multiple=True, type=asking.FILE, help="Lines of two words and a rating. May be repeated.")
@click.option(
    "--limit",
    type=asking.COUNT,
    metavar="N",
    default=evaluation.DEFAULT_LIMIT,
    show_default=True,
    help="Analogies use only the N most frequent words.",
)
@asking.method_option
@click.option("--sessions", type=SOURCE, help="Predict the last item of each. Read as in training.")
@click.option("--trained-on", type=SOURCE, help="Count the baselines here.  [default: in --sessions or --edges]")
@click.option("--top", type=asking.COUNT, metavar="N", default=10, show_default=True, help="Answers for a session.")
@eval_graphs.graph_sets
@reading_options
@event_options
@asking.threads_option
@picture_options("Also draw the scores")
@output.json_option
def command(
    files: tuple[Path, ...],
    vectors: tuple[Path, ...],
    analogies: tuple[Path, ...],
    pairs: tuple[Path, ...],
    limit: int,
    method: str,
    sessions: Path | None,
    labels: Path | None,
    edges: Path | None,
    trained_on: Path | None,
    top: int,
    threads: int | None,
    picture: Picture | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Score vector files, side by side, on analogies and rated word pairs, on sessions, or on a graph.

    With nothing named, it uses the sets that `w2v fetch` has downloaded. For words, case is folded, and the most
    frequent spelling stands for all.

    \b
    Example:
      w2v fetch questions-words
      w2v eval vectors.bin other.bin
      w2v eval --sessions events.csv
      w2v eval --labels labels.txt --edges edges.txt
    """
    paths = [*vectors, *files] or [Path(DEFAULT_VECTORS)]
    reading, walking = given_reading(options), given_walking(options)
    if sum(map(bool, (sessions, labels or edges, analogies or pairs or picture))) > 1:
        raise SettingsError("Sessions, graphs, and words with their --plot each have a table. Ask for one at a time.")
    for name in [] if edges else walking:
        raise SettingsError(f"{flag(name)} says how edges are read. Name their file with --edges.")
    for name in [] if sessions or edges else [*reading, *["trained_on"] * bool(trained_on)]:
        raise SettingsError(f"{flag(name)} is for sessions or edges. Name their file with --sessions or --edges.")
    if sessions:
        _score_sessions(paths, as_json, sessions=sessions, trained_on=trained_on, top=top, threads=threads, **reading)
        return
    if labels or edges:
        eval_graphs.show(paths, labels, edges, as_json, threads, trained_on=trained_on, **reading, **walking)
        return
    if picture:
        check_picture(picture, [*paths, *analogies, *pairs])
    sets = evaluation.read_sets(analogies, pairs) or evaluation.downloaded_sets()
    if not sets:
        fetches = "".join(f"\n  w2v fetch {name}" for name in (evaluation.ANALOGY_DOWNLOAD, *evaluation.PAIR_DOWNLOADS))
        raise W2VError(f"There is nothing to score on. Name a file with --analogies or --pairs, or run:{fetches}")
    needed = None if sets.pairs else limit
    results = [
        (str(path), evaluation.evaluate(asking.load(path, needed, threads), sets, limit, method, threads))
        for path in paths
    ]
    _note_coverage(results)
    if picture:
        from w2vcli.plots.scores import draw_scores

        draw_scores(results, picture)
    if as_json:
        records = [{"vectors": name, **scores.as_json()} for name, scores in results]
        output.show_files_json(records, limit=limit, method=method)
    else:
        _show(results)

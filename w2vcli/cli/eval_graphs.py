"""The part of `w2v eval` for graphs."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from w2vcli.cli import asking, output
from w2vcli.cli.graph_options import edge_options
from w2vcli.cli.reading_options import SOURCE, Command
from w2vcli.evaluation.labels import LabelReport, label_pairs, score_labels


def graph_sets(command: Command) -> Command:
    """Add `labels`, `edges` and the `edge_options`, which `given_walking` collects."""
    command = click.option("--edges", type=SOURCE, help="Predict edges. Read as in training.")(edge_options(command))
    return click.option("--labels", type=asking.FILE, help="Classify nodes: lines of a node and its labels.")(command)


def _show_labels(reports: dict[str, LabelReport]) -> None:
    scores = [(name, report.scores[0], report) for name, report in reports.items()]
    last = scores[-1][2]
    rows = (
        [name, f"{score.micro_f1:.1%}", f"{score.macro_f1:.1%}", f"{report.nodes}/{report.labelled}"]
        for name, score, report in [*scores, (last.scores[1].method, last.scores[1], last)]
    )
    title = f"{last.labels:,} labels, learnt from half of the nodes"
    output.show_table(["classifier", ">micro-F1", ">macro-F1", ">coverage"], rows, title, header=True)


def _show_links(reports: dict[str, Any]) -> None:
    last = [*reports.values()][-1]
    rows = [
        [f"{name} by {method}", f"{auc:.1%}", str(report.edges)]
        for name, report in reports.items()
        for method, auc in report.auc.items()
    ]
    rows += [[method, f"{auc:.1%}", str(last.edges)] for method, auc in last.baselines.items()]
    output.show_table(["ranking", ">link AUC", ">edges"], rows, "Edges against as many random pairs", header=True)


def show(
    paths: Sequence[Path], labels: Path | None, edges: Path | None, as_json: bool, threads: int | None, **options: Any
) -> None:
    """Score each vector file. `options` are for `score_edges`: `trained_on`, and how edges are read."""
    pairs = label_pairs(labels) if labels else []
    by_labels, by_links = {}, {}
    for path in paths:
        vectors = asking.load(path, None, threads)
        if labels:
            by_labels[str(path)] = score_labels(vectors, pairs)
        if edges:
            from w2vcli.runs.links import score_edges

            with output.progress_bar() as on_progress:
                by_links[str(path)] = score_edges(vectors, edges, threads=threads, on_progress=on_progress, **options)
    if as_json:
        kinds: dict[str, dict[str, Any]] = {"labels": by_labels, "links": by_links}
        records = [
            {"vectors": name, **{kind: asdict(reports[name]) for kind, reports in kinds.items() if reports}}
            for name in map(str, paths)
        ]
        output.show_files_json(records)
        return
    if labels:
        _show_labels(by_labels)
    if edges:
        _show_links(by_links)

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from w2vcli.base.cells import filled, split_at, split_at_spaces
from w2vcli.cli import asking, output
from w2vcli.vectors.vectors import Vectors, read_vectors


def _items(line: str, vectors: Vectors) -> list[str]:
    """Of the ways to part a line, the first that gives the most known items."""
    marks = [mark for mark in (vectors.as_model().reading.delimiter, *"\t,;|") if mark and mark in line]
    ways = [[line.strip()], *(filled(split_at(line, mark)) for mark in marks), filled(split_at_spaces(line))]
    return max(ways, key=lambda items: sum(len(item) for item in items if item in vectors or item.lower() in vectors))


@click.command("recommend")
@click.argument("items", nargs=-1, metavar="[ITEM]...")
@asking.vectors_option
@asking.top_option
@click.option("--all", "every_item", is_flag=True, help="Recommend for every item alone.")
@asking.among_option
@click.option("--repeats", is_flag=True, help="Let a session's own items be answers too.")
@asking.threads_option
@output.json_option
def command(
    items: tuple[str, ...],
    path: Path,
    top: int,
    every_item: bool,
    among: Path | None,
    repeats: bool,
    threads: int | None,
    as_json: bool,
) -> None:
    """List what most probably comes with, or after, a session of ITEMs.

    With no ITEM, each line of standard input is a session, with tabs, commas or spaces between its items. Unknown
    items are skipped, and a session with no known item gets the popular ones.

    \b
    Example:
      w2v train events.csv --column item --group user --order time
      w2v recommend "oat milk" "rye bread"
    """
    if every_item and items:
        raise click.UsageError("--all asks about every item. Leave out either it or the items.")
    asking.require_vectors(path)
    with output.progress_bar() as on_progress:
        vectors = read_vectors(path, whole=True, threads=threads, on_progress=on_progress)
    candidates = asking.read_among(among, vectors)
    vectors.recommend_all([])  # which refuses plain vectors before anything is printed

    def answer(sessions: list[list[str]] | None) -> Iterable[tuple[str, list]]:
        found = vectors.recommend_all(sessions, top, among=candidates, repeats=repeats, threads=threads)
        names = vectors.words if sessions is None else map(_name, sessions)
        return zip(names, found, strict=True)

    def note_unknown(session: list[str]) -> None:
        if items or sys.stdin.isatty():
            for item in (item for item in session if item not in vectors and item.lower() not in vectors):
                output.note(f"Skipping '{item}', which is not in the model.")

    def show(answers: Iterable[tuple[str, list]]) -> None:
        asking.show_ranked(answers, as_json, "probability")

    if every_item:
        show(answer(None))
        return
    session = asking.Session(lambda line: [_items(line, vectors)], note_unknown, answer, show)
    session.run([list(items)] if items else [], "the items of a session")


def _name(session: list[str]) -> str:
    return (", " if any(" " in item for item in session) else " ").join(session)

import sys
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

import click
import numpy as np

from w2vcli.base.errors import W2VError
from w2vcli.base.tables.rows import row_printer
from w2vcli.cli import asking, output
from w2vcli.vectors.queries import Floats, Ids
from w2vcli.vectors.vectors import Vectors


def _count(vectors: Vectors, word: str) -> int:
    """A word that only subwords answer for has none."""
    row = vectors.rows([word])[0]
    return 0 if vectors.counts is None or row < 0 else int(vectors.counts[row])


def _pipe(vectors: Vectors, edges: Iterable[tuple[Ids, Ids, Floats]]) -> None:
    """The lines of `show_ranked`, joined from cells that are each spelt only once."""
    quoted, plain = row_printer("\t"), not any(map("".join(vectors.words).count, '\t\n\r"'))
    names = np.array([word + "\t" if plain else quoted([word, ""]) for word in vectors.words], object)
    decimals = np.array([f"{step / 1e4:.4f}\n" for step in range(10_001)], object)
    decimals = np.append(decimals, "-" + decimals)
    for queries, rows, cosines in edges:
        steps = np.rint(np.abs(cosines, dtype=float) * 1e4).astype(int) + 10_001 * (cosines < 0)
        sys.stdout.write("".join(np.stack([names[queries], names[rows], decimals[steps]], axis=1).ravel().tolist()))


@click.command("neighbors")
@click.argument("words", nargs=-1, metavar="[WORD]...")
@asking.vectors_option
@asking.top_option
@click.option("--all", "every_word", is_flag=True, help="List the neighbors of every word.")
@click.option("--counts", is_flag=True, help="Add each neighbor's count to piped lines too.")
@asking.among_option
@asking.limit_option
@asking.threads_option
@output.json_option
def command(
    words: tuple[str, ...],
    path: Path,
    top: int,
    every_word: bool,
    counts: bool,
    among: Path | None,
    limit: int | None,
    threads: int | None,
    as_json: bool,
) -> None:
    """List the words nearest to each WORD, by cosine.

    With no WORD, the words come from standard input, or from a prompt at a terminal. A model file has counts,
    and they are shown: a rare word's neighbors are mostly chance.

    \b
    Example:
      w2v neighbors king paris --top 5
      w2v neighbors --all > neighbors.tsv
    """
    if every_word and words:
        raise click.UsageError("--all asks about every word. Leave out either it or the words.")
    vectors = asking.load(path, limit, threads)
    candidates = asking.read_among(among, vectors)
    if counts and vectors.counts is None:
        raise W2VError(f"{path} has no counts. Query a model, which `w2v train --save-model FILE` writes.")
    counts = vectors.counts is not None and (counts or as_json or sys.stdout.isatty())
    show = partial(asking.show_ranked, as_json=as_json, count=cache(partial(_count, vectors)) if counts else None)
    if every_word and not (counts or as_json or sys.stdout.isatty()):
        _pipe(vectors, vectors.neighbor_edges(top, among=candidates, threads=threads))
        return
    if every_word:
        show(vectors.all_neighbors(top=top, among=candidates, threads=threads))
        return
    asking.Session(
        split=lambda line: asking.split_names(line, vectors),
        check=vectors.__getitem__,
        answer=lambda batch: vectors.all_neighbors(batch, top, among=candidates, threads=threads),
        show=show,
    ).run(words, "a word, or several")

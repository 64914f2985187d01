import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from w2vcli.base.errors import SettingsError
from w2vcli.base.files import check_output, is_stdout, is_stream, stand_in
from w2vcli.base.machine import choose_threads
from w2vcli.base.reading import Reading
from w2vcli.base.settings import DEFAULT_VOCABULARY
from w2vcli.cli import output
from w2vcli.cli.reading_options import corpus_arguments, given_reading, output_option, reading_options

if TYPE_CHECKING:
    from w2vcli.vectors.vocabulary import Vocabulary


def _codes(vocabulary: "Vocabulary", sample: bool) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The tree's path lengths, and a row for every word, or for a sample from the first rank to the last."""
    from w2vcli.vectors.huffman import build_tree

    tree, size = build_tree(vocabulary.counts), len(vocabulary)
    depths, counts = tree.depths, vocabulary.counts
    lengths = {
        "shortest": int(depths.min()),
        "longest": int(depths.max()),
        "mean": float(depths @ counts / counts.sum()),
    }
    ranks: Any = range(1, size + 1)
    if sample and size > 30:
        ranks = sorted({*range(1, 11), *(step * 10**power for power in range(9) for step in (1, 2, 5)), size})
    rows = [
        (rank, vocabulary.words[rank - 1], int(counts[rank - 1]), tree.code(rank - 1)) for rank in ranks if rank <= size
    ]
    return lengths, [
        {"rank": rank, "word": word, "count": count, "length": len(code), "code": code}
        for rank, word, count, code in rows
    ]


@click.command("vocab")
@output_option("The vocabulary", default=DEFAULT_VOCABULARY, show_default=True)
@reading_options
@click.option("--tree", is_flag=True, help="Show Huffman path lengths and codes: a sample, or in a pipe, all.")
@corpus_arguments
@output.json_option
def command(corpus: list[Path], path: Path, threads: int | None, tree: bool, as_json: bool, **options: Any) -> None:
    """Count the words of a corpus: files, folders, or - for standard input.

    Writes a `word count` line for each word, most frequent first, and beside it a record of the corpus, so that a plain
    `w2v train` goes on from here. Unless -o names it, an old vocab.txt is kept as vocab.1.txt.

    \b
    Example:
      w2v vocab text8 -o vocab.txt
      w2v vocab books/ --lowercase --words-only --tree
    """
    reading = Reading(**given_reading(options))
    if is_stdout(path) and (tree or as_json):
        raise SettingsError("With `-o -` the vocabulary takes standard output. Name a file to use --tree or --json.")

    from w2vcli.corpus import count_corpus, file_names
    from w2vcli.corpus.vocabulary_file import Record, read_record, record_path, write_vocabulary

    keep_old = click.get_current_context().get_parameter_source("path") is ParameterSource.DEFAULT
    place, inputs = stand_in(path) if keep_old else path, [*map(str, corpus), *file_names(corpus)]
    check_output(place, inputs)
    if not is_stream(place):
        check_output(record_path(place), inputs)
        read_record(place)  # refuses another program's file of that name
    with output.progress_bar() as on_progress:
        counts = count_corpus(corpus, reading, threads=choose_threads(threads), on_progress=on_progress)
    vocabulary, share = counts.vocabulary, counts.tokens_kept / counts.tokens_read
    record = Record(corpus, counts.digest, reading, vocabulary.words[0])
    write_vocabulary(vocabulary, path, record=record, keep_old=keep_old)

    figures = {
        "tokens": counts.tokens_read,
        "lines": counts.lines,
        "distinct": counts.distinct,
        "words": len(vocabulary),
        "tokens_kept": counts.tokens_kept,
    }
    terminal = sys.stdout.isatty()
    lengths, codes = _codes(vocabulary, terminal and not as_json) if tree else ({}, [])
    if as_json:
        paths = {"tree": {**lengths, "codes": codes}} if tree else {}
        output.show_json({**figures, "share_kept": share, "output": str(path), **paths})
        return
    number = "{:,}".format if terminal else str
    if not is_stdout(path) and (terminal or not tree):
        rows = [(name.replace("_", " "), number(value)) for name, value in figures.items()]
        output.show_table(["Corpus", ">"], [*rows, ("share kept", f"{share:.1%}")])
    if tree:
        cells = ([value if isinstance(value, str) else number(value) for value in row.values()] for row in codes)
        output.show_table([">Rank", "Word", ">Count", ">Length", "Code"], cells)
        output.note("Paths have {shortest} to {longest} forks, and {mean:.1f} for the average token.".format(**lengths))
    name = "standard output" if is_stdout(path) else path
    output.note(f"Wrote {len(vocabulary):,} words to {name}. They cover {share:.1%} of {counts.tokens_read:,} tokens.")

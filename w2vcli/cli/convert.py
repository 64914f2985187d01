from dataclasses import asdict

import click

from w2vcli.cli import output
from w2vcli.vectors.formats import FORMATS, MATRICES


@click.command("convert")
@click.argument("source", type=click.Path(allow_dash=True))
@click.argument("target", type=click.Path())
@click.option("--format", type=click.Choice(FORMATS), help="What to write.  [default: by TARGET's name]")
@click.option(
    "--matrix",
    type=click.Choice(MATRICES),
    default=MATRICES[0],
    show_default=True,
    help="The word vectors, or a model's input or output rows as trained: not centered, and without n-grams.",
)
@click.option("--limit", type=int, metavar="N", help="Take only the first N words.")
@click.option("--words", type=click.Path(), metavar="FILE", help="The words, one a line, if SOURCE has only numbers.")
@click.option("--threads", type=int, metavar="N", help="Threads for text.  [default: all cores]")
@output.json_option
def command(
    source: str,
    target: str,
    format: str | None,
    matrix: str,
    limit: int | None,
    words: str | None,
    threads: int | None,
    as_json: bool,
) -> None:
    """Rewrite vectors in another format.

    SOURCE is any vector or model file, compressed or not. A TARGET ending in .bin is word2vec binary, one ending in
    .csv or .tsv is a table, one ending in .npy or .npz is NumPy, and any other is word2vec text. Add .gz, .bz2, .xz or
    .zst to compress it. A .npy file and the projector's TSV get a second file beside them, with the words.

    \b
    Example:
      w2v convert vectors.bin vectors.txt
      w2v convert vectors.bin top.tsv --format projector --limit 10000
    """
    from w2vcli.vectors.formats.convert import convert

    with output.progress_bar() as on_progress:
        done = convert(
            source,
            target,
            format,
            matrix=matrix,
            limit=limit,
            words=words,
            threads=threads,
            on_progress=on_progress,
        )
    files = list(map(str, done.files))
    if as_json:
        output.show_json(asdict(done) | {"files": files})
    else:
        output.note(
            f"Wrote {done.words:,} x {done.dim:,} vectors to {' and '.join(files)}, in the {done.format} format."
        )

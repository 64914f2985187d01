from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from w2vcli.base.errors import SettingsError
from w2vcli.base.files import is_stdout
from w2vcli.cli import asking, output
from w2vcli.cli.reading_options import corpus_arguments, phrase_options, reading_options
from w2vcli.cli.sections import lacking
from w2vcli.vectors.formats import FORMATS

DEFAULT_DOCUMENTS = "documents.bin"


@lacking("min_count", "max_vocab", "max_tokens", "join_lines", "connectors")
@click.command("embed")
@asking.vectors_option
@click.option(
    "-o",
    "--output",
    "target",
    type=click.Path(path_type=Path),
    default=DEFAULT_DOCUMENTS,
    show_default=True,
    help="The file to write, or - for standard output.",
)
@click.option("--format", type=click.Choice(FORMATS), metavar="NAME", help=f"One of {', '.join(FORMATS)}.")
@click.option(
    "--per", type=click.Choice(["line", "file"]), help="What a document is.  [default: in a folder file, else line]"
)
@click.option("--id-column", metavar="NAME", help="Name each row by this column, not by its number.")
@click.option("--weighted/--no-weighted", default=True, help="Give frequent words less weight.  [default: on]")
@click.option("--phrases/--no-phrases", default=True, help="Join the phrases of the vectors.  [default: on]")
@phrase_options
@reading_options
@corpus_arguments
@output.json_option
def command(corpus: list[Path], path: Path, target: Path, as_json: bool, **options: Any) -> None:
    """Make a vector for each line, row or file of text: the weighted mean of its words' vectors.

    The text is tokenised as in training. Lines and rows are named by their numbers, from 1, and files by their paths.

    \b
    Example:
      w2v embed reviews.csv --column text --id-column id
      w2v neighbors 17 --vectors documents.bin
      w2v embed books/ -o books.npy
    """
    if is_stdout(target) and as_json:
        raise SettingsError("The vectors take standard output. Name a file for them to use --json.")
    asking.require_vectors(path)

    from w2vcli.runs.embedding import embed

    keep_old = click.get_current_context().get_parameter_source("target") is ParameterSource.DEFAULT
    with output.progress_bar() as on_progress:
        done = embed(path, corpus, target, keep_old=keep_old, on_progress=on_progress, **options).summary
    if as_json:
        output.show_json(asdict(done))
    else:
        place = "standard output" if is_stdout(target) else target
        count = f"{done.documents:,} {done.per}{'s' * (done.documents != 1)}"
        output.note(f"Wrote the vectors of {count} to {place} ({done.format}).")

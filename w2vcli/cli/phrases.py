import sys
from pathlib import Path
from typing import Any

import click

from w2vcli import api
from w2vcli.base.errors import SettingsError
from w2vcli.base.files import is_stdout
from w2vcli.base.phrases import JOINER, THRESHOLDS
from w2vcli.cli import output
from w2vcli.cli.reading_options import corpus_arguments, output_option, phrase_options, reading_options

SHOWN = 20
_DEFAULTS = ", ".join(f"{threshold:g} for {score}" for score, threshold in THRESHOLDS.items())


@click.command("phrases")
@output_option("The text")
@click.option("--save", type=click.Path(path_type=Path), metavar="FILE", help="Write the phrases, for --use-phrases.")
@click.option(
    "--score", type=click.Choice(list(THRESHOLDS)), help=f"How pairs are scored.  [default: {next(iter(THRESHOLDS))}]"
)
@click.option(
    "--threshold",
    type=float,
    multiple=True,
    metavar="X",
    help=f"Join pairs that score above X. Repeat it for one a pass.  [default: {_DEFAULTS}]",
)
@click.option("--passes", type=int, metavar="N", help="Join N times, for longer phrases.  [default: one a threshold]")
@click.option("--joiner", help=f"What goes between the words of a phrase.  [default: {JOINER}]")
@phrase_options
@click.option(
    "--top", type=click.IntRange(0), metavar="N", help=f"List N phrases.  [default: {SHOWN} on a terminal, else all]"
)
@reading_options
@corpus_arguments
@output.json_option
def command(corpus: list[Path], path: Path | None, top: int | None, as_json: bool, **options: Any) -> None:
    """Find frequent word pairs, such as new_york. List them, save them, or rewrite the corpus with them joined.

    Every line and every word is written. --min-count and --max-vocab only say which words may be joined.

    \b
    Example:
      w2v phrases text8 -o text8-phrases --passes 2
      w2v phrases text8 --connectors english --save phrases.json
      w2v phrases new.txt --use-phrases phrases.json -o new-phrases.txt
    """
    piped = any(is_stdout(file) for file in (path, options["save"]) if file)
    if piped and (as_json or top):
        raise SettingsError("An output of `-` takes standard output. Name a file to use --top or --json.")
    with output.progress_bar() as on_progress:
        result = api.find_phrases(corpus, path, on_progress=on_progress, **options)
    terminal = sys.stdout.isatty() and not as_json
    listed = list(result)[: SHOWN if top is None and terminal else top]
    if as_json:
        phrases = [{"phrase": p.text, "count": p.joins, "score": p.score, "pass": p.found_in} for p in listed]
        figures = {"tokens_read": result.tokens_read, "tokens_written": result.tokens_written}
        output.show_json({"phrases": phrases, **figures, "output": path and str(path)})
        return
    if listed and not piped:
        number = "{:,}".format if terminal else str
        rows = ((p.text, number(p.joins), f"{p.score:.3f}", str(p.found_in)) for p in listed)
        output.show_table(["Phrase", ">Count", ">Score", ">Pass"], rows)
    found = len({phrase.text for phrase in result})
    note = f"Found {found:,} phrase{'s' * (found != 1)}."
    if path:
        place = "standard output" if is_stdout(path) else path
        note += f" Wrote {result.tokens_read:,} tokens as {result.tokens_written:,} to {place}."
    output.note(note + f" Saved the phrases to {options['save']}." * bool(options["save"]))
    if not found and options["use_phrases"] is None:
        output.note("To find some, lower --threshold or --min-count, or use more text.")
    elif path and result.tokenising.words_only:
        output.note("Train on it without --words-only, which would part the phrases again.")

import sys
from pathlib import Path
from typing import Any

import click

from w2vcli.base.errors import SettingsError
from w2vcli.base.files import is_stdout
from w2vcli.base.machine import choose_threads
from w2vcli.base.reading import PHRASE_JOINER, PHRASE_THRESHOLDS, Reading
from w2vcli.cli import output
from w2vcli.cli.reading_options import corpus_arguments, given_reading, output_option, reading_options

SHOWN = 20
_DEFAULTS = ", ".join(f"{threshold:g} for {score}" for score, threshold in PHRASE_THRESHOLDS.items())


@click.command("phrases")
@output_option("The text", required=True)
@click.option(
    "--score",
    type=click.Choice(list(PHRASE_THRESHOLDS)),
    default=next(iter(PHRASE_THRESHOLDS)),
    show_default=True,
    help="How pairs are scored.",
)
@click.option(
    "--threshold",
    "thresholds",
    type=float,
    multiple=True,
    metavar="X",
    help=f"Join pairs that score above X. Repeat it for one a pass.  [default: {_DEFAULTS}]",
)
@click.option("--passes", type=int, metavar="N", help="Join N times, for longer phrases.  [default: one a threshold]")
@click.option("--joiner", default=PHRASE_JOINER, show_default=True, help="What goes between the words of a phrase.")
@click.option(
    "--top", type=click.IntRange(0), metavar="N", help=f"List N phrases.  [default: {SHOWN} on a terminal, else all]"
)
@reading_options
@corpus_arguments
@output.json_option
def command(
    corpus: list[Path], path: Path, threads: int | None, top: int | None, as_json: bool, **options: Any
) -> None:
    """Rewrite a corpus with frequent word pairs joined, such as new_york, and list them.

    Every line and every word is written. --min-count and --max-vocab only say which words may be joined.

    \b
    Example:
      w2v phrases text8 -o text8-phrases --passes 2
      w2v train text8-phrases
    """
    reading, piped = Reading(**given_reading(options)), is_stdout(path)
    if piped and (as_json or top):
        raise SettingsError("With `-o -` the text takes standard output. Name a file to use --top or --json.")

    from w2vcli.corpus.phrases import join_phrases

    with output.progress_bar() as on_progress:
        result = join_phrases(
            corpus, path, reading, threads=choose_threads(threads), on_progress=on_progress, **options
        )
    terminal = sys.stdout.isatty() and not as_json
    listed = result.phrases[: SHOWN if top is None and terminal else top]
    if as_json:
        phrases = [{"phrase": p.text, "count": p.count, "score": p.score, "pass": p.found_in} for p in listed]
        output.show_json({**vars(result), "phrases": phrases, "output": str(path)})
        return
    if listed and not piped:
        number = "{:,}".format if terminal else str
        rows = ((p.text, number(p.count), f"{p.score:.3f}", str(p.found_in)) for p in listed)
        output.show_table(["Phrase", ">Count", ">Score", ">Pass"], rows)
    found = len({phrase.text for phrase in result.phrases})
    output.note(
        f"Found {found:,} phrase{'s' * (found != 1)}. Wrote {result.tokens_read:,} tokens as "
        f"{result.tokens_written:,} to {'standard output' if piped else path}."
    )
    if not found:
        output.note("To find some, lower --threshold or --min-count, or use more text.")
    elif reading.words_only:
        output.note("Train on it without --words-only, which would part the phrases again.")

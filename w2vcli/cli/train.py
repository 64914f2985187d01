from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from w2vcli import api
from w2vcli.base import settings
from w2vcli.base.errors import SettingsError
from w2vcli.base.files import is_stdout
from w2vcli.base.phrases import THRESHOLDS
from w2vcli.base.settings import DEFAULT_VECTORS, TUNED, Settings
from w2vcli.base.threads import size_pools
from w2vcli.cli import output
from w2vcli.cli.graph_options import GRAPH_SECTION, graph_options
from w2vcli.cli.reading_options import SOURCE, event_options, phrase_options, reading_options
from w2vcli.cli.sections import SectionedCommand
from w2vcli.vectors.formats import FORMATS

if TYPE_CHECKING:
    from w2vcli.runs.summary import Summary

SECTIONS = {
    "Common options": "path column dim window epochs min_count lowercase drop_punctuation cbow subwords threads",
    "Model": "hs negative softmax independent_negatives sample lr classic seed min_n max_n buckets",
    "Departures from the C program": "shuffle row_rates weight_decay bias center",
    "Text": "vocab max_vocab max_tokens words_only normalize join_lines plain encoding replace_invalid",
    "Phrases": "phrases connectors phrase_threshold phrase_passes use_phrases",
    "Items": "group order date_order delimiter whole_line fixed_window negative_exponent",
    "Graphs": GRAPH_SECTION,
    "Saving and going on": "format resume checkpoint_every save_model start_from retain freeze",
    "Repeating and scaling out": "reproducible ray workers",
}
MERGED_BY = {"--lowercase": "case", "--drop-punctuation": "punctuation"}
PATH = click.Path(path_type=Path, readable=False)


def option(*names: str, help: str, default: object = None, **details: Any) -> Any:
    """An option that is None unless given, so that an earlier model's setting can take its place."""
    default = default or getattr(Settings, names[0][2:].replace("-", "_"), None)
    kinds = {int: "N", float: "X", PATH: "FILE"}
    details.setdefault("metavar", kinds.get(details.get("type")))
    details.setdefault("is_flag", "type" not in details)
    return click.option(*names, default=None, help=help + f"  [default: {default}]" * bool(default), **details)


BY_CORPUS = "to suit the corpus"


@click.command("train", cls=SectionedCommand, sections=SECTIONS)
@click.argument("corpus", nargs=-1, type=SOURCE)
@option(
    "-o", "--output", "path", type=PATH, help="A .bin is binary, a .csv a table, another text.", default=DEFAULT_VECTORS
)
@option("--dim", type=int, help="Numbers in each vector.")
@option("--window", type=int, help="Most context words on each side.")
@option("--epochs", type=int, help="Passes over the corpus.", default=BY_CORPUS)
@option("--cbow", help="Train CBOW, not skip-gram.")
@option("--subwords", help="Learn n-grams too, so that unseen words get vectors.")
@option("--threads", type=int, help="Threads to use.", default="all cores")
@option("--hs", help="Hierarchical softmax: alone, or with --negative, both.")
@option("--negative", type=int, help="Negative samples for each pair.", default=settings.NEGATIVE)
@option("--softmax", help="Full softmax: the very slow baseline.")
@option("--independent-negatives", help="Fresh negatives and one update for each pair, as in C.")
@option("--sample", type=float, help="Thin out words more frequent than this; 0 keeps all.", default=BY_CORPUS)
@option("--lr", type=float, help="The rate at the start; for CBOW the default is doubled.", default=TUNED["lr"])
@option("--classic", help="Use the C program's defaults throughout.")
@option("--shuffle/--no-shuffle", help="Train blocks of text in random order.", default="on")
@option("--row-rates/--no-row-rates", help="Give rare words a higher rate, and frequent ones a lower.", default="on")
@option("--weight-decay", type=float, help="With negatives, pull vectors toward 0.", default=TUNED["weight_decay"])
@option("--bias/--no-bias", help="With negatives, offset the scores, which keeps rare words apart.", default="on")
@option("--center/--no-center", help="Take the mean's direction out of the finished vectors.", default="off")
@option("--seed", type=int, help="Fixes the result on one thread, or with --reproducible.")
@option("--min-n", type=int, help="Characters in the shortest n-gram.")
@option("--max-n", type=int, help="Characters in the longest n-gram.")
@option("--buckets", type=int, help="Rows that n-grams are hashed to.")
@option("--vocab", type=PATH, help="Take words and counts from this file.")
@reading_options
@event_options
@graph_options
@option("--phrases", help="Find phrases such as new_york, and give each a vector.")
@option(
    "--phrase-threshold", type=float, help="Join pairs that score above X.", default=f"{THRESHOLDS['word2phrase']:g}"
)
@option("--phrase-passes", type=int, help="Join N times, for longer phrases.", default=1)
@phrase_options
@option("--whole-line", help="Use the whole line as the window, as for baskets.")
@option("--fixed-window", help="Always use the full window, not a random part.")
@option("--negative-exponent", type=float, help="Draw negatives by count^X.", default=TUNED["negative_exponent"])
@option("--format", type=click.Choice(FORMATS), metavar="NAME", help=f"One of {', '.join(FORMATS)}.")
@option("--resume", help="Go on from this command's checkpoint, if there is one.")
@option("--checkpoint-every", type=float, metavar="SECONDS", help="Time between checkpoints.",
        default=f"{settings.DEFAULT_CHECKPOINT_SECONDS}, or more for a large model")  # fmt: skip
@option("--save-model", type=PATH, help="Also save all that --from needs to train further.")
@option("--from", "start_from", type=PATH, help="Start from this model or vector file, and add new words.")
@option("--retain/--no-retain", help="With --from, move a row by how much of its text is new.", default="on")
@option("--freeze", help="With --from, hold the old words' vectors still.")
@option("--reproducible", help="Give the same bytes on any number of threads.")
@option("--ray", type=str, metavar="ADDRESS", help="Train on a Ray cluster; `local` starts one.")
@option("--workers", type=int, help="With --ray, how many share the corpus.", default="one for each machine")
@option("--log", type=PATH, help="Write the loss as JSON lines, for `w2v plot`.")
@click.option("--watch", multiple=True, metavar="A:B", help="Log this pair's cosine too. Repeatable.")
@output.json_option
def command(corpus: tuple[Path, ...], path: Path | None, as_json: bool, **options: Any) -> None:
    """Train vectors on files, folders, or - for standard input.

    With no CORPUS, uses the one that `w2v vocab` last counted here, or ./text8.

    \b
    Example:
      w2v train books/ --lowercase --drop-punctuation -o books.bin
      w2v train events.csv --column item --group user --order time
      w2v train edges.txt --graph
    """
    given = {name: value for name, value in options.items() if value is not None}
    piped = any(is_stdout(file) for file in (path, given.get("save_model")) if file)
    if piped and as_json:
        raise SettingsError("The vectors take standard output. Name a file for them to use --json.")
    size_pools(given.get("threads"))
    with output.progress_bar() as on_progress:
        vectors = api.train(
            list(corpus) or None, path or DEFAULT_VECTORS, keep_old=path is None, on_progress=on_progress, **given
        )
    if as_json:
        output.show_json(asdict(vectors.summary))
    elif not piped:
        show_summary(vectors.summary)


def _describe(chosen: Settings) -> str:
    losses = ["full softmax"] * chosen.softmax + ["hierarchical softmax"] * chosen.hs
    losses += [f"{chosen.negative} negatives"] * bool(chosen.negative)
    model = ("CBOW" if chosen.cbow else "skip-gram") + " with subwords" * chosen.subwords
    epochs = f"{chosen.epochs:,} epoch{'s' * (chosen.epochs > 1)}"
    return f"{model}, {' and '.join(losses)}, sample {chosen.sample:.2g}, rate {chosen.lr:g}, {epochs}"


def _reading_rows(run: "Summary") -> list[tuple[str, str]]:
    places = f"{run.lines:,} line{'s' * (run.lines > 1)} of {run.files:,} file{'s' * (run.files > 1)}"
    rows = [("read", f"{run.tokens_read:,} tokens, {run.distinct:,} distinct, on {places}")]
    if run.joined_lines:
        rows.append(("joined", f"{run.joined_lines:,} wrapped lines into paragraphs (--no-join-lines keeps them)"))
    if run.phrases is not None:
        rows.append(("phrases", f"{run.phrases:,}" if run.phrases else "none; lower --phrase-threshold to find some"))
    return rows


def show_summary(run: "Summary", advise: bool = True) -> None:
    dropped = run.tokens_read - run.tokens
    losses = [f"{loss:.3f}" for loss in run.loss]
    rows = [
        *_reading_rows(run),
        ("dropped", f"{dropped:,} tokens ({dropped / run.tokens_read:.1%}) that are not in the vocabulary"),
        ("model", _describe(run.settings)),
        ("trained", f"{run.pairs:,} pairs in {len(losses):,} × {run.tokens:,} tokens"),
        ("loss", " ".join(losses if len(losses) < 8 else [*losses[:3], "...", *losses[-3:]])),
        ("time", f"{run.seconds:.1f} s on {run.threads} thread{'s' * (run.threads > 1)}"),
        ("wrote", f"{run.words:,} words × {run.settings.dim} to {run.output} ({run.format})"),
    ]
    if run.model:
        rows.append(("saved", f"the whole model to {run.model}"))
    if advise and run.suggested_options:
        causes = " or ".join(MERGED_BY[name] for name in run.suggested_options)
        rows.append(("hint", f"many frequent words differ only by {causes}: add {' '.join(run.suggested_options)}"))
    output.show_table(["Summary", ""], rows)

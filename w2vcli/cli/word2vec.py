import logging
import re
from contextlib import nullcontext
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from w2vcli.base.errors import W2VError
from w2vcli.base.files import is_stdout
from w2vcli.base.progress import OnProgress, ignore_progress, log
from w2vcli.base.reading import Reading
from w2vcli.base.settings import CLASSIC, NEGATIVE, Settings
from w2vcli.base.threads import size_pools
from w2vcli.cli import output
from w2vcli.cli.train import PATH, show_summary

if TYPE_CHECKING:
    from w2vcli.runs.summary import Summary

# The library's messages name the options of `w2v train`.
SPELLINGS = {"--dim": "-size", "--lr": "-alpha", "--epochs": "-iter", "--hs": "-hs 1", "--vocab": "-read-vocab"}
SPELLINGS |= {f"--{name}": f"-{name}" for name in ("window", "sample", "negative", "threads", "min-count")}


def flag(name: str, target: str, kind: Any, default: Any, help: str) -> Any:
    metavar = {PATH: "FILE", float: "X"}.get(kind, "N")
    return click.option(name, target, type=kind, default=default, show_default=True, metavar=metavar, help=help)


class WholeFlags(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click would read an unknown `-flag` as the letters -f -l -a -g, and name only the first."""
        known = [name for param in self.get_params(ctx) for name in param.opts]
        for name in args:
            if re.fullmatch("-[a-z][a-z-]*", name) and name not in known and not ctx.resilient_parsing:
                raise click.NoSuchOption(name, possibilities=get_close_matches(name, known), ctx=ctx)
        return super().parse_args(ctx, args)


@click.command("word2vec", cls=WholeFlags, no_args_is_help=True)
@click.option("-train", "corpus", type=PATH, required=True, metavar="FILE", help="The text to train on.")
@flag("-output", "path", PATH, None, "Where the vectors or classes go. Without it, words are only counted.")
@flag("-size", "dim", int, Settings.dim, "Numbers in each vector.")
@flag("-window", "window", int, Settings.window, "Most context words on each side.")
@flag("-sample", "sample", float, CLASSIC["sample"], "Thin out words more frequent than this; 0 keeps all.")
@flag("-hs", "hs", int, 0, "1 adds hierarchical softmax. Negatives stay on unless -negative is 0.")
@flag("-negative", "negative", int, NEGATIVE, "Negative samples for each pair.")
@flag("-threads", "threads", int, None, "Threads to use.  [default: all cores]")
@flag("-iter", "epochs", int, CLASSIC["epochs"], "Passes over the corpus.")
@flag("-min-count", "min_count", int, Reading.min_count, "Drop words seen fewer times.")
@flag("-alpha", "lr", float, None, f"The learning rate at the start.  [default: {CLASSIC['lr']}, doubled for CBOW]")
@flag("-classes", "classes", click.IntRange(0), 0, "Write this many k-means classes of words, and no vectors.")
@flag("-debug", "debug", int, 2, "0 prints nothing, 1 notes and a summary, and 2 progress too.")
@flag("-binary", "binary", int, 0, "1 writes binary, and 0 text.")
@flag("-save-vocab", "save_vocab", PATH, None, "Write the words and their counts.")
@flag("-read-vocab", "read_vocab", PATH, None, "Take words and counts from this file.")
@flag("-cbow", "cbow", int, 1, "1 trains CBOW, and 0 skip-gram.")
@click.option("--encoding", default=Reading.encoding, show_default=True, metavar="NAME", help="Of the text. Not in C.")
@click.option("--replace-invalid", is_flag=True, help="Replace stray bytes instead of stopping. Not in C.")
def command(debug: int, **flags: Any) -> None:
    """Train with the flags and defaults of Google's C program, so that its scripts keep working.

    \b
    Example:
      w2v word2vec -train text8 -output v.bin -cbow 1 -size 200 -binary 1
    """
    log.setLevel(logging.INFO if debug > 0 else logging.WARNING)
    size_pools(flags["threads"])
    try:
        with output.progress_bar() if debug > 1 else nullcontext(ignore_progress) as on_progress:
            summary = _run(on_progress, **flags)
    except W2VError as error:
        raise type(error)(re.sub("--[a-z-]+", lambda name: SPELLINGS.get(name[0], name[0]), str(error))) from error
    if summary and debug > 0 and not is_stdout(flags["path"]):
        show_summary(summary, advise=False)


def _run(
    on_progress: OnProgress, corpus: Path, path: Path | None, save_vocab: Path | None, read_vocab: Path | None,
    threads: int | None, classes: int, binary: int, **options: Any,
) -> "Summary | None":  # fmt: skip
    from w2vcli.runs.c_outputs import COutputs
    from w2vcli.runs.run import Job, count, run

    if not (path or save_vocab):
        raise click.UsageError("Name a file to write, with -output or -save-vocab.")
    options |= {"classic": True, "plain": True, "cbow": bool(options["cbow"]), "hs": bool(options["hs"])}
    outputs = COutputs(path, "binary" if binary else "text", vocabulary=save_vocab, classes=classes)
    job = Job([corpus], options, outputs, vocab=read_vocab, threads=threads, resume=None, on_progress=on_progress)
    if path:
        return run(job).summary
    count(job)
    return None

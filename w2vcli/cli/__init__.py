"""The `w2v` command. Each subcommand is the `command` of the module named after it, imported only when it runs."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.threads import owns_process
from w2vcli.base.version import __version__

SECTIONS = {
    "Train": {
        "train": "Train vectors on a corpus.",
        "tune": "Search for the best settings on held-out data.",
        "vocab": "Count the words of a corpus.",
        "phrases": "Join frequent word pairs, such as new_york.",
        "word2vec": "Train with the flags of Google's C program.",
    },
    "Query": {
        "neighbors": "List the nearest words.",
        "analogy": "Answer: A is to B as C is to what?",
        "similarity": "Give the cosine of word pairs.",
        "recommend": "List the items that come with, or after, some items.",
        "embed": "Make a vector for each line, row or file of text.",
    },
    "Measure": {
        "eval": "Score vectors on words, sessions or graphs.",
        "stability": "Say how far neighbors and cosines can be trusted.",
        "compare": "List the words that differ most between two files.",
        "bench": "Time and explain training on this machine.",
        "plot": "Draw word maps and training curves.",
    },
    "Files": {
        "fetch": "Download text8 or an evaluation set.",
        "convert": "Rewrite vectors in another format.",
        "info": "Describe and check a vector or model file.",
    },
}
SUMMARIES = {name: summary for section in SECTIONS.values() for name, summary in section.items()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name != "bench" and "numpy" not in sys.modules:  # the peers that `bench` starts would inherit it
            os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # idle threads spin for 2**20 cycles, not 2**28
        return import_module(f"w2vcli.cli.{name}").command if name in SUMMARIES else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Click suggests only commands that are already imported."""
        if args[0] not in SUMMARIES and not ctx.resilient_parsing:
            from difflib import get_close_matches

            for name in get_close_matches(args[0], SUMMARIES, 1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {name!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(10), summary) for name, summary in section.items()])

    def invoke(self, ctx: click.Context) -> Any:
        """Turn what a user can cause into one message and an exit status."""
        owner = owns_process.set(True)
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except SettingsError as error:
            raise click.UsageError(str(error)) from error
        except W2VError as error:
            raise click.ClickException(str(error)) from error
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)
        except BrokenPipeError:  # the reader, such as `head`, has seen enough
            from w2vcli.cli import output

            output.discard(sys.stdout)
            ctx.exit(0)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from error
        except MemoryError as error:
            raise click.ClickException("Out of memory. Use a smaller input, or a larger machine.") from error
        finally:
            owns_process.reset(owner)


@click.group("w2v", cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="w2v")
def main() -> None:
    """Train word2vec vectors, fast, and query them.

    \b
    Example:
      w2v train corpus.txt --lowercase --drop-punctuation
      w2v neighbors king
    """
    from w2vcli.cli import output

    output.set_up()
    gc.set_threshold(100_000)  # Numba's modules are many objects and no garbage. Not searching them,
    atexit.register(gc.freeze)  # now or at exit, saves a fifth of a short run
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwinds, so no temporary file is left

import os
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from w2vcli import api
from w2vcli.base.options import flag
from w2vcli.base.threads import size_pools
from w2vcli.cli import output, train

# The options of `train` that say what to read and how to train. The others are about one run and its files.
SHARED = [param for param in train.command.params if param.name in {"corpus", "threads", *api.Options.__annotations__}]
SHARED = [param for param in SHARED if param.name not in ("retain", "freeze")]


class Tune(click.Command):
    """Takes the options of `train` without listing them again, and remembers them as they were typed."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["typed"] = self.make_parser(ctx).parse_args(list(args))[0]
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        own = (param.get_help_record(ctx) for param in self.get_params(ctx) if param not in SHARED)
        with formatter.section("Options"):
            formatter.write_dl(list(filter(None, own)))


def _as_typed(typed: dict[str, Any]) -> Iterator[str]:
    for param in SHARED:
        value = typed.get(param.name or "")
        if isinstance(value, bool):
            yield (param.opts if value else param.secondary_opts)[0]
        elif isinstance(value, str):
            yield from (param.opts[0], value)
        elif isinstance(value, tuple | list):
            yield from value


@click.command("tune", cls=Tune, params=list(SHARED))
@click.option(
    "--seconds", type=float, metavar="X", default=api.TUNING_SECONDS, show_default=True, help="Time to search."
)
@click.option("--analogies", multiple=True, type=train.PATH, metavar="FILE", help="Tune for these, as in `w2v eval`.")
@click.option("--pairs", multiple=True, type=train.PATH, metavar="FILE", help="Tune for these rated pairs.")
@click.option("--labels", type=train.PATH, metavar="FILE", help="Tune for classifying nodes by these labels.")
@output.json_option
def command(corpus: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Search for the settings that score best on held-out data, and print the command that trains with them.

    It takes the corpus and the options of `w2v train`, and a setting that you give is not searched. With no evaluation
    set, it holds out the last items of sessions, or some edges of a graph.

    \b
    Example:
      w2v tune events.csv --column item --group user --order time --seconds 300
    """
    given = {name: value for name, value in options.items() if value is not None}
    size_pools(given.get("threads"))
    with output.progress_bar() as on_progress:
        tuning = api.tune(list(corpus) or None, on_progress=on_progress, **given)
    found = (word for name, value in tuning.options.items() for word in (flag(name), str(value)))
    words = ["w2v", "train", *_as_typed(click.get_current_context().meta["typed"]), *found]
    best = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    if as_json:
        output.show_json(asdict(tuning) | {"command": best})
        return
    verdict = "" if tuning.options else " None beat the defaults."
    output.note(f"Tried {tuning.trials:,} settings in {tuning.seconds:,.0f} s.{verdict}")
    rows = ([name, *(f"{each[name]:.3f}" for each in tuning.scores.values())] for name in tuning.scores["tuned"])
    title = f"On {tuning.held_out}, which the search never saw"
    output.show_table(["measure", *(f">{name}" for name in tuning.scores)], rows, title, header=True)
    print(best)

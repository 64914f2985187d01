from typing import Any

import click

from w2vcli.base.settings import DEFAULT_VECTORS
from w2vcli.cli import output


def _text(fact: Any) -> str:
    if isinstance(fact, dict):
        return ", ".join(f"{name} {_text(part)}" for name, part in fact.items() if part is not None)
    if isinstance(fact, list):
        return ", ".join(fact)
    if isinstance(fact, bool):
        return "yes" if fact else "no"
    return f"{fact:.4g}" if isinstance(fact, float) else str(fact)


@click.command("info")
@click.argument("file", type=click.Path(allow_dash=True), default=DEFAULT_VECTORS)
@click.option("--limit", type=int, metavar="N", help="Read only the first N words.")
@output.json_option
def command(file: str, limit: int | None, as_json: bool) -> None:
    """Describe and check a vector or model file.

    All of FILE (by default vectors.bin) is read. Damage is reported with its line or offset, and exit status 1.

    \b
    Example:
      w2v info GoogleNews-vectors-negative300.bin.gz
    """
    from w2vcli.vectors.formats.describe import describe

    with output.progress_bar() as on_progress:
        facts = describe(file, limit=limit, on_progress=on_progress)
    if as_json:
        output.show_json(facts)
    else:
        output.show_table(["Fact", "Value"], [(name.replace("_", " "), _text(fact)) for name, fact in facts.items()])

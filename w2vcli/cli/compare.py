import sys
from dataclasses import asdict
from pathlib import Path

import click

from w2vcli.base.errors import SettingsError
from w2vcli.base.files import check_output, is_stdout
from w2vcli.base.tables.rows import row_printer
from w2vcli.cli import asking, output
from w2vcli.cli.picture_options import picture_options
from w2vcli.evaluation.comparison import NEIGHBORS, TOP, Agreement, Change, compare
from w2vcli.plots.figures import Picture, check_picture
from w2vcli.plots.trust import draw_changes
from w2vcli.vectors.formats import FORMATS
from w2vcli.vectors.formats.targets import choose_format, output_paths


def _describe(found: Agreement, a: Path, b: Path) -> str:
    return (
        f"{found.shared:,} words are shared; {found.only_a:,} are only in {a}, and {found.only_b:,} only in {b}.\n"
        f"Aligned, their median cosine is {found.cosine:.2f}, where chance gives {found.chance:.2f}.\n"
        f"Frequent words keep {found.neighbors:.0%} of their nearest neighbors."
    )


def _show(changes: list[Change], a: Path, b: Path) -> None:
    terminal = sys.stdout.isatty()
    join, style, names = (
        (", ".join, ".2f", [f"in {a}", f"in {b}"]) if terminal else (row_printer(" "), ".4f", ["in_a", "in_b"])
    )

    def cells(change: Change) -> list[str]:
        figures = [format(figure, style) for figure in (change.score, change.cosine, change.typical)]
        lists = (change.neighbors_a, change.neighbors_b)
        return [change.word, *figures, *map(join, lists)]

    output.show_table(["word", ">score", ">cosine", ">typical", *names], map(cells, changes), header=True)


@click.command("compare")
@click.argument("a", type=asking.FILE)
@click.argument("b", type=asking.FILE)
@click.option("--top", type=asking.COUNT, metavar="N", default=TOP, show_default=True, help="Changed words to list.")
@click.option("--word", "words", multiple=True, metavar="WORD", help="List this word instead. Repeatable.")
@click.option(
    "--neighbors", type=asking.COUNT, metavar="N", default=NEIGHBORS, show_default=True, help="Of each, on either side."
)
@click.option("-o", "--output", "target", type=asking.FILE, help="Also write B's vectors, aligned to A's.")
@click.option("--format", type=click.Choice(FORMATS), metavar="NAME", help=f"One of {', '.join(FORMATS)}.")
@picture_options("Also map the first words listed")
@asking.limit_option
@asking.threads_option
@output.json_option
def command(
    a: Path,
    b: Path,
    top: int,
    words: tuple[str, ...],
    neighbors: int,
    target: Path | None,
    format: str | None,
    picture: Picture | None,
    limit: int | None,
    threads: int | None,
    as_json: bool,
) -> None:
    """Align two vector files, say how well they agree, and list the words that changed most.

    Each word is set against others as frequent as it is, because rare words differ by noise alone.

    \b
    Example:
      w2v compare before.bin after.bin --top 10
      w2v compare before.bin after.bin --word energy --plot energy.png -o aligned.bin
    """
    if format and not target:
        raise SettingsError("--format is that of the aligned vectors. Name their file with -o.")
    if target and is_stdout(target):
        raise SettingsError("Standard output has the list of words. Name a file for -o.")
    written = output_paths(target, choose_format(target, format)) if target else []
    for path in written:
        check_output(path, [a, b])
    if picture:
        check_picture(picture, [a, b])
        if picture.path.resolve() in map(Path.resolve, written):
            raise SettingsError(f"{picture.path} is named for two outputs. Give each its own file.")
    found = compare(asking.load(a, limit, threads), asking.load(b, limit, threads))
    changes = found.changes(words, neighbors) if words else found.changed(top, neighbors)
    if target:
        found.aligned().save(target, format)
        lost = f" They keep {found.a.dim} of their {found.b.dim} dimensions; swap A and B to lose none."
        output.note(f"Wrote the vectors of {b}, aligned, to {target}." + lost * (found.b.dim > found.a.dim))
    if picture:
        draw_changes(found, changes, (str(a), str(b)), picture)
    if as_json:
        output.show_json({"agreement": asdict(found.agreement), "changes": list(map(asdict, changes))})
    else:
        output.note(_describe(found.agreement, a, b))
        _show(changes, a, b)

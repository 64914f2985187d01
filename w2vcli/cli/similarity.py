from collections.abc import Iterable
from pathlib import Path

import click

from w2vcli.base.errors import W2VError
from w2vcli.cli import asking, output


@click.command("similarity")
@click.argument("words", nargs=-1, metavar="[A B]...")
@asking.vectors_option
@asking.limit_option
@asking.threads_option
@output.json_option
def command(words: tuple[str, ...], path: Path, limit: int | None, threads: int | None, as_json: bool) -> None:
    """Give the cosine of each pair of words, from -1 to 1.

    With no words, the pairs come from standard input, one a line, or from a prompt at a terminal.

    \b
    Example:
      w2v similarity three four  three king
      w2v similarity < pairs.tsv
    """
    if len(words) % 2:
        raise click.UsageError(f"Words come in pairs, and '{words[-1]}' has no partner. Add one.")
    vectors = asking.load(path, limit, threads)

    def split(line: str) -> list[list[str]]:
        if len(pair := asking.split_names(line, vectors, 2)) != 2:
            raise W2VError(f"'{line.strip():.80}' is not two words. Put a name that holds spaces in double quotes.")
        return [pair]

    def show(answers: Iterable[tuple[str, str, float]]) -> None:
        if as_json:
            asking.show_json_list({"a": a, "b": b, "cosine": round(cosine, 6)} for a, b, cosine in answers)
        else:
            output.show_table(["a", "b", ">cosine"], ((a, b, f"{cosine:.4f}") for a, b, cosine in answers))

    asking.Session(
        split=split,
        check=vectors.__getitem__,
        answer=lambda pairs: ((a, b, vectors.similarity(a, b)) for a, b in pairs),
        show=show,
    ).run([list(words[start : start + 2]) for start in range(0, len(words), 2)], "two words")

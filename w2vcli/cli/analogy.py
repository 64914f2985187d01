from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from w2vcli.base.errors import SettingsError
from w2vcli.cli import asking, output
from w2vcli.vectors.search import Neighbor
from w2vcli.vectors.vectors import Vectors

SIGNS = {"+", "-"}
HINT = "three words, as in: man king woman, or a sum, as in: king - man + woman"


class Sum(NamedTuple):
    add: list[str]
    subtract: list[str]

    def __str__(self) -> str:
        terms = [*self.add[:1], *(f"- {word}" for word in self.subtract), *(f"+ {word}" for word in self.add[1:])]
        return " ".join(terms)


def parse(words: Sequence[str]) -> Sum:
    signs, terms = ["+", *words[1::2]], words[::2]
    if len(words) > 1 and len(words) % 2 and SIGNS.issuperset(signs):
        return Sum(*([term for sign, term in zip(signs, terms, strict=True) if sign == wanted] for wanted in "+-"))
    if len(words) == 3:
        return Sum([words[1], words[2]], [words[0]])
    if words:
        raise SettingsError(f"'{' '.join(words):.80}' is no analogy. Give {HINT}.")
    return Sum([], [])


def refuse_ambiguous(words: Sequence[str], vectors: Vectors) -> None:
    """In source code, + and - are words too."""
    if len(words) == 3 and words[1] in SIGNS and words[1] in vectors:
        raise SettingsError(
            f"'{words[1]}' is a word here, so '{' '.join(words)}' could be a sum or an analogy. "
            "Name each word with --add or --subtract."
        )


@click.command("analogy")
@click.argument("words", nargs=-1, metavar="[A B C]")
@asking.vectors_option
@asking.top_option
@click.option("--add", multiple=True, metavar="WORD", help="Add this word. May be repeated.")
@click.option("--subtract", multiple=True, metavar="WORD", help="Subtract this word. May be repeated.")
@asking.method_option
@asking.among_option
@asking.limit_option
@asking.threads_option
@output.json_option
def command(
    words: tuple[str, ...],
    path: Path,
    top: int,
    add: tuple[str, ...],
    subtract: tuple[str, ...],
    method: str,
    among: Path | None,
    limit: int | None,
    threads: int | None,
    as_json: bool,
) -> None:
    """Answer: A is to B as C is to what?

    Words are ranked by cosine to B - A + C, and those three are left out. A sum of any words works too. With no
    words, the questions come from standard input, one a line, or from a prompt at a terminal.

    \b
    Example:
      w2v analogy man king woman
      w2v analogy paris - france + italy --method mul
    """
    typed = parse(words)
    given = Sum([*typed.add, *add], [*typed.subtract, *subtract])
    vectors = asking.load(path, limit, threads)
    refuse_ambiguous(words, vectors)
    candidates = asking.read_among(among, vectors)

    def split(line: str) -> list[Sum]:
        names = asking.split_names(line, vectors, 3)
        refuse_ambiguous(names, vectors)
        return [parse(names)] if names else []

    def answer(sums: list[Sum]) -> Iterator[tuple[str, list[Neighbor]]]:
        for sum_ in sums:
            yield str(sum_), vectors.analogy(**sum_._asdict(), method=method, top=top, among=candidates)

    asking.Session(
        split=split,
        check=lambda sum_: vectors[sum_.add + sum_.subtract],
        answer=answer,
        show=lambda answers: asking.show_ranked(answers, as_json, "cosine" if method == "add" else "score"),
    ).run([given] if any(given) else [], HINT)

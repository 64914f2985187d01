"""What the query commands share: options, loading, and questions from arguments, standard input or a prompt."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, Generic, TypeVar

import click

from w2vcli.base.cells import filled, split_at, split_at_spaces, split_cells
from w2vcli.base.errors import W2VError
from w2vcli.base.machine import choose_threads
from w2vcli.base.settings import DEFAULT_VECTORS
from w2vcli.base.streams import read_lines
from w2vcli.cli import output
from w2vcli.vectors.queries import METHODS, Candidates
from w2vcli.vectors.search import DEFAULT_TOP, Neighbor
from w2vcli.vectors.spelling import UnknownWordMessage
from w2vcli.vectors.vectors import Vectors, read_vectors

Question = TypeVar("Question")
Answer = TypeVar("Answer")

FILE = click.Path(dir_okay=False, path_type=Path)
COUNT = click.IntRange(min=1)
SUGGESTED_MISSES = 10  # a suggestion searches every word, so a long list of unknown words gets only a few
MAX_LINE_BYTES = 10_000_000

vectors_option = click.option(
    "--vectors", "path", type=FILE, default=DEFAULT_VECTORS, show_default=True, help="A vector or model file."
)
limit_option = click.option("--limit", type=COUNT, metavar="N", help="Read only the first N words of the file.")
top_option = click.option(
    "--top", type=COUNT, metavar="N", default=DEFAULT_TOP, show_default=True, help="Answers for each query."
)
method_option = click.option(
    "--method", type=click.Choice(METHODS), default=METHODS[0], show_default=True, help="Rank by 3CosAdd or 3CosMul."
)
among_option = click.option("--among", type=FILE, help="Answer only with the words in this file, one a line.")


def _hold_threads(context: click.Context, _: click.Parameter, threads: int | None) -> int | None:
    if threads is not None:
        from threadpoolctl import threadpool_limits

        context.with_resource(threadpool_limits(threads := choose_threads(threads), "blas"))
    return threads


threads_option = click.option(
    "--threads", type=int, metavar="N", callback=_hold_threads, help="Threads to use.  [default: all cores]"
)


def require_vectors(path: Path) -> None:
    if str(path) == DEFAULT_VECTORS and not path.exists():
        raise W2VError(f"There is no {path} here. Make it with `w2v train CORPUS`, or name a file with --vectors.")


def load(path: Path, limit: int | None = None, threads: int | None = None) -> Vectors:
    require_vectors(path)
    with output.progress_bar() as on_progress:
        return read_vectors(path, limit=limit, threads=threads, on_progress=on_progress)


def split_names(line: str, vectors: Vectors, wanted: int | None = None) -> list[str]:
    """The words on a line. A name that holds spaces may stand alone, in double quotes, or between tabs."""
    line = line.strip()
    if wanted is None and line in vectors:
        return [line]
    if "\t" in line:
        return filled(split_at(line, "\t"))
    if all(name in vectors for name in line.split()):
        return line.split()
    return filled(split_cells(line, wanted) if wanted else split_at_spaces(line))


def read_among(path: Path | None, vectors: Vectors) -> Candidates | None:
    """A name a line. If a line isn't a name, its first cell is, so that a vocabulary file or a table will do."""
    if path is None:
        return None
    lines = filled([line.strip() for line in read_lines(path)])
    names = [line if line in vectors else _first_cell(line) for line in lines]
    known = [name for name in names if name in vectors]
    if not known:
        raise W2VError(f"No line of {path} is a word that has a vector. Write one a line, cased as in the corpus.")
    if unknown := [name for name in names if name not in vectors]:
        output.note(f"{path}: skipping {len(unknown):,} of {len(names):,} words, such as '{unknown[0]}': no vector.")
    return vectors.shortlist(known)


def _first_cell(line: str) -> str:
    name, _, count = line.rpartition(" ")
    if any(separator in line for separator in '\t;,"'):
        return (filled(split_cells(line, 1)) or [line])[0]
    return name.strip() if name and count.isdigit() else line


def show_json_list(records: Iterable[Any]) -> None:
    """One JSON array, printed as it is made, with an element a line."""
    opening = "["
    for record in records:
        print(opening + json.dumps(record, allow_nan=False))
        opening = ","
    print("[]" if opening == "[" else "]")


def show_ranked(
    answers: Iterable[tuple[str, list[Neighbor]]],
    as_json: bool,
    measure: str = "cosine",
    count: Callable[[str], int] | None = None,
) -> None:
    """A table for each query on a terminal. A pipe gets the query at the start of every line.

    `count` gives how often training saw a word, to be shown beside it.
    """

    def counted(word: str) -> dict[str, int]:
        return {"count": count(word)} if count else {}

    def cells(found: list[Neighbor], style: str) -> Iterator[list[str]]:
        return ([word, f"{score:.4f}", *(format(n, style) for n in counted(word).values())] for word, score in found)

    def records(found: list[Neighbor]) -> list[dict[str, Any]]:
        return [{"word": word, measure: round(score, 6), **counted(word)} for word, score in found]

    if as_json:
        show_json_list({"query": query, **counted(query), "neighbors": records(found)} for query, found in answers)
    elif sys.stdout.isatty():
        for query, found in answers:
            title = f"{query} (count {count(query):,})" if count else query
            output.show_table(["word", f">{measure}", *[">count"] * bool(count)], cells(found, ","), title)
    else:
        for query, found in answers:
            lines = "".join([f"{query}\t{word}\t{score:.4f}\n" for word, score in found])
            if not count and sum(map(lines.count, '\t\n\r"')) == 3 * len(found):  # nothing needs quotes
                sys.stdout.write(lines)
            else:
                output.show_table([], ([query, *row] for row in cells(found, "d")))


def _piped_lines() -> Iterator[list[str]]:
    """The lines that have arrived so far: many from a file, and one from a program that waits for each answer."""
    stream: Any = sys.stdin.buffer
    while data := stream.read1(1 << 16):
        if not data.endswith(b"\n"):
            data += stream.readline(MAX_LINE_BYTES)
        if b"\0" in data or len(data) > MAX_LINE_BYTES:
            raise W2VError("Standard input is not lines of UTF-8 text. Send plain text, with a query a line.")
        yield [line.decode("utf-8-sig", "surrogateescape") for line in data.splitlines()]
        sys.stdout.flush()


def _typed_lines(hint: str) -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401  (gives input() line editing and history)

    output.note(f"Type {hint}. Ctrl-D leaves.")
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            if not sys.stdout.isatty():
                print("> ", end="", file=sys.stderr, flush=True)
            yield input("> " * sys.stdout.isatty())
    output.note("")


class Session(Generic[Question, Answer]):
    """Answers questions in order. One that fails gets a message, the rest are still answered, and the status is 1.

    `split` gives the questions on a line, `check` raises for one that can't be answered, and `answer` takes a batch.
    """

    def __init__(
        self,
        split: Callable[[str], Iterable[Question]],
        check: Callable[[Question], object],
        answer: Callable[[list[Question]], Iterable[Answer]],
        show: Callable[[Iterable[Answer]], None],
    ) -> None:
        self.split, self.check, self.answer, self.show = split, check, answer, show
        self.failures = 0

    def run(self, given: Sequence[Question], hint: str) -> None:
        """Answer the questions given or, with none, those on standard input."""
        if given:
            self._show_any(self._answers(given))
        elif sys.stdin.isatty():
            for line in _typed_lines(hint):
                self._show_any(self._answers(self._questions([line])))
                sys.stdout.flush()
                self.failures = 0
        else:
            self.show(answer for lines in _piped_lines() for answer in self._answers(self._questions(lines)))
        if self.failures:
            sys.stdout.flush()
            click.get_current_context().exit(1)

    def _show_any(self, answers: Iterable[Answer]) -> None:
        rest = iter(answers)
        for first in rest:
            self.show(chain([first], rest))

    def _questions(self, lines: Iterable[str]) -> Iterator[Question]:
        for line in filter(str.strip, lines):
            with self._reporting():
                yield from self.split(line)

    def _answers(self, questions: Iterable[Question]) -> Iterable[Answer]:
        sound = []
        for question in questions:
            with self._reporting():
                self.check(question)
                sound.append(question)
        return self.answer(sound) if sound else ()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except W2VError as error:
            self.failures += 1
            message = error.args[0]
            if self.failures > SUGGESTED_MISSES and isinstance(message, UnknownWordMessage):
                message = message.brief
            output.note(f"Error: {message}")

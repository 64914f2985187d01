"""Edges from a file: a plain list or a table. Other threads cut its blocks, and the caller's numbers new names."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.edge_layout import SAMPLE_SIZE, edge_columns, find_edge_layout
from w2vcli.base.errors import W2VError
from w2vcli.base.reading import Reading
from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.base.streams import STDIN, display_name, open_bytes
from w2vcli.base.tables.layout import is_parquet, json_keys
from w2vcli.base.tables.opening import open_table
from w2vcli.base.tables.reader import MAX_ROW_BYTES, Column
from w2vcli.base.threads import MAX_FILE_THREADS, in_order
from w2vcli.base.walking import Walking
from w2vcli.corpus.graphs.building import Edges, bad_weight
from w2vcli.corpus.hashing import MISSING, PADDING
from w2vcli.corpus.lexicon import Lexicon, padded
from w2vcli.corpus.sources import BadText, file_text
from w2vcli.corpus.splitting import split
from w2vcli.corpus.tokenizer import Tokenizer

MOST_CELLS = 4  # in a line of a plain list: KONECT has a time after the weight
WEIGHT_BYTES = 40

Spans = NDArray[np.int32]


class BadLine(Exception):
    """A line's place in its block, and what is wrong with it."""


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    rest = ""
    for piece in pieces:
        lines, end, rest = (rest + piece).rpartition("\n")
        if end:
            yield lines + end
        if len(rest) > MAX_ROW_BYTES:
            raise BadText(f"a line is over the limit of {MAX_ROW_BYTES:,} bytes. Put one edge on each line.")
    if rest:
        yield rest + "\n"


def _cells(text: NDArray[np.uint8], classes: NDArray[np.uint8] | None) -> tuple[Spans, np.ndarray, np.ndarray]:
    """Every cell, and for each line the place of its first and how many it has. With no `classes`, zeros part them."""
    if classes is None:
        ends = np.flatnonzero((text[:-PADDING] == 0) | (text[:-PADDING] == ord("\n"))).astype(np.int32)
        spans = np.column_stack([np.append(np.int32(0), ends[:-1] + 1), ends])
        lasts = np.flatnonzero(text[ends])
    else:
        edges = np.empty(2 * len(text), np.int32)
        spans = edges[: 2 * split(text[: 1 - PADDING], classes, True, edges)[0]].reshape(-1, 2)
        lasts = np.flatnonzero(spans[:, 0] == spans[:, 1])
    firsts = np.append(0, lasts[:-1] + 1)
    return spans, firsts, lasts - firsts + (classes is None)


def _number(cell: bytes) -> float:
    try:
        return float(cell.replace(b",", b".") if re.fullmatch(rb"\d+,(?!\d{3}$)\d+|0,\d+", cell) else cell.strip() or 1)
    except ValueError:
        return np.nan


def _weights(text: NDArray[np.uint8], spans: Spans) -> NDArray[np.float32]:
    """An empty cell is 1."""
    lengths = spans[:, 1] - spans[:, 0]
    steps = np.arange(np.clip(lengths.max(), 1, WEIGHT_BYTES), dtype=np.int32)
    letters = text.take(spans[:, :1] + steps, mode="clip") * (steps < lengths[:, None])
    letters[lengths == 0, 0] = ord("1")
    cells = letters.view(f"S{len(steps)}").ravel()
    try:
        weights = cells.astype(np.float64)
    except ValueError:
        weights = np.fromiter(map(_number, cells.tolist()), np.float64)
    weights[lengths > WEIGHT_BYTES] = np.nan
    if (line := bad_weight(weights)) is not None:
        raise BadLine(
            line,
            f"the weight {cells[line].decode(errors='ignore')!r} is not a number from 0 up. Mend it, or add "
            "--unweighted. Names that hold spaces need tabs or commas between them.",
        )
    return weights.astype(np.float32)


class EdgeFiles:
    """Reads files into one `lexicon`. Names keep any spaces around them, which `read_graph` takes off."""

    def __init__(self, walking: Walking, reading: Reading, threads: int, on_read: Callable[[int], None]) -> None:
        self.walking, self.reading, self.on_read = walking, reading, on_read
        self.threads = min(threads, MAX_FILE_THREADS)
        self.lexicon = Lexicon()

    def read(self, path: str) -> Iterator[Edges]:
        self.line = 1
        try:
            yield from self._table(path) if self._needs_duckdb(path) else self._text(path)
        except BadText as fault:
            raise W2VError(f"{display_name(path)}, from line {self.line:,}: {fault}") from None
        except BadLine as fault:
            raise W2VError(f"{display_name(path)}, line {self.line + fault.args[0]:,}: {fault.args[1]}") from None

    def _needs_duckdb(self, path: str) -> bool:
        if path == STDIN or not Path(path).is_file():
            return False
        with open_bytes(path) as stream:
            head = stream.read(SAMPLE_SIZE)
        return is_parquet(head) or json_keys(head.decode(self.reading.encoding, "replace").lstrip("\ufeff")) is not None

    def _table(self, path: str) -> Iterator[Edges]:
        with open_table(path, encoding=self.reading.encoding, threads=self.threads) as table:
            columns = [table.column(table.names[at]) for at in edge_columns(table.names, True, self.walking, path)]
            if any(column.lists for column in columns):
                raise W2VError(f"{path} holds lists. Give each edge a row, with one node in each of two columns.")
            cells = (f"translate(coalesce({column.sql}, ''), chr(10) || chr(0), '  ')" for column in columns)
            batches = table.batches(Column(" || chr(0) || ".join(cells), False), "cell")
            yield from self._edges(("\n".join([*rows, ""]) for rows in batches), list(range(len(columns))), None, None)

    def _text(self, path: str) -> Iterator[Edges]:
        name, walking = display_name(path), self.walking
        blocks, start = _whole_lines(file_text(path, self.reading, self.on_read)), ""
        for block in blocks:
            if len(start := start + block) >= SAMPLE_SIZE:
                break
        if re.match(r"% bip\b", start):
            raise W2VError(f"{name} numbers each of its two kinds of node from 1. Put a letter before those of one.")
        if json_keys(start) is not None:
            raise W2VError(f"{name} holds JSON, which can't be read from a pipe. Save it, and name the file.")
        first = re.search(r"(?m)^[^#%\n]", start)
        sample = start[: start.find("\n", (first.start() if first else 0) + SAMPLE_SIZE) + 1 or None]
        layout = find_edge_layout(sample, self.reading.delimiter, walking.source or walking.weight)
        names = layout.header or [str(at + 1) for at in range(max(layout.width, 3 - (walking.source is not None)))]
        columns = edge_columns(names, layout.header is not None, walking, name)
        most = len(names) if layout.header else None if walking.source else MOST_CELLS
        self.line += layout.above
        blocks = map(layout.cleaned, chain([start.split("\n", layout.above)[-1]], blocks))
        tokenizer = Tokenizer(Reading(delimiter=layout.separator))
        if layout.separator:
            blocks = _whole_lines(map(str, tokenizer.blocks(blocks)))
        yield from self._edges(blocks, columns, None if layout.separator else tokenizer.classes, most)

    def _edges(
        self, blocks: Iterable[str], columns: list[int], classes: NDArray[np.uint8] | None, most: int | None
    ) -> Iterator[Edges]:
        """`most` is the cells that a line may fill."""

        def cut(block: str) -> tuple[NDArray[np.uint8], Spans, NDArray[np.int32], NDArray[np.float32] | None]:
            text = padded(block.encode())
            spans, firsts, widths = _cells(text, classes)

            def column(place: int) -> Spans:
                return spans.take(firsts + place, axis=0, mode="clip") * (place < widths)[:, None]

            if most and widths.max() > most and (filled := np.flatnonzero(np.diff(column(most)))).size:
                raise BadLine(
                    filled[0],
                    f"this line has more than {most} cells. Give each edge a line, with tabs or commas between "
                    "names that hold spaces, or pick two columns with --source and --target.",
                )
            ends = np.hstack([column(columns[0]), column(columns[1])]).reshape(-1, 2)
            if (lengths := ends[:, 1] - ends[:, 0]).max() > MAX_TOKEN_BYTES:
                raise BadLine(lengths.argmax() // 2, f"a name is over {MAX_TOKEN_BYTES:,} bytes long. Shorten it.")
            weighted = len(columns) > 2 and widths.max() > columns[2]
            return text, ends, self.lexicon.find(text, ends), _weights(text, column(columns[2])) if weighted else None

        with closing(in_order(cut, filter(None, blocks), self.threads)) as results:
            for text, ends, ids, weights in results:
                missing = np.flatnonzero(ids == MISSING)
                ids[missing] = self.lexicon.add(text, ends.take(missing, axis=0))
                self.line += len(ids) // 2
                yield Edges(ids.reshape(-1, 2), weights)

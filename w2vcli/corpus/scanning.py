"""One pass over a corpus: other threads cut blocks and look their tokens up, and the caller's thread adds new words.

Blocks are taken back in order, so a word's number is its rank by first appearance, whatever the threads do. All
threads share one lexicon, so memory doesn't grow with them.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from w2vcli.base.errors import W2VError
from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.base.threads import MAX_FILE_THREADS, in_order
from w2vcli.base.tokens import SOFT_BREAK
from w2vcli.corpus.arrays import Numbers
from w2vcli.corpus.hashing import MISSING, PADDING
from w2vcli.corpus.lexicon import FEWER, Lexicon, padded, spans_of
from w2vcli.corpus.sources import BadText
from w2vcli.corpus.splitting import split, tally
from w2vcli.corpus.tallies import Tally
from w2vcli.corpus.tokenizer import Tokenizer

SMALL_BLOCK = 1 << 14  # handing fewer bytes to a thread takes longer than scanning them
_SIGN_BIT = np.int64(-(1 << 63))  # flipped in a key, which can't be 0


class Piece(NamedTuple):
    place: str
    is_first: bool  # of its source
    content: bytes | Numbers
    fault: str


class Block(NamedTuple):
    piece: Piece
    ids: NDArray[np.int32]  # 0 for a line end, and MISSING for each of the tokens below
    text: NDArray[np.uint8]
    missing: NDArray[np.int64]  # places in `ids`
    spans: NDArray[np.int32]  # where those tokens are in `text`
    breaks: int
    fault: str  # what is wrong just after these tokens, if anything


def _is_small(piece: Piece) -> bool:
    """Numbers count as small, which keeps them on the caller's thread."""
    return isinstance(piece.content, Numbers) or len(piece.content) < SMALL_BLOCK


class Scanner:
    """Counts tokens into `lexicon`, and hands their ids to `keep`, with a 0 after each line.

    A line with no tokens gets its 0 only with `blank_lines`.
    """

    def __init__(self, tokenizer: Tokenizer, keep: Callable[[NDArray[np.int32]], None], blank_lines: bool) -> None:
        self.tokenizer = tokenizer
        self.blank_lines = blank_lines
        self.keep = keep
        self.lexicon = Lexicon()
        self.tokens = 0
        self._hash = xxhash.xxh3_128()
        self._in_line = False
        self._numbered = Tally("Counting so many distinct tokens", FEWER)  # the id of each integer seen in an array
        self._scratch = threading.local()  # a fresh buffer for each block would cost more in page faults than the scan

    def digest(self) -> str:
        """A fingerprint of the tokens and lines read. Blanks, line-end style and containers don't change it."""
        whole = self._hash.copy()
        whole.update(self.lexicon.spellings.data)
        return whole.hexdigest()

    def scan(self, texts: Iterable[tuple[str, Iterable[str | Numbers]]], threads: int) -> None:
        """Read (place, pieces of text) for each source. The place, with a line number after it, starts a message."""
        jobs = (
            Piece(place, number == 0, *piece)
            for place, pieces in texts
            for number, piece in enumerate(self._encoded(pieces))
        )
        line = 1
        blocks = in_order(self._cut, jobs, min(threads, MAX_FILE_THREADS), _is_small)
        with closing(blocks):
            for block in blocks:  # a fault waits for its turn, since --max-tokens may stop the reading before it
                if self._take(block):
                    return
                line = (1 if block.piece.is_first else line) + block.breaks
                if block.fault:
                    raise W2VError(f"{block.piece.place} {line:,}: {block.fault}")

    def _encoded(self, pieces: Iterable[str | Numbers]) -> Iterator[tuple[bytes | Numbers, str]]:
        try:
            for text in self.tokenizer.blocks(pieces):
                if text:
                    yield text.encode() if isinstance(text, str) else text, ""
        except BadText as fault:
            yield b"", str(fault)
        except UnicodeEncodeError as error:
            yield error.object[: error.start].encode(), "a token holds a lone surrogate, which is not text. Remove it."

    def _cut(self, piece: Piece) -> Block:
        content, fault = piece.content, piece.fault
        if isinstance(content, Numbers):
            return self._look_up(piece, content)
        text, end = padded(content), len(content)
        if len(getattr(self._scratch, "edges", ())) < 2 * len(text):
            self._scratch.edges = np.empty(3 * len(text), np.int32)
        edges = self._scratch.edges
        found, breaks, longest = split(text[: 1 - PADDING], self.tokenizer.classes, self.blank_lines, edges)
        spans = edges[: 2 * found].reshape(-1, 2)
        if longest > MAX_TOKEN_BYTES:
            first = np.argmax(spans[:, 1] - spans[:, 0] > MAX_TOKEN_BYTES)
            end, spans = spans[first, 0], spans[:first]
            breaks = content.count(self.tokenizer.line_end.encode(), 0, end)
            fault = (
                f"a token is longer than the limit of {MAX_TOKEN_BYTES:,} bytes; it starts "
                f"{content[end : end + 30].decode(errors='ignore')!r}. Put spaces between the words, "
                "or use --drop-punctuation or --delimiter if something else parts them."
            )
        if self.tokenizer.line_end == "\n" and SOFT_BREAK.encode() in content:
            breaks += int(np.count_nonzero(text[:end] == ord(SOFT_BREAK)))
        ids = self.lexicon.find(text, spans)
        missing = np.flatnonzero(ids == MISSING)
        return Block(piece, ids, text, missing, spans.take(missing, axis=0), breaks, fault)

    def _look_up(self, piece: Piece, numbers: Numbers) -> Block:
        """Integers that are new are spelt, and then numbered as any other token."""
        values, lengths = numbers
        ids = self._numbered.get(keys := values ^ _SIGN_BIT)
        if len(missing := np.flatnonzero(ids == 0)):
            new, places, which = np.unique(values[missing], return_index=True, return_inverse=True)
            text, spans = spans_of(list(map(str, new.tolist())))
            known = self.lexicon.find(text, spans)  # those of earlier blocks
            self._numbered.add(keys[missing[places]][known > 0], known[known > 0].astype(np.int64))
            ids[missing] = known[which]
            spans = spans[which[known[which] == MISSING]]
        else:
            text, spans = spans_of([])
        ids = np.insert(ids, lengths.cumsum()[(lengths > 0) | self.blank_lines], 0)
        return Block(piece, ids, text, np.flatnonzero(ids == MISSING), spans, len(lengths), "")

    def _take(self, block: Block) -> bool:
        """Count a block, and say whether --max-tokens is reached."""
        ids = block.ids
        limit = self.tokenizer.reading.max_tokens
        full = limit is not None and self.tokens + np.count_nonzero(ids) >= limit
        if limit and full:
            ids = np.append(ids[: np.flatnonzero(ids)[limit - self.tokens - 1] + 1], np.int32(0))
        wanted = np.searchsorted(block.missing, len(ids) - full)
        ids[block.missing[:wanted]] = self.lexicon.add(block.text, block.spans[:wanted])
        if len(ids) and ids[0] == 0 and not (self._in_line or self.blank_lines):
            ids = ids[1:]
        if len(ids):
            counts = self.lexicon.counts
            lines = counts[0]
            tally(ids, counts)
            self.tokens += len(ids) - int(counts[0] - lines)
            self._in_line = ids[-1] != 0
            self._hash.update(ids.data)
            self.keep(ids)
        return bool(full)

"""Joining the lines of hard-wrapped paragraphs, so that windows don't stop at every wrap."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from w2vcli.base.tokens import SOFT_BREAK
from w2vcli.corpus.widths import FEWEST_LINES, LINE, WIDEST, soften

PART_SIZE = 1 << 18  # characters that are judged together

# Wrappers also break after a hyphen and around a dash. What follows moves up, so that line numbers stay true.
_AFTER_HYPHEN = re.compile(rf"-(?<=[^\s-]-)(-?){SOFT_BREAK}[ \t]*(?=\w)(\S+)")
_BEFORE_DASH = re.compile(rf"{SOFT_BREAK}(--\w\S*)")


def _has_short_lines(text: str) -> bool:
    """Whether enough lines could be wrapped ones. Text of long lines is so passed over at little cost."""
    start = short = 0
    while short < FEWEST_LINES and (end := text.find("\n", start)) >= 0:
        short, start = short + (end - start <= 2 * WIDEST), end + 1
    return short >= FEWEST_LINES


class Unwrapper:
    """Turns the line breaks inside paragraphs into SOFT_BREAK, and counts them in `joined`."""

    def __init__(self, always: bool) -> None:
        self.always = always
        self.joined = 0

    def whole(self, text: str) -> str:
        if "\n" not in text or not (self.always or _has_short_lines(text)):
            return text
        codes = np.array([text]).view(np.uint32)
        ends = np.concatenate([[-1], np.flatnonzero(codes == ord("\n")), [len(codes)]])
        if not (joined := soften(codes, ends, np.zeros(len(ends) - 1, LINE), self.always)):
            return text
        self.joined += joined
        text = str(codes.data, "utf-32", "surrogatepass")
        return _BEFORE_DASH.sub(rf"\1{SOFT_BREAK}", _AFTER_HYPHEN.sub(rf"-\1\2{SOFT_BREAK}", text))

    def pieces(self, pieces: Iterable[str]) -> Iterator[str]:
        """The same for a text of any length. Where its pieces end changes nothing."""
        held, given = "", 0  # of `held`, so many characters have been given, and only show how its first line starts
        try:
            for piece in pieces:
                held += piece
                while len(held) >= PART_SIZE * 3 // 2:
                    end = max(held.find("\n", PART_SIZE, PART_SIZE + 2 * WIDEST), PART_SIZE)
                    yield self.whole(held[:end])[given:]
                    start = held.rfind("\n", end - 4 * WIDEST, end) + 1 or end
                    held, given = held[start:], end - start
        except Exception:
            yield held[given:]  # the text before a fault is read first
            raise
        yield self.whole(held)[given:]

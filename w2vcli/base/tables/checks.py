"""Quick passes over a delimited file, for what DuckDB's reader can't read or would not report."""

import re
from pathlib import Path

BLOCK_BYTES = 1 << 18

_QUOTES = re.compile(rb'"(?: *+")*+')  # DuckDB overlooks spaces after a closing quote


def has_one_line_end(path: Path) -> bool:
    """Whether a file surely does not mix LF with CRLF or CR."""
    bare = paired = False
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            if block.endswith(b"\r"):
                block += file.read(1)
            if b"\r" not in block:
                bare |= b"\n" in block
            elif block.count(b"\r") == block.count(b"\r\n") == block.count(b"\n"):
                paired = True
            else:
                return False
    return not (bare and paired)


def unclosed_quote(path: Path, separator: str, escape: str) -> int | None:
    """The offset of a quote that opens a cell which the file never closes.

    Only a run of an odd number of quotes changes anything. Where a cell could start, it opens one or closes one.
    Elsewhere, it leaves no cell open. So the file is read from its end, and seldom further than its last quote.
    """
    starts = (separator.encode(), b"\n")
    last, is_open, held = None, False, b""
    with path.open("rb") as file:
        end = path.stat().st_size
        while end:
            start = file.seek(max(end - BLOCK_BYTES, 0))
            block, end = file.read(end - start) + held, start
            whole = len(block) - len(block.lstrip(b'"\\ ')) if start else 0  # the rest depends on what is before it
            held = block[: whole + 1] if start else b""
            if b'"' not in block:
                continue
            if escape == "\\":
                block = block.replace(b"\\\\", b"..").replace(b'\\"', b"..")
            for run in reversed(list(_QUOTES.finditer(block, whole))):
                if run[0].count(b'"') % 2:
                    before = block[max(run.start() - 2, 0) : run.start()].removesuffix(b" ")
                    if before and not before.endswith(starts):
                        return last if is_open else None
                    last, is_open = start + run.start() if last is None else last, not is_open
    return last if is_open else None


def line_at(path: Path, offset: int) -> int:
    with path.open("rb") as file:
        sizes = (min(BLOCK_BYTES, offset - start) for start in range(0, offset, BLOCK_BYTES))
        return 1 + sum(file.read(size).count(b"\n") for size in sizes)

"""Vocabulary files, in the C program's `word count` lines, and the record beside one of the corpus it came from."""

import json
import os
import re
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli.base.errors import W2VError
from w2vcli.base.files import PathLike, atomic_write, is_stream, keeping_old, numbered_name
from w2vcli.base.reading import Reading
from w2vcli.base.streams import STDIN, display_name, open_output, read_lines
from w2vcli.vectors.vocabulary import Vocabulary

END_MARK = "</s>"  # the C program's first row, which stands for the line end
RECORD_FORMAT, RECORD_VERSION = "w2v vocabulary record", 1

_C_WORD_BYTES = 98  # the C program cuts a longer word here, even inside a character
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_FLOAT = re.compile(r"\d{1,18}\.0|\d(\.\d+)?[eE]\+?\d\d?")  # as pandas and R write counts; 1.000 is ambiguous


@dataclass(frozen=True)
class Record:
    """How a vocabulary file was made."""

    corpus: list[Path]
    digest: str
    reading: Reading
    first_word: str  # tells a real token `</s>` from the C program's row


def record_path(vocabulary_path: PathLike) -> Path:
    path = Path(vocabulary_path)
    return Path(f"{path.resolve() if path.is_symlink() else path}.json")


def read_record(vocabulary_path: PathLike) -> Record | None:
    if not (path := record_path(vocabulary_path)).is_file():
        return None
    try:
        stored = json.loads("\n".join(read_lines(path)))
        if stored["format"] != RECORD_FORMAT:
            raise ValueError
        if stored["version"] != RECORD_VERSION:
            raise W2VError(f"{path} has version {stored['version']}, which this w2v can't read. Upgrade w2v.")
        corpus = [Path(name if name == STDIN else path.parent / name) for name in stored["corpus"]]
        return Record(corpus, stored["digest"], Reading.from_stored(stored["reading"]), stored["first_word"])
    except (ValueError, KeyError, TypeError):
        raise W2VError(f"{path} is damaged, or is not w2v's. Move it away, and run `w2v vocab` again.") from None


def _record_json(record: Record, folder: Path) -> bytes:
    """Relative paths start from the record, so that a project's folder can be moved."""

    def stored(path: Path) -> str:
        if str(path) == STDIN or is_stream(path):
            return STDIN
        return str(path) if path.is_absolute() else os.path.relpath(path.parent.resolve() / path.name, folder.resolve())

    fields = {"format": RECORD_FORMAT, "version": RECORD_VERSION, **asdict(record)}
    return json.dumps(fields | {"corpus": list(map(stored, record.corpus))}, indent=2).encode() + b"\n"


def write_vocabulary(
    vocabulary: Vocabulary,
    path: PathLike,
    *,
    record: Record | None = None,
    c_line_ends: int | None = None,
    keep_old: bool = False,
) -> None:
    """Write the file and its record. With `c_line_ends`, one `</s>` row with that count comes first, as in C.

    With `keep_old`, the file that is there stays under a numbered name, with its record.
    """
    path = Path(path)
    place, record_place = path, record_path(path)
    rows: Any = zip(vocabulary.words, vocabulary.counts.tolist(), strict=True)
    if c_line_ends is not None:
        counts = dict(rows)
        rows = iter([(END_MARK, c_line_ends + counts.pop(END_MARK, 0)), *counts.items()])
    with ExitStack() as stack:  # neither file is replaced until both are written
        if keep_old:
            kept = numbered_name(path, ".json")
            record_place = stack.enter_context(keeping_old(Path(f"{path}.json"), Path(f"{kept}.json")))
            place = stack.enter_context(keeping_old(path, kept))
        if record and not is_stream(place):
            beside = stack.enter_context(atomic_write(record_place, like=[place]))
            beside.write(_record_json(record, record_place.parent))
            beside.flush()
        file = stack.enter_context(open_output(place))
        while lines := [f"{word} {count}\n" for word, count in islice(rows, 1 << 16)]:
            text = "".join(lines)
            if text.count("\n") != len(lines) or "\r" in text:
                raise W2VError(f"Can't write {path}: a word holds a line break. Remove such tokens from the corpus.")
            file.write(text.encode(errors="surrogateescape"))
    if record is None and not is_stream(path) and read_record(path):
        record_path(path).unlink()  # it describes the file that was just replaced


def read_vocabulary(path: PathLike) -> Vocabulary:
    """Read `word count` lines in any order. A first row `</s>` is the C program's line end, and is left out."""
    counts: dict[str, int] = {}
    for number, line in enumerate(read_lines(path, "surrogateescape"), 1):
        if not (line := line.strip(" \t")):
            continue
        cut = max(line.rfind(" "), line.rfind("\t"), 0)
        word, count = line[:cut].rstrip(" \t"), line[cut + 1 :]
        if not count.isdecimal() and _FLOAT.fullmatch(count) and (value := Decimal(count)) == int(value):
            count = str(int(value))
        if _STRAY_BYTE.search(line) and len(word.encode(errors="surrogateescape")) < _C_WORD_BYTES:
            fault = "this is not UTF-8 text. Save the file as plain text in UTF-8"
        elif not (word and count.isdecimal() and len(count) < 19):
            fault = f"expected a word, a space and a whole count, as in `the 1061396`, not {line!r:.80}. Mend the line"
        elif word in counts:
            fault = f"the word {word!r:.80} is listed twice. Remove one of its lines"
        else:
            counts[word] = int(count)
            continue
        raise W2VError(f"{display_name(path)}, line {number}: {fault}.")
    if next(iter(counts), None) == END_MARK and not ((record := read_record(path)) and record.first_word == END_MARK):
        del counts[END_MARK]
    if not 0 < sum(counts.values()) < 1 << 62:
        fault = "counts that add up to more than 2^62" if any(counts.values()) else "no word with a count above 0"
        raise W2VError(f"{display_name(path)} has {fault}. Make a vocabulary with `w2v vocab CORPUS`.")
    return Vocabulary.ranked(list(counts), np.fromiter(counts.values(), np.int64, len(counts)))

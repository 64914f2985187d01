"""Every kind of corpus becomes pieces of text here: files, folders, pipes, and iterables of token lists."""

import codecs
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from operator import attrgetter
from pathlib import Path
from typing import Any

from w2vcli.base.errors import W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.reading import Reading
from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.base.streams import STDIN, compression_of, open_with_source
from w2vcli.base.tables.layout import is_parquet
from w2vcli.base.tokens import TOKEN_END
from w2vcli.corpus.tokenizer import SENTENCE_END

Source = PathLike | Sequence[PathLike] | Iterable[Iterable[Any]]

PIECE_SIZE = 1 << 19  # bytes or characters: a piece and its tokens stay in a core's cache

_PDF = b"%PDF-"


class BadText(Exception):
    """A fault just after the text given so far. Whoever counts the lines reports it."""


def is_paths(source: Source) -> bool:
    if isinstance(source, list | tuple):
        return bool(source) and all(isinstance(item, str | os.PathLike) for item in source)
    return isinstance(source, str | os.PathLike)


def _walk(folder: Path, seen: set[Path]) -> Iterator[str]:
    seen.add(folder.resolve())
    with os.scandir(folder) as listing:  # which knows folders from files without asking for each
        entries = sorted(listing, key=attrgetter("name"))
    for entry in entries:
        if entry.name.startswith(".") or entry.name in ("Thumbs.db", "desktop.ini"):
            continue
        if not entry.is_dir():
            yield entry.path
        elif Path(entry).resolve() not in seen:  # a link may lead back up
            yield from _walk(Path(entry), seen)


def corpus_files(source: Source) -> list[Path]:
    """`file_names` as paths, which take several times as long to make."""
    return list(map(Path, file_names(source)))


def file_names(source: Source) -> list[str]:
    """The files that reading this source opens, in order, with "-" for standard input. Token lists have none.

    A folder stands for the files in and below it, sorted by name, without the hidden ones.
    """
    if not is_paths(source):
        return []
    names: Any = source if isinstance(source, list | tuple) else [source]
    files = []
    for name in names:
        path = Path(name)
        if os.fspath(name) != STDIN and not os.path.exists(name):  # noqa: PTH110 (Path.exists raises for a long name)
            shown = os.fspath(name) if len(os.fspath(name)) < 300 else f"{os.fspath(name)[:60]}..."
            advice = "Check the name and the current folder."
            if isinstance(name, str):
                advice += ' A string is taken as a path: to train on sentences, give token lists, as in [["a", "b"]].'
            raise W2VError(f"{shown} does not exist. {advice}")
        found = list(_walk(path, set())) if os.fspath(name) != STDIN and path.is_dir() else [str(path)]
        if not found:
            raise W2VError(f"The folder {path} holds no files, hidden ones aside. Name a corpus.")
        files += found
    return files


def _check_start(raw: bytes, text: str, reading: Reading) -> None:
    """Name the commonest wrong files, and don't let --replace-invalid turn one into noise."""
    if raw.startswith(_PDF):
        raise BadText("this is a PDF, not plain text. Extract its text first, for example with pdftotext.")
    if is_parquet(raw):
        raise BadText("this is a Parquet table, not plain text. Name one of its columns with --column NAME.")
    if raw[257:262] == b"ustar" and "\0" in text:
        raise BadText(
            "this is a tar archive, not plain text. Unpack it and name the folder, or pipe it from `tar -xO`."
        )
    if reading.encoding == "utf-8" and raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise BadText("this starts like UTF-16, not UTF-8. Add --encoding utf-16, or save the file as UTF-8.")
    start = text[:4096]
    if reading.replace_invalid and start.count("\0") + start.count("\ufffd") > 16 + len(start) / 4:
        raise BadText(f"too little of this is {reading.encoding} text. Name a text file, and its --encoding.")


def file_text(path: PathLike, reading: Reading, on_read: Callable[[int], None]) -> Iterator[str]:
    """The text of a file, with "\\n" for every line end. `on_read` is told how many stored bytes each piece took."""
    decoder = codecs.getincrementaldecoder(reading.encoding)("replace" if reading.replace_invalid else "strict")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    if str(path) == STDIN and sys.stdin.isatty():
        raise W2VError("The corpus `-` is standard input, but nothing is piped in. Pipe text in, or name a file.")
    with open_with_source(path) as (stream, stored):
        offset = position = 0
        while True:
            raw = stream.read(PIECE_SIZE if offset else max(PIECE_SIZE, 4))
            state, fault = decoder.getstate(), ""
            try:
                text = decoder.decode(raw, final=not raw)
            except UnicodeError as error:
                good = len(raw) - len(error.object) + error.start if isinstance(error, UnicodeDecodeError) else 0
                decoder.setstate(state)
                text = decoder.decode(raw[:good]) if good > 0 else ""
                fault = (
                    f"byte {offset + good:,} is not {reading.encoding} text. If this is a text file, name its encoding "
                    "(such as --encoding cp1252 or utf-16-le), or add --replace-invalid for a few stray bytes."
                )
            if not offset:
                _check_start(raw, text, reading)
                text = text.removeprefix("\ufeff")
            if "\0" in text and reading.replace_invalid:
                text = text.replace("\0", "\ufffd")
            elif "\0" in text:
                text = text[: text.index("\0")]
                fault = (
                    "this is binary data, not plain text (it holds a zero byte). Name a text file, or add "
                    "--encoding utf-16-le if it is UTF-16, or --replace-invalid for a few stray bytes."
                )
            yield newlines.decode(text, final=bool(fault) or not raw)
            if fault:
                raise BadText(fault)
            if not raw:
                return
            offset += len(raw)
            before, position = position, stored.tell() if stored.seekable() else offset
            on_read(position - before)


def short_text(path: PathLike, encoding: str) -> str | None:
    """All that `file_text` would give, sooner, if the file is too short and too plain for any message to name it."""
    try:
        with io.FileIO(path) as file:
            raw = file.readall()
        text = raw.decode(encoding).removeprefix("\ufeff")
        if "\0" in text or compression_of(raw) or raw.startswith(_PDF) or len(text.encode()) > MAX_TOKEN_BYTES:
            return None
    except (OSError, UnicodeError):
        return None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _join(sentence: Any) -> tuple[str, int]:
    """One sentence as text, and its number of tokens."""
    if type(sentence) is not list:
        if isinstance(sentence, os.PathLike):
            raise BadText(f"{os.fspath(sentence)} is a path. Give paths in a list, as in sorted(folder.glob('*.txt')).")
        if isinstance(sentence, str | bytes | bytearray) or not isinstance(sentence, Iterable):
            example = "line.split()" if isinstance(sentence, str) else '[["a", "b"], ["c"]]'
            raise BadText(f"a sentence must be a list of tokens, as in {example}, not {sentence!r:.60}.")
        if isinstance(sentence, Mapping):
            raise BadText('a sentence must be a list of tokens, not a dict. Give row["text"].split() for each row.')
        if isinstance(sentence, set | frozenset):  # their order changes from run to run
            sentence = sorted(sentence, key=str)
        sentence = sentence.tolist() if hasattr(sentence, "tolist") else list(sentence)
    try:
        return TOKEN_END.join(sentence), len(sentence)
    except TypeError:
        kinds = set(map(type, sentence))
    if kinds == {int}:
        return ((f"%d{TOKEN_END}" * len(sentence)) % tuple(sentence))[:-1], len(sentence)
    for token in sentence:
        if isinstance(token, bool) or not isinstance(token, str | Integral):
            raise BadText(f"a token must be a string or an integer, not {token!r:.60}. Convert or remove it.")
    return TOKEN_END.join(token if isinstance(token, str) else str(int(token)) for token in sentence), len(sentence)


def list_text(sentences: Any, on_read: Callable[[int], None]) -> Iterator[str]:
    """Token lists as text. `on_read` is told how many tokens each piece took."""
    lines: list[str] = []
    size = tokens = 0
    try:
        for sentence in sentences:
            line, length = _join(sentence)
            if SENTENCE_END in line or (length and line.count(TOKEN_END) >= length):
                raise BadText("a token holds the control character U+0000 or U+0001. Remove it.")
            lines.append(line)
            size += len(line) + 1
            tokens += length
            if size >= PIECE_SIZE:
                text = SENTENCE_END.join([*lines, ""])
                yield from (text[start : start + 2 * PIECE_SIZE] for start in range(0, len(text), 2 * PIECE_SIZE))
                on_read(tokens)
                lines, size, tokens = [], 0, 0
    except BadText:
        yield SENTENCE_END.join([*lines, ""])
        raise
    yield SENTENCE_END.join([*lines, ""])
    on_read(tokens)

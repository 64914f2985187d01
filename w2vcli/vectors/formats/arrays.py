"""NumPy's files, never with pickle: a .npy matrix, or a .npz that holds the arrays `vectors` and `words`."""

import io
import math
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
from numpy.lib import format as npy

from w2vcli.base.errors import W2VError
from w2vcli.base.progress import OnProgress
from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.vectors.formats.rows import Matrix, blocks, decode, write_rows
from w2vcli.vectors.formats.source import DAMAGED, Source

SAVE_AGAIN = "Save a float matrix with a row for each word, and the words as an array of str."


def _read_header(source: Source) -> tuple[tuple[int, ...], bool, np.dtype]:
    """The shape, whether the array is stored by columns, and its type."""
    head = io.BytesIO(source.head)
    try:
        header = (npy.read_array_header_1_0 if npy.read_magic(head) == (1, 0) else npy.read_array_header_2_0)(head)
    except Exception:  # NumPy parses the header as Python, and lets all of the parser's errors through
        raise source.error("the NumPy header can't be read", offset=0) from None
    if header[2].hasobject:
        raise source.error("this array holds pickled objects, which are unsupported, as they can run code", SAVE_AGAIN)
    source.skip(head.tell())
    source.expect(math.prod(header[0]) * header[2].itemsize, "array")
    return header


def read_matrix(source: Source, limit: int | None) -> tuple[int, Matrix]:
    """How many rows there are, and the first `limit` of them."""
    shape, by_columns, dtype = _read_header(source)
    if len(shape) != 2 or dtype.kind not in "fiu":
        raise source.error(f"this is an array of {dtype} with shape {shape}, and no matrix of numbers", SAVE_AGAIN)
    rows, dim = shape
    source.check_shape(rows, dim)
    matrix = source.allocate(rows if by_columns else min(rows, limit or rows), dim)
    source.fill_rows(matrix.T if by_columns else matrix, dtype)
    return rows, matrix[:limit]


def _read_words(source: Source) -> list[str]:
    shape, _, dtype = _read_header(source)
    if len(shape) != 1 or dtype.kind not in "USiu" or not 0 < dtype.itemsize <= 4 * MAX_TOKEN_BYTES:
        raise source.error(f"the words are an array of {dtype} with shape {shape}", SAVE_AGAIN)
    source.check_shape(shape[0], 1)
    words: list[str] = []
    for block in blocks(shape[0], dtype.itemsize):
        source.fill(part := np.empty(block.stop - block.start, dtype))
        if dtype.kind == "U" and part.view(dtype.byteorder + "u4").max() > 0x10FFFF:
            raise source.error("a word holds a character that doesn't exist")
        words += map(decode if dtype.kind == "S" else str, part.tolist())
    return words


def read_archive(path: Path, limit: int | None, on_progress: OnProgress) -> tuple[list[str], int, Matrix] | None:
    """All the words, then as `read_matrix`. None if the file is no zip archive of arrays."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            if len(names) < 2 or not all(name.endswith(".npy") for name in names):
                return None
            if len({item.header_offset for item in archive.infolist()}) < len(names):  # newer Pythons only warn of this
                raise zipfile.BadZipFile("two arrays start at one place")
            if not {"words.npy", "vectors.npy"} <= set(names):
                remedy = "Save it with `np.savez(path, words=..., vectors=...)`."
                raise W2VError(f"{path} doesn't hold arrays named words and vectors. {remedy}")

            def member(name: str) -> Source:
                stream = cast(io.BufferedIOBase, archive.open(name))
                return Source(f"{path} ({name})", stream, None, on_progress)

            return _read_words(member("words.npy")), *read_matrix(member("vectors.npy"), limit)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError) as error:
        raise W2VError(f"{path} can't be unpacked ({error}). {DAMAGED}") from error


def write_matrix(file: BinaryIO, matrix: Matrix) -> None:
    npy.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": matrix.shape})
    write_rows(file.write, matrix)


def write_archive(file: BinaryIO, words: Sequence[str], matrix: Matrix) -> None:
    """Every word is padded to the longest, so the words are converted a block at a time, and compressed."""
    dtype = np.dtype(f"<U{max(map(len, words))}")
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("words.npy", "w", force_zip64=True) as member:
            npy.write_array_header_1_0(member, {"descr": dtype.str, "fortran_order": False, "shape": (len(words),)})
            for block in blocks(len(words), dtype.itemsize):
                member.write(np.array(words[block], dtype).tobytes())
        with archive.open(zipfile.ZipInfo("vectors.npy"), "w", force_zip64=True) as member:
            write_matrix(cast(BinaryIO, member), matrix)

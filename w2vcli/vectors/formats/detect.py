"""Telling a file's format from its first bytes."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE

from w2vcli.base.settings import MAX_DIM
from w2vcli.vectors.formats import binary
from w2vcli.vectors.formats.source import HEAD_BYTES, Source

MODEL_MAGIC = b"\x89w2v\r\n\x1a\n"
FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
NUMPY_MAGIC = b"\x93NUMPY"
_MAGICS = {MODEL_MAGIC: "model", FASTTEXT_MAGIC: "fasttext", NUMPY_MAGIC: "numpy"}

# fastText's first releases wrote no magic number: six settings come first, then a loss and a model.
_EARLY_FASTTEXT = re.compile(rb"(?s)(?:..\0\0){3}.{4}(?:..\0\0){2}(?:[\1-\3]\0\0\0){2}")
_NUMBER_AT_END = re.compile(rb"[ \t][-+.,0-9eE]+\s*\Z")
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f]")
NO_VECTORS = "w2v reads word2vec, GloVe, fastText, NumPy, CSV and projector files, and its own models."


def _is_binary(body: bytes, words: int, dim: int, whole_file: bool) -> bool:
    """Whether what follows a word2vec header is binary. No one byte tells: floats and words can hold any."""
    lines = [line for line in body.split(b"\n") if line.strip()]
    if not whole_file and len(lines) > 1:
        lines.pop()
    numeric = sum(bool(_NUMBER_AT_END.search(line[-100:])) for line in lines)
    if 2 * numeric > len(lines) or not 1 <= dim <= MAX_DIM:
        return False
    if _NOT_TEXT.search(body) or body.decode(errors="replace").count("\ufffd") > len(body) // 16:
        return True
    labels = binary.split_records(body, dim)
    rest = body[sum(len(label) + 4 * dim for label in labels) :]
    return len(labels) == words and not rest.strip() if whole_file else bool(labels) and not numeric


def detect(source: Source) -> str:
    """One of FORMATS, or "model". Any text with no header counts as "glove", until the text reader has had a look."""
    head = source.head
    for magic, format in _MAGICS.items():
        if head.startswith(magic):
            return format
    if _EARLY_FASTTEXT.match(head):
        return "fasttext"
    if re.match(rb"\x80[\x02-\x05]", head):
        remedy = "Export it in gensim, with `model.wv.save_word2vec_format(path, binary=True)`."
        raise source.error(
            "this is a pickle, such as gensim saves. Pickles are unsupported, as they can run code", remedy
        )
    if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or re.match(rb"(?s)(?:[^\0]\0){4}|(?:\0[^\0]){4}", head):
        raise source.error("this looks like UTF-16 text", "Save it as UTF-8.")
    if header := binary.HEADER.match(head):
        found = _is_binary(head[header.end() :], int(header[1]), int(header[2]), len(head) < HEAD_BYTES)
        return "binary" if found else "text"
    if not head.removeprefix(BOM_UTF8).strip():
        raise source.error("the file is empty", "Name a vector file, or make one with `w2v train`.")
    return "glove"

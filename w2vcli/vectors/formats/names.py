"""Which words each format can hold, so that what is written always reads back the same."""

import re
from collections.abc import Sequence

from w2vcli.base.errors import W2VError
from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.vectors.formats.rows import encode, show

NUMBER = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"

# A rule is the characters that may cause trouble, a pattern that finds it among words on lines, and its description.
_EDGES = (" \t", r"(?m)^[ \t]|[ \t]$|^[^ \t\n]*+[ \t].*[\r\v\f]$", "white space at one end")
_TEXT_EDGES = (" \t", r"(?m)^(?! $)(?:[ \t]|.*[ \t]$|[^ \t\n]*+[ \t].*[\r\v\f]$)", _EDGES[2])  # a lone space is fine
_LINE = ("\r\ufeff", "\r|\\A\ufeff", "a line end or a byte-order mark")
_NUL = ("\0", "\0", "a NUL character")
_RULES = {
    "binary": [(" ", " ", "a space")],
    "text": [_TEXT_EDGES, ("\t", rf"(?m)\t{NUMBER}$", "a tab and a number at its end")],
    "glove": [_EDGES, _LINE, (" \t", rf"(?m)[ \t]{NUMBER}$", "a number after a space")],
    "csv": [_EDGES, _LINE, _NUL],
    "tsv": [_EDGES, _LINE, _NUL],
    "projector": [_EDGES, _LINE, ("\t", "\t", "a tab")],
    "fasttext": [_NUL],
    "numpy": [_EDGES, _LINE, _NUL],
}


def check_words(words: Sequence[str], format: str) -> None:
    """Refuse the first word that the format would lose or change."""
    if not len(words):
        return
    lines = "\n".join(words)
    if lines.count("\n") >= len(words):
        word = next(word for word in words if "\n" in word)
        raise W2VError(f"The word {show(word)} has a line end, which no vector file can hold. Rename it.")
    if format in ("glove", "numpy", "projector") and not all(words):
        raise W2VError(f"The {format} format can't hold the empty word. Write another format.")
    try:
        encode(lines)
    except UnicodeEncodeError as error:
        word = words[lines.count("\n", 0, error.start)]
        raise W2VError(f"The word {show(word)} has half of a surrogate pair, which is no text. Rename it.") from None
    if max(map(len, words)) > MAX_TOKEN_BYTES // 4:
        for word in words:
            if len(encode(word)) > MAX_TOKEN_BYTES:
                raise W2VError(f"The word {show(word)} is over the limit of {MAX_TOKEN_BYTES:,} bytes. Rename it.")
    for suspects, pattern, what in _RULES.get(format, ()):
        if any(character in lines for character in suspects) and (found := re.search(pattern, lines)):
            word = words[lines.count("\n", 0, found.start())]
            other = "text, with --format text or a name such as vectors.txt" if format == "binary" else "another format"
            raise W2VError(f"The {format} format can't hold {show(word)}, which has {what}. Write {other}.")

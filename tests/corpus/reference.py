"""The reader's definition in plain Python, and ways to compare with it."""

import random
import re
import unicodedata
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from w2vcli.base.reading import Reading
from w2vcli.corpus import LINE_END, read_corpus


def words_of(line):
    words = [""]
    for character in unicodedata.normalize("NFC", line):
        kind = unicodedata.category(character)[0]
        if kind in "LN" or (kind == "M" and words[-1]):
            words[-1] += character
        else:
            words.append("")
    return list(filter(None, words))


def tokenise(text, lowercase=False, words_only=False, delimiter=None):
    lines = []
    for line in re.split("\r\n|\r|\n", text.removeprefix("\ufeff")):
        tokens = words_of(line) if words_only else [token.strip() for token in line.split(delimiter)]
        tokens = [token.lower() if lowercase else token for token in tokens if token]
        lines.append([unicodedata.normalize("NFC", token) for token in tokens])
    return list(filter(None, lines))


def read(source, threads=1, vocabulary=None, known=None, **options):
    reading = Reading(**{"min_count": 1, **options})
    return read_corpus(source, reading, threads=threads, vocabulary=vocabulary, known=known)


def lines_of(corpus):
    lines = [[]]
    for word in corpus.tokens.tolist():
        if word == LINE_END:
            lines.append([])
        else:
            lines[-1].append(corpus.vocabulary.words[word])
    assert lines.pop() == []
    return lines


def counts_of(vocabulary):
    return list(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True))


def zipf_text(lines, seed=0):
    """Short lines of words of many lengths and frequencies."""
    rng = random.Random(seed)
    ranks = ([int(rng.paretovariate(0.3)) for _ in range(rng.randint(1, 8))] for _ in range(lines))
    return "".join(" ".join("é" * (rank % 11) + str(rank) for rank in line) + "\n" for line in ranks)


@contextmanager
def small_buffers(size):
    """Make every buffer end often, and send even the smallest block to a worker."""
    sizes = {"sources.PIECE_SIZE": size, "store.STEP": size, "lexicon.BATCH": size, "scanning.SMALL_BLOCK": 0}
    with ExitStack() as stack:
        for name, value in sizes.items():
            stack.enter_context(patch(f"w2vcli.corpus.{name}", value))
        yield

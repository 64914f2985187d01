"""The corpus of an experiment: as word ids, or as a plain file that every trainer reads alike."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from w2vcli.base.machine import choose_threads
from w2vcli.base.progress import OnProgress, log
from w2vcli.base.reading import Reading
from w2vcli.bench.demo import demo_corpus
from w2vcli.corpus import LINE_END, Corpus, Source, read_corpus
from w2vcli.runs.inputs import Choice, NoCorpusError, choose_corpus
from w2vcli.vectors.vocabulary import Vocabulary

LINE_WORDS = 1000  # other trainers cut longer lines, each in its own way, and gensim's `corpus_file` skips text


def choose(source: Source | None, given: Mapping[str, Any]) -> Choice:
    """The corpus named, else the one that `train` would pick, else the demo's. `given` holds fields of `Reading`."""
    try:
        choice = choose_corpus(source, None, {name: value for name, value in given.items() if name != "max_tokens"})
    except NoCorpusError:
        log.info("No corpus is named or found here. Using the demo's: Python's standard library.")
        return Choice(demo_corpus(), Reading(**given))
    if "max_tokens" in given:  # a part of a recorded corpus is counted afresh
        return Choice(choice.source, replace(choice.reading, max_tokens=given["max_tokens"]))
    return choice


def read(choice: Choice, on_progress: OnProgress) -> Corpus:
    threads = choose_threads(None)
    corpus = read_corpus(
        choice.source, choice.reading, threads=threads, vocabulary=choice.vocabulary, on_progress=on_progress
    )
    choice.check(corpus.digest)
    return corpus


def read_every_token(choice: Choice, on_progress: OnProgress) -> Corpus:
    """Rare words stay, because dropping them is part of the work that is timed."""
    reading = replace(choice.reading, min_count=1, max_vocab=None)
    return read(replace(choice, reading=reading, vocabulary=None), on_progress)


def write_plain(corpus: Corpus, path: Path, tokens: int | None = None, line_words: int = LINE_WORDS) -> None:
    """Write the corpus, or its first `tokens`, in short lines. Spaces inside a token become underscores."""
    spellings = np.array([*("_".join(word.split()) + " " for word in corpus.vocabulary.words), "\n"], object)
    left, column = tokens or corpus.tokens_kept, 0
    with path.open("w", encoding="utf-8") as file:
        for start in range(0, len(corpus.tokens), 1 << 20):
            ids = corpus.tokens[start : start + (1 << 20)]
            ids = ids[: np.searchsorted(np.cumsum(ids != LINE_END), left) + 1]
            places, is_word = np.arange(len(ids)), ids != LINE_END
            columns = places - np.maximum.accumulate(np.where(is_word, -1 - column, places))  # the first word's is 1
            breaks = np.flatnonzero((columns > 1) & ((columns - 1) % line_words == 0))
            file.write("".join(spellings[np.insert(ids, breaks, LINE_END)].tolist()))
            left, column = left - int(is_word.sum()), int(columns[-1])
            if not left:
                break
        file.write("\n")


def short_lines(corpus: Corpus) -> Corpus:
    """The same tokens, in lines of 3 to 8."""
    tokens = corpus.tokens[corpus.tokens != LINE_END]
    ends = np.cumsum(np.random.default_rng(0).integers(3, 9, len(tokens) // 3))
    return replace(corpus, tokens=np.insert(tokens, ends[ends < len(tokens)], LINE_END))


def zipf(corpus: Corpus, words: int, exponent: float) -> Corpus:
    """Each of `words` once, among as many tokens as the corpus has, drawn by 1 ÷ rank ** `exponent`."""
    random, weights = np.random.default_rng(0), 1 / np.arange(1, words + 1) ** exponent
    counts = 1 + random.multinomial(corpus.tokens_kept, weights / weights.sum())
    tokens = random.permutation(np.repeat(np.arange(words, dtype=np.int32), counts))
    vocabulary = Vocabulary([f"w{rank}" for rank in range(words)], counts)
    return replace(corpus, vocabulary=vocabulary, tokens=tokens, tokens_kept=len(tokens))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="w2v-bench-") as folder:
        yield Path(folder)

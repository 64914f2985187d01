"""From a source to a vocabulary: scan it, merge the spellings of each word, choose the words, and renumber the ids."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.phrases import Phrases
from w2vcli.base.progress import OnProgress, Progress, ignore_progress, log
from w2vcli.base.reading import Reading
from w2vcli.base.streams import display_name
from w2vcli.base.tokens import composed
from w2vcli.corpus.collocations import IdText, Search
from w2vcli.corpus.lexicon import Lexicon
from w2vcli.corpus.scanning import Scanner
from w2vcli.corpus.sources import Source, file_names, is_paths
from w2vcli.corpus.splitting import DROPPED, LINE_END, renumber, tally
from w2vcli.corpus.store import IdStore
from w2vcli.corpus.texts import column_texts, memory_texts, plain_texts, stored_sizes
from w2vcli.corpus.tokenizer import Tokenizer
from w2vcli.corpus.waiting import WaitingList
from w2vcli.corpus.wrapping import Unwrapper
from w2vcli.vectors.vocabulary import Vocabulary, most_frequent


@dataclass(frozen=True, eq=False)
class Counts:
    """What one pass over a corpus finds."""

    vocabulary: Vocabulary
    tokens_read: int
    tokens_kept: int  # those that are words of the vocabulary
    distinct: int  # words, before any were dropped
    lines: int  # those that held a token
    digest: str  # of the tokens and lines read, so the tokenising options and `max_tokens` change it too
    files: list[str]
    joined: int  # line breaks that wrapping had made
    phrases: Phrases | None  # those that were given, or found


@dataclass(frozen=True, eq=False)
class Corpus(Counts):
    """The counts, and the text as word ids: dropped words are gone, and LINE_END follows each line that is left."""

    tokens: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Scan:
    """Every distinct word of a corpus, before any is dropped."""

    lexicon: Lexicon
    word_ids: NDArray[np.int32]  # the id in the lexicon for each id that was given to `keep`
    tokens: int
    digest: str
    files: list[str]
    joined: int
    phrases: Phrases | None = None

    def respelt(self, respell: Callable[[list[str]], list[str]]) -> "Scan":
        """Words that come to be spelt alike are merged."""
        lexicon = Lexicon()
        ids = np.concatenate([lexicon.add_words(respell(batch)) for batch in self.lexicon.batches()])
        np.add.at(lexicon.counts, ids, self.lexicon.counts)
        return replace(self, lexicon=lexicon, word_ids=ids[self.word_ids])


def count_corpus(
    source: Source, reading: Reading, *, threads: int, on_progress: OnProgress = ignore_progress
) -> Counts:
    """Count the words of a corpus, and keep nothing else."""
    return choose_words(scan_corpus(source, reading, threads, lambda _: None, on_progress), reading, None, None)[0]


def read_corpus(
    source: Source,
    reading: Reading,
    *,
    threads: int,
    vocabulary: Vocabulary | None = None,
    known: Vocabulary | None = None,
    keep_pending: bool = False,
    spill_near: Path | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Corpus:
    """Read a path, a list of paths or an iterable of token lists, once.

    `vocabulary` fixes the words and their counts, whatever `min_count` and `max_vocab` say. The words of `known` all
    stay, and its counts are added, the pending ones too, which `keep_pending` passes on. Many ids go to a mapped file
    beside `spill_near`.
    """
    if vocabulary is not None and known is not None:
        raise SettingsError("A vocabulary file fixes the words, and an earlier model brings its own. Give only one.")
    if vocabulary is not None and is_paths(source) and not reading.delimiter and reading.column is None:
        for word in (word for word in vocabulary.words if " " in word or "\t" in word):
            raise W2VError(
                f"The vocabulary has the word {word!r:.80}, but the corpus is split at spaces. "
                "Add --delimiter, or mend that line: it takes one word and one count."
            )
    with IdStore(spill_near) as store:
        scan = scan_corpus(source, reading, threads, store.append, on_progress)
        if reading.phrases or reading.use_phrases:
            scan = _with_phrases(scan, store, reading, on_progress)
        if (old := vocabulary or known) and reading.normalize is not False:
            scan = _spelt_as(old, scan)
        counts, ids = choose_words(scan, reading, vocabulary, known, keep_pending)
        new_ids, previous = ids[scan.word_ids], LINE_END

        def renumbered(chunk: NDArray[np.int32]) -> NDArray[np.int32]:
            nonlocal previous
            if kept := renumber(chunk, new_ids, previous):
                previous = int(chunk[kept - 1])
            return chunk[:kept]

        store.rewrite(renumbered)
        return Corpus(**vars(counts), tokens=store.array())


def recounted(corpus: Corpus, tokens: NDArray[np.int32], reading: Reading) -> Corpus:
    """The corpus that some of its `tokens` would have made, with their own vocabulary. They are used up."""
    old, counts = corpus.vocabulary, np.zeros(len(corpus.vocabulary) + 1, np.int64)
    tokens += 1  # so that LINE_END is 0, as in a scan
    tally(tokens, counts)
    if not len(order := most_frequent(counts[1:], max(reading.min_count, 1), reading.max_vocab)):
        raise W2VError(f"No word is seen {reading.min_count:,} times in what is left to train on. Lower --min-count.")
    ids = np.full(len(counts), DROPPED, np.int32)
    ids[0], ids[order + 1] = LINE_END, np.arange(len(order))
    vocabulary = Vocabulary([old.words[place] for place in order.tolist()], counts[order + 1])
    kept = tokens[: renumber(tokens, ids, LINE_END)]
    return replace(corpus, vocabulary=vocabulary, tokens=kept, tokens_kept=int(vocabulary.counts.sum()))


def _name(files: list[str]) -> str:
    return display_name(files[0]) if len(files) == 1 else "the corpus"


def scan_corpus(
    source: Source,
    reading: Reading,
    threads: int,
    keep: Callable[[NDArray[np.int32]], None],
    on_progress: OnProgress,
    blank_lines: bool = False,
    files: Iterable[PathLike] | None = None,
) -> Scan:
    """Tokenise and count. `keep` and `blank_lines` are the `Scanner`'s. `files` are the source's, if they are known."""
    files = file_names(source) if files is None else [os.fspath(file) for file in files]
    sizes = stored_sizes(files)
    total = sum(filter(None, sizes)) if files and not reading.max_tokens and None not in sizes else None
    unit = "bytes" if files else "tokens" if reading.column is None else "rows"
    done = 0

    def on_read(amount: int) -> None:
        nonlocal done
        done += amount
        on_progress(Progress("reading", done, total, unit))

    unwrapper = Unwrapper(always=bool(reading.join_lines))
    if not files:
        lists, texts = memory_texts(source, reading, on_read, threads)
    elif reading.column is not None:
        lists, texts = column_texts(files, sizes, reading, on_read, threads)
    else:
        joins = reading.join_lines is not False and not reading.delimiter
        lists, texts = False, plain_texts(files, sizes, reading, unwrapper if joins else None, on_read)
    tokenizer = Tokenizer(reading, lists)
    scanner = Scanner(tokenizer, keep, blank_lines)
    scanner.scan(texts, threads)
    if not scanner.tokens:
        cause = "it is empty" + ", or has no letters or digits" * (reading.words_only or reading.drop_punctuation)
        advice = "Name a file of text." if files else "Give some token lists; a generator can be read only once."
        raise W2VError(f"There are no words in {_name(files)}: {cause}. {advice}")

    if tokenizer.delimiter and scanner.tokens <= scanner.lexicon.counts[0]:
        log.info("The lines of %s hold one field each. Is --delimiter %r right?", _name(files), tokenizer.delimiter)

    word_ids = np.arange(scanner.lexicon.size, dtype=np.int32)
    scan = Scan(scanner.lexicon, word_ids, scanner.tokens, scanner.digest(), files, unwrapper.joined)
    return scan.respelt(tokenizer.respell) if tokenizer.may_respell(scan.lexicon.spellings) else scan


def _with_phrases(scan: Scan, store: IdStore, reading: Reading, on_progress: OnProgress) -> Scan:
    """As if the corpus had been written with its phrases joined."""
    store.rewrite(scan.word_ids.take)
    text = IdText(scan.lexicon, store, on_progress)
    found = text.join_phrases(reading, Search.of(reading))
    lexicon, word_ids = text.in_order()
    phrases = found if reading.use_phrases is None else reading.use_phrases
    return replace(scan, lexicon=lexicon, word_ids=word_ids, tokens=int(lexicon.counts[1:].sum()), phrases=phrases)


def _spelt_as(old: Vocabulary, scan: Scan) -> Scan:
    """Give the composed words of a scan the spellings that they have in a vocabulary, which may be decomposed."""
    words = [word for word in reversed(old.words) if not word.isascii()]
    forms = {form: word for form, word in zip(composed(words), words, strict=True) if form != word}
    for word in forms.keys() & words:
        del forms[word]
    return scan.respelt(lambda batch: [forms.get(word, word) for word in batch]) if forms else scan


def _ids_in(vocabulary: Vocabulary, lexicon: Lexicon) -> NDArray[np.int32]:
    ids = {word: place for place, word in enumerate(vocabulary.words)}
    return np.fromiter(map(ids.get, chain.from_iterable(lexicon.batches()), repeat(DROPPED)), np.int32, lexicon.size)


def _merge(
    lexicon: Lexicon, reading: Reading, old: Vocabulary, fixed: bool, keep_pending: bool
) -> tuple[Vocabulary, NDArray[np.int32]]:
    """The vocabulary, and the id in it of each word of the lexicon."""
    ids = _ids_in(old, lexicon) if len(old) else np.full(lexicon.size, DROPPED, np.int32)
    ids[0] = LINE_END
    words, counts = old.words, old.counts.astype(np.int64)
    pending = None
    if not fixed:
        counts[ids[ids >= 0]] += lexicon.counts[ids >= 0]
        room = reading.max_vocab and max(reading.max_vocab - len(old), 0)
        seen = np.where(ids == DROPPED, lexicon.counts, -1)
        waiting = WaitingList(lexicon, seen, old.pending) if keep_pending or old.pending else None
        seen = waiting.counts if waiting else seen
        new = most_frequent(seen, reading.min_count, room)
        ids[new] = len(old) + np.arange(len(new))
        words, counts = words + lexicon.words(new), np.append(counts, seen[new])
        pending = waiting.without(new) if waiting and keep_pending else None
    if not len(old):
        return Vocabulary(words, counts, pending), ids
    ids[ids >= 0] = np.argsort(most_frequent(counts))[ids[ids >= 0]]
    return replace(Vocabulary.ranked(words, counts), pending=pending), ids


def choose_words(
    scan: Scan, reading: Reading, fixed: Vocabulary | None, known: Vocabulary | None, keep_pending: bool = False
) -> tuple[Counts, NDArray[np.int32]]:
    """The result of `_merge` with its figures, unless no token is left."""
    lexicon, name = scan.lexicon, _name(scan.files)
    old = fixed or known or Vocabulary([], np.zeros(0, np.int64))
    vocabulary, ids = _merge(lexicon, reading, old, fixed is not None, keep_pending)
    kept = int(lexicon.counts[ids >= 0].sum())
    if not kept and fixed is not None:
        raise W2VError(f"No token of {name} is in the vocabulary. Check that both were made with the same options.")
    if not kept and reading.max_vocab and reading.max_vocab <= len(old):
        raise W2VError(f"No token of {name} is a known word, and --max-vocab leaves no room for new ones. Raise it.")
    if not kept:
        raise W2VError(
            f"No word of {name} is seen {reading.min_count:,} times: the highest count among its {scan.tokens:,} "
            f"tokens is {lexicon.counts[1:].max():,}. Lower --min-count, or use more text."
        )
    if fixed is not None and (unseen := len(fixed) - np.count_nonzero(ids >= 0)):
        log.info(f"{unseen:,} of the vocabulary's {len(fixed):,} words are not in {name}, so they get no training.")
    lines = int(lexicon.counts[0])
    return Counts(
        vocabulary, scan.tokens, kept, lexicon.size - 1, lines, scan.digest, scan.files, scan.joined, scan.phrases
    ), ids

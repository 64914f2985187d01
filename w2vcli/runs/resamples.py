"""A corpus that is read once and cut into units, from which any number of resamples are drawn."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.progress import OnProgress, Progress
from w2vcli.base.reading import Reading
from w2vcli.corpus import LINE_END, Corpus, Source, file_names, read_corpus
from w2vcli.corpus.collocations import IdText, Search
from w2vcli.corpus.reader import Scan
from w2vcli.corpus.scanning import Scanner
from w2vcli.corpus.sources import PIECE_SIZE
from w2vcli.corpus.splitting import DROPPED, renumber
from w2vcli.corpus.store import STEP, IdStore
from w2vcli.corpus.texts import CHECKED_FILES, plain_texts, stored_sizes
from w2vcli.corpus.tokenizer import Tokenizer
from w2vcli.corpus.wrapping import Unwrapper
from w2vcli.runs.findings import UNITS
from w2vcli.vectors.vocabulary import Vocabulary, most_frequent

FEWEST_UNITS = 10  # of equal size, or the like of them, for a kind of unit to be the default
PASSAGE, FEWEST_PASSAGES, SHORTEST_PASSAGE = 1000, 100, 10  # tokens; and to make so many, passages get so short

Places = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Units:
    """Unit i is `corpus.tokens[starts[i] : starts[i] + lengths[i]]`, of which the last is taken for a line end."""

    corpus: Corpus
    kind: str  # one of UNITS. With "none", the one unit is the whole corpus
    starts: Places
    lengths: Places

    def __len__(self) -> int:
        return len(self.starts)

    def whole(self) -> Corpus:
        return self._select(np.array([0]), np.array([len(self.corpus.tokens)]), 1)

    def resample(self, random: np.random.Generator, min_count: int) -> Corpus:
        """A random half of the units, in which a word needs half the count.

        Results vary as much between halves as between bootstrap samples, which take twice as long, and whose repeated
        documents are learnt by heart.
        """
        drawn = np.sort(random.permutation(len(self))[: max(len(self) // 2, 1)])
        return self._select(self.starts[drawn], self.lengths[drawn], max(-(-min_count // 2), 1))

    def _select(self, starts: Places, lengths: Places, min_count: int) -> Corpus:
        ends, old = lengths.cumsum(), self.corpus.vocabulary
        shifts, counts = starts + lengths - ends, np.zeros(len(old), np.int64)
        with IdStore(None) as store:
            for first in range(0, ends[-1], STEP):
                places = np.arange(first, min(first + STEP, ends[-1]))
                units = ends.searchsorted(places, "right")
                ids = self.corpus.tokens[places + shifts[units]]
                ids[places + 1 == ends[units]] = LINE_END
                np.add.at(counts, ids[ids != LINE_END], 1)
                store.append(ids + 1)
            kept = most_frequent(counts, min_count)
            new_ids, previous = _new_ids(kept + 1, len(old) + 1), LINE_END

            def renumbered(ids: NDArray[np.int32]) -> NDArray[np.int32]:
                nonlocal previous
                ids = ids[: renumber(ids, new_ids, previous)]
                previous = int(ids[-1]) if len(ids) else previous
                return ids

            store.rewrite(renumbered)
            vocabulary = Vocabulary([old.words[word] for word in kept.tolist()], counts[kept])
            return replace(
                self.corpus, vocabulary=vocabulary, tokens=store.array(), tokens_kept=int(counts[kept].sum())
            )


def _new_ids(kept: NDArray[np.intp], size: int) -> NDArray[np.int32]:
    """For ids of which 0 ends a line: the place of each among those kept."""
    new_ids = np.full(size, DROPPED, np.int32)
    new_ids[0], new_ids[kept] = LINE_END, np.arange(len(kept))
    return new_ids


def _skip(_: int) -> None:
    """Progress is told in files, not bytes."""


def _read_files(files: list[str], reading: Reading, threads: int, on_progress: OnProgress) -> tuple[Corpus, Places]:
    """As `read_corpus`, with the number of lines up to the end of each file. So a line that loses its words stays."""
    sizes, tokenizer, unwrapper = stored_sizes(files), Tokenizer(reading), Unwrapper(bool(reading.join_lines))
    joiner = unwrapper if reading.join_lines is not False and not reading.delimiter else None
    lines, unchecked = [], replace(reading, plain=True)
    with IdStore(None) as store:
        scanner = Scanner(tokenizer, store.append, blank_lines=False)
        for number, (path, size) in enumerate(zip(files, sizes, strict=True)):
            long = size is None or size > PIECE_SIZE
            texts = plain_texts([path], [size], reading if long or number < CHECKED_FILES else unchecked, joiner, _skip)
            scanner.scan(texts, threads if long else 1)
            lines.append(scanner.lexicon.counts[0])
            on_progress(Progress("reading", number + 1, len(files), "files"))
            if scanner.tokens == reading.max_tokens:
                break
        if not scanner.tokens:
            raise W2VError(f"There are no words in any of the {len(files):,} files. Name files of text.")
        scan = Scan(scanner.lexicon, np.arange(scanner.lexicon.size, dtype=np.int32), 0, "", files, 0)
        scan = scan.respelt(tokenizer.respell)
        store.rewrite(scan.word_ids.take)
        lexicon, text = scan.lexicon, IdText(scan.lexicon, store, on_progress)
        phrases = text.join_phrases(reading, Search.of(reading)) if reading.phrases or reading.use_phrases else None
        kept = 1 + most_frequent(lexicon.counts[1:], max(reading.min_count, 1), reading.max_vocab)
        store.rewrite(_new_ids(kept, lexicon.size).take)
        store.rewrite(lambda ids: ids[ids != DROPPED])
        vocabulary = Vocabulary(lexicon.words(kept), lexicon.counts[kept])
        figures = scanner.tokens, int(vocabulary.counts.sum()), lexicon.size - 1, int(lines[-1])
        return Corpus(vocabulary, *figures, "", files, unwrapper.joined, phrases, store.array()), np.unique(lines)


def _line_ends(tokens: NDArray[np.int32]) -> Places:
    """The place after each line."""
    parts = range(0, len(tokens), STEP)
    return np.concatenate([first + 1 + np.flatnonzero(tokens[first : first + STEP] == LINE_END) for first in parts])


def read_units(source: Source, reading: Reading, kind: str | None, threads: int, on_progress: OnProgress) -> Units:
    """With no `kind`, the units are the largest of which there are enough, so that no few make up most of the text."""
    if kind not in (None, *UNITS):
        raise SettingsError(f"--resample must be one of {', '.join(UNITS)}, not {kind!r}.")
    files, ends = file_names(source), {}
    if kind in (None, "files") and len(files) > 1 and reading.column is None:
        corpus, lines = _read_files(files, reading, threads, on_progress)
        ends["files"] = _line_ends(corpus.tokens)[lines[lines > 0] - 1]
    elif kind == "files":
        raise SettingsError("--resample files takes a folder of text files. For a table's rows, use --resample lines.")
    else:
        corpus = read_corpus(source, reading, threads=threads, on_progress=on_progress)
    size = len(corpus.tokens)
    passage = min(max(size // FEWEST_PASSAGES, SHORTEST_PASSAGE), PASSAGE)
    ends |= {"lines": _line_ends(corpus.tokens), "passages": np.r_[passage : size - 1 : passage, size]}
    lengths = {name: np.diff(places, prepend=0) for name, places in (ends | {"none": np.array([size])}).items()}
    enough = (name for name in ends if size**2 >= FEWEST_UNITS * np.square(lengths[name], dtype=float).sum())
    kind = kind or next(enough, "passages")
    if kind != "none" and len(lengths[kind]) < 2:
        remedy = "Use more text" if kind == "passages" else "Leave out --resample"
        raise W2VError(f"Resampling {kind} needs several, and the corpus has one. {remedy}.")
    starts = lengths[kind].cumsum() - lengths[kind]
    lengths["passages"][:-1] += 1  # the next one's first token, to be overwritten
    return Units(corpus, kind, starts, lengths[kind])

"""Rewriting a corpus with its phrases joined."""

from pathlib import Path
from typing import IO

import numpy as np

from w2vcli.base.errors import SettingsError
from w2vcli.base.files import PathLike, check_output
from w2vcli.base.phrases import Phrases
from w2vcli.base.progress import OnProgress, ignore_progress
from w2vcli.base.reading import Reading
from w2vcli.base.streams import open_output
from w2vcli.corpus import Source, file_names
from w2vcli.corpus.bigrams import spell
from w2vcli.corpus.collocations import IdText, Search
from w2vcli.corpus.reader import scan_corpus
from w2vcli.corpus.store import IdStore


class FoundPhrases(Phrases):
    """Phrases, with the numbers of tokens in the corpus before and after they were joined."""

    def __init__(self, phrases: Phrases, tokens_read: int, tokens_written: int) -> None:
        vars(self).update(vars(phrases))
        self.tokens_read, self.tokens_written = tokens_read, tokens_written


def _quoted(word: str, delimiter: str) -> str:
    return '"' + word.replace('"', '""') + '"' if delimiter in word or word.startswith('"') else word


def _write(text: IdText, file: IO[bytes], delimiter: str | None) -> None:
    """Write the text so that the same --delimiter, or none, reads it back."""
    lexicon = text.lexicon
    if delimiter:
        fields = [lexicon.add_words([_quoted(word, delimiter) for word in batch]) for batch in lexicon.batches()]
        text.store.rewrite(np.concatenate(fields).take)
    sizes, last = np.diff(lexicon.offsets), np.zeros(0, np.int32)
    for ids in text.chunks("writing"):
        ids, last = np.append(last, ids), ids[-1:].copy()
        spelt = np.empty(sizes.take(ids).sum(), np.uint8)
        size = spell(ids, lexicon.spellings, lexicon.offsets, spelt)
        file.write(spelt[:size].tobytes().replace(b"\0", (delimiter or " ").encode()))
    file.write(b"\n")


def join_phrases(
    source: Source,
    output: PathLike | None,
    reading: Reading,
    search: Search,
    *,
    threads: int,
    save: PathLike | None = None,
    on_progress: OnProgress = ignore_progress,
) -> FoundPhrases:
    """Join the phrases of `reading.use_phrases`, or find some. `output` gets the text, and `save` the phrases.

    Rare words are written too: `min_count` and `max_vocab` only say which words and pairs may be joined.
    """
    if not search.joiner.isprintable() or (reading.delimiter or " ") in search.joiner:
        raise SettingsError(f"--joiner {search.joiner!r} would part a phrase again when it is read. Choose another.")
    paths, files = [Path(path) for path in (output, save) if path is not None], file_names(source)
    if len({path.resolve() for path in paths}) < len(paths):
        raise SettingsError(f"{save} is named for both the text and the phrases. Give each its own file.")
    for path in paths:
        check_output(path, files)
    with IdStore(next(iter(paths), None)) as store:
        scan = scan_corpus(source, reading, threads, store.append, on_progress, blank_lines=True, files=files)
        store.rewrite(scan.word_ids.take)
        text = IdText(scan.lexicon, store, on_progress)
        phrases = FoundPhrases(text.join_phrases(reading, search), scan.tokens, int(scan.lexicon.counts[1:].sum()))
        if save is not None:
            phrases.save(save)
        if output is not None:
            with open_output(Path(output)) as file:
                _write(text, file, reading.delimiter)
    return phrases

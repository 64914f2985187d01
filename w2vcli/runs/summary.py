"""What a run gives back."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from w2vcli.base.settings import Settings
from w2vcli.base.tokens import BEFORE_WORDS, Tokenising
from w2vcli.corpus import Corpus
from w2vcli.runs.outputs import Outputs
from w2vcli.training.trainer import Trainer
from w2vcli.vectors.vectors import Vectors

FREQUENT_WORDS = 1000


@dataclass(frozen=True)
class Summary:
    """What was read, dropped and trained."""

    files: int
    tokens_read: int  # a phrase counts as one
    lines: int
    joined_lines: int  # line breaks that hard wrapping had made, and that are not among `lines`
    phrases: int | None  # how many were given or found, if any were looked for
    distinct: int  # words read, before rare ones were dropped
    words: int
    tokens: int  # those of the vocabulary, in each epoch, before subsampling
    pairs: int  # of a centre word and a context word, in all epochs
    loss: list[float]  # the mean for each epoch: per pair, or for CBOW, per window
    seconds: float  # of this call
    training_seconds: float  # in the kernels, before a resume too
    threads: int
    settings: Settings  # with every default filled in
    output: str | None
    format: str | None
    model: str | None  # the file that it was saved to
    suggested_options: list[str]  # which would merge words that differ only by case or punctuation


class TrainedVectors(Vectors):
    """Vectors, with the `summary` of the run that made them."""

    def __init__(self, vectors: Vectors, summary: Summary) -> None:
        vars(self).update(vars(vectors))
        self.summary = summary


def _merging_options(words: Sequence[str], reading: Tokenising) -> list[str]:
    """The options under which many of the frequent words would be other words of the vocabulary."""
    frequent, known = words[:FREQUENT_WORDS], set(words[: 20 * FREQUENT_WORDS])
    changes: dict[str, Callable[[str], str]] = {"--lowercase": str.lower}
    if not (reading.delimiter or reading.words_only or reading.drop_punctuation):
        marks = "".join({mark for word in frequent for mark in word if unicodedata.category(mark)[0] == "P"})
        changes["--drop-punctuation"] = lambda word: word if word[:1] in BEFORE_WORDS else word.strip(marks)
    alike = {
        option: sum(change(word) != word and change(word) in known for word in frequent)
        for option, change in changes.items()
    }
    return [option for option, count in alike.items() if count >= max(3, len(frequent) / 50)]


def summarise(corpus: Corpus, trainer: Trainer, outputs: Outputs, seconds: float) -> Summary:
    return Summary(
        files=len(corpus.files),
        tokens_read=corpus.tokens_read,
        lines=corpus.lines,
        joined_lines=corpus.joined,
        phrases=None if corpus.phrases is None else len(corpus.phrases),
        distinct=corpus.distinct,
        words=len(corpus.vocabulary),
        tokens=corpus.tokens_kept,
        pairs=trainer.state.pairs,
        loss=trainer.state.losses,
        seconds=seconds,
        training_seconds=trainer.state.seconds,
        threads=trainer.threads,
        settings=trainer.settings,
        output=str(outputs.vectors) if outputs.vectors else None,
        format=outputs.format,
        model=str(outputs.model) if outputs.model else None,
        suggested_options=_merging_options(corpus.vocabulary.words, trainer.model.reading),
    )

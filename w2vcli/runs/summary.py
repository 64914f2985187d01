"""What a run gives back."""

from dataclasses import dataclass

from w2vcli.base.settings import Settings
from w2vcli.corpus import Corpus
from w2vcli.runs.outputs import Outputs
from w2vcli.training.trainer import Trainer
from w2vcli.vectors.vectors import Vectors


@dataclass(frozen=True)
class Summary:
    """What was read, dropped and trained."""

    tokens_read: int
    lines: int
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


class TrainedVectors(Vectors):
    """Vectors, with the `summary` of the run that made them."""

    def __init__(self, vectors: Vectors, summary: Summary) -> None:
        vars(self).update(vars(vectors))
        self.summary = summary


def summarise(corpus: Corpus, trainer: Trainer, outputs: Outputs, threads: int, seconds: float) -> Summary:
    return Summary(
        tokens_read=corpus.tokens_read,
        lines=corpus.lines,
        distinct=corpus.distinct,
        words=len(corpus.vocabulary),
        tokens=corpus.tokens_kept,
        pairs=trainer.state.pairs,
        loss=trainer.state.losses,
        seconds=seconds,
        training_seconds=trainer.state.seconds,
        threads=threads,
        settings=trainer.settings,
        output=str(outputs.vectors) if outputs.vectors else None,
        format=outputs.format,
    )

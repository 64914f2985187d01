"""The subclasses. gensim still chooses the words, starts the weights, and runs the epochs with their callbacks."""

import copy
import copyreg
import functools
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from queue import Queue
from typing import Any, Self

import numpy as np
from gensim.models import fasttext, word2vec

from w2vcli.base.errors import W2VError
from w2vcli.gensim.passes import Pass, is_fixed, read_file, read_sentences
from w2vcli.gensim.weights import Weights, keep_shares, threads_of

_COUNTED = "_w2v_counted"  # an attribute that only lasts from the start of the constructor to its `train`
_STEPS = {"_do_train_job", "_do_train_epoch", "_train_epoch", "_train_epoch_corpusfile", "_job_producer"}


class Run:
    """One call of `train`. While nothing can change the corpus or look at the model, both stay in the engine."""

    def __init__(self, model: Any, counted: tuple[Any, Pass] | None) -> None:
        """`counted` is the corpus that the constructor has just counted, and that pass."""
        self.model = model
        self.source: Any = counted[0] if counted else None
        self.unused = counted[1] if counted else None
        self.text: Pass | None = None
        self.weights: Weights | None = None

    def prepare(self, corpus: Any, watched: bool) -> Pass:
        """Bring `weights` up to date for an epoch. There are none if there is nothing to train on."""
        model = self.model
        known = corpus is self.source or (isinstance(corpus, Path) and corpus == self.source)
        if watched or not (known and is_fixed(corpus)):
            fresh = model._read(corpus)
            spent = known and isinstance(corpus, Iterator) and not fresh.sentences
            self.source, self.unused = corpus, self.unused if spent else fresh
        if self.unused:
            self.store()
            self.text, self.unused = self.unused, None
            self.tokens, self.counts = self.text.encode(model.wv.key_to_index, len(model.wv))
        assert self.text
        self.trained = float(self.counts @ keep_shares(model))  # the tokens that subsampling is expected to keep
        if self.trained and not self.weights:
            self.weights = Weights(model, self.tokens, self.counts, self.text.longest)
        return self.text

    def store(self) -> None:
        weights, self.weights = self.weights, None
        if weights:
            weights.store()


class Word2Vec(word2vec.Word2Vec):
    """gensim's `Word2Vec`, with w2v's counting and training."""

    _saved_as = word2vec.Word2Vec

    @functools.wraps(word2vec.Word2Vec.__init__)  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.__dict__[_COUNTED] = None
        super().__init__(*args, **kwargs)
        self.__dict__.pop(_COUNTED, None)

    def _read(self, corpus: Any) -> Pass:
        if isinstance(corpus, Path):
            return read_file(corpus, threads_of(self))
        return read_sentences(corpus, self.wv.key_to_index if self.max_vocab_size else None)

    def _scan_vocab(self, sentences: Any, progress_per: int, trim_rule: Any) -> tuple[int, int]:
        if self.max_vocab_size:  # what it prunes depends on when, and only gensim's count is pruned as it goes
            return super()._scan_vocab(sentences, progress_per, trim_rule)
        return self._take_counts(sentences, read_sentences(self._checking_first(sentences)))

    def scan_vocab(self, corpus_iterable: Any = None, corpus_file: Any = None, *args: Any, **kwargs: Any) -> Any:
        if corpus_file and not self.max_vocab_size:
            return self._take_counts(path := Path(corpus_file), self._read(path))
        return super().scan_vocab(corpus_iterable, corpus_file, *args, **kwargs)

    def _checking_first(self, sentences: Iterable[Any]) -> Iterator[Any]:
        """gensim warns if the first sentence is a string."""
        for number, sentence in enumerate(sentences):
            if not number:
                super()._scan_vocab([sentence], 1, None)
            yield sentence

    def _take_counts(self, corpus: Any, text: Pass) -> tuple[int, int]:
        self.raw_vocab = defaultdict(int, zip(text.keys, text.counts().tolist(), strict=True))
        if _COUNTED in self.__dict__:
            self.__dict__[_COUNTED] = corpus, text
        return text.words, text.sentences

    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        sums = np.cumsum(np.asarray(self.wv.expandos.get("count", ()), np.float64) ** self.ns_exponent)
        self.cum_table = np.round(sums / sums[-1:] * domain).astype(np.uint32)

    @functools.wraps(word2vec.Word2Vec.train)
    def train(self, *args: Any, **kwargs: Any) -> tuple[int, int]:
        if _has_own_step(type(self)):
            raise W2VError(f"{type(self).__name__} has a training step of its own. Derive it from gensim's class.")
        run = Run(self, self.__dict__.pop(_COUNTED, None))
        try:
            return super().train(*args, **kwargs, run=run)
        finally:
            run.store()  # what was learnt before a Ctrl-C stays, as in gensim

    def _train_epoch_corpusfile(self, corpus_file: Any, **kwargs: Any) -> tuple[int, int, int]:
        if not kwargs["total_words"]:
            raise ValueError("corpus_file needs total_words, such as total_words=model.corpus_total_words.")
        kwargs["total_examples"] = None
        return self._train_epoch(Path(corpus_file), **kwargs)

    def _train_epoch(
        self, corpus: Any, *, run: Run, cur_epoch: int, total_examples: int | None, total_words: int | None,
        callbacks: Any, report_delay: float = 1.0, queue_factor: int = 2,
    ) -> tuple[int, int, int]:  # fmt: skip
        began = reported = time.perf_counter()
        text = run.prepare(corpus, watched=bool(callbacks))
        trained = round(run.trained)
        if run.weights:
            # If the corpus is only a part of the total, the rate falls by only that part.
            part = text.sentences / total_examples if total_examples else text.words / (total_words or text.words)
            seed = int.from_bytes(self.random.bytes(7))
            for done, loss in run.weights.epoch(seed, lambda done: self._get_next_alpha(done * part, cur_epoch)):
                self.running_training_loss += loss if self.compute_loss else 0
                if (now := time.perf_counter()) > reported + report_delay:
                    so_far = (done * text.sentences, total_examples, done * text.words, total_words, done * trained)
                    self._log_progress(None, Queue(), cur_epoch, *so_far, now - began)
                    reported = now
        if callbacks or cur_epoch >= self.epochs - 1:
            run.store()
        seconds = time.perf_counter() - began
        self.total_train_time += seconds
        totals = (text.sentences, total_examples, text.words, total_words, trained)
        self._log_epoch_end(cur_epoch, *totals, seconds, isinstance(corpus, Path))
        return trained, text.words, 1

    @classmethod
    def load(cls, *args: Any, **kwargs: Any) -> Any:
        """gensim's `load`. The model trains on our kernels, whichever class saved it."""
        model = super().load(*args, **kwargs)
        model.__class__ = _ours(model.__class__)
        return model

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A pickle names gensim's class, so that it loads without us. Pickle refuses that in a bare `__newobj__`."""
        saved_as = vars(type(self)).get("_saved_as", type(self))
        _, _, *state = super().__reduce_ex__(max(protocol, 2))
        return functools.partial(copyreg.__newobj__, saved_as), (), *state  # type: ignore[attr-defined]

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        twin.__dict__.update(copy.deepcopy(self.__dict__, memo))
        return twin


class FastText(fasttext.FastText, Word2Vec):
    """gensim's `FastText`, with w2v's counting and training."""

    _saved_as = fasttext.FastText


def _has_own_step(cls: Any) -> bool:
    """As Doc2Vec has."""
    return any(vars(base).keys() & _STEPS for base in cls.__mro__ if base not in FastText.__mro__)


@functools.cache
def _ours(cls: type) -> type:
    """The class that stands for one of gensim's, or for another library's subclass of it."""
    if issubclass(cls, Word2Vec) or _has_own_step(cls):
        return cls
    base = FastText if issubclass(cls, fasttext.FastText) else Word2Vec
    return base if cls is base._saved_as else type(cls.__name__, (cls, base), {"_saved_as": cls})


def _make_with(choose: Any) -> None:
    """The names in gensim's modules must stay as they are, since its methods call `super(Word2Vec, self)`."""

    @functools.wraps(word2vec.Word2Vec.__init__)  # for `inspect.signature`
    def new(cls: type, *_: Any, **__: Any) -> Any:
        return object.__new__(choose(cls))

    word2vec.Word2Vec.__new__ = staticmethod(new)


def patch_gensim() -> None:
    """From now on, in this process, gensim's `Word2Vec` and `FastText` make our models, however they were imported."""
    _make_with(_ours)


def unpatch_gensim() -> None:
    """Undo `patch_gensim`. Models that exist stay ours."""
    _make_with(lambda cls: cls)  # Python can't take a `__new__` away again

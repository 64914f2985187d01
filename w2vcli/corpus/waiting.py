"""Words that are too rare to join a vocabulary yet. Their counts go with the model, from one update to the next."""

from itertools import chain

import numpy as np
import xxhash
from numpy.typing import NDArray

from w2vcli.corpus.lexicon import Lexicon
from w2vcli.vectors.vocabulary import Pending, most_frequent

MAX_PENDING = 10_000_000  # the most frequent are kept


class WaitingList:
    """`counts` is by the lexicon's ids, and negative for a word that is in the vocabulary. `earlier` is added to it."""

    def __init__(self, lexicon: Lexicon, counts: NDArray[np.int64], earlier: Pending | None) -> None:
        self.counts = counts.copy()
        spellings = map(str.encode, chain.from_iterable(lexicon.batches()))
        self._hashes = np.fromiter(map(xxhash.xxh3_64_intdigest, spellings), np.uint64, len(counts))
        self._unseen = Pending(np.zeros(0, np.uint64), np.zeros(0, np.int64))
        if earlier:
            places = np.searchsorted(earlier.hashes, self._hashes).clip(max=len(earlier.hashes) - 1)
            again = (earlier.hashes[places] == self._hashes) & (counts >= 0)
            self.counts[again] += earlier.counts[places[again]]
            self._unseen = Pending(np.delete(earlier.hashes, places[again]), np.delete(earlier.counts, places[again]))

    def without(self, joined: NDArray[np.intp]) -> Pending | None:
        """All that still wait, once these ids have joined."""
        waits = self.counts > 0
        waits[joined] = False
        hashes = np.append(self._hashes[waits], self._unseen.hashes)
        counts = np.append(self.counts[waits], self._unseen.counts)
        kept = most_frequent(counts, limit=MAX_PENDING)
        kept = kept[np.argsort(hashes[kept])]
        return Pending(hashes[kept], counts[kept]) if len(kept) else None

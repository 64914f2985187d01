import numpy as np
import pytest


@pytest.fixture
def sentences():
    """Each is about one of four topics, of ten words each: a0 to d9."""
    random = np.random.default_rng(1)
    shares = 1 / np.arange(2, 12)
    picks = random.choice(10, (600, 12), p=shares / shares.sum())
    return [[f"{'abcd'[line % 4]}{word}" for word in words] for line, words in enumerate(picks)]

"""How the work is cut up and cached so that a CPU does it fast."""

from w2vcli.training import constants
from w2vcli.training.algorithm import Algorithm
from w2vcli.training.schedule import Schedule

SMALLEST_BLOCK = 16  # tokens
SLICE_COST = 1.5e10  # multiply-adds for each thread between two visits to Python: about a tenth of a second
SLICES = 50  # at least, where the run is long enough, so that the loss curve has some detail


def token_cost(algorithm: Algorithm) -> float:
    """Multiply-adds for a kept token, roughly. Fetching a row counts as a few products."""
    settings, shape, contexts = algorithm.settings, algorithm.shape, algorithm.mean_contexts
    dots = (algorithm.mean_decisions + shape.words * settings.softmax) * (1 if settings.cbow else contexts) + contexts
    fetched = algorithm.mean_decisions + max(len(algorithm.components) / shape.words, 1)
    return 3 * (dots + 4 * fetched) * max(shape.width, 64)


def most_threads(algorithm: Algorithm, tokens: int) -> int:
    """As many as a corpus can bear: each must have its rounds, even with the smallest blocks."""
    return max(tokens * algorithm.settings.epochs // (constants.ROUNDS * SMALLEST_BLOCK), 2)


def block_size(algorithm: Algorithm, tokens: int, at_once: int, replicas: bool) -> int:
    """A small corpus gets small blocks, so that those trained `at_once` are never much of a run."""
    share = tokens * algorithm.settings.epochs // (constants.ROUNDS * at_once)
    most = constants.BLOCK
    if replicas:
        most = min(max(algorithm.shape.words // 8, most), constants.REPLICA_BLOCK)
    return max(1, min(most, int(constants.BLOCK_COST / token_cost(algorithm)), max(SMALLEST_BLOCK, share)))


def slice_turns(algorithm: Algorithm, schedule: Schedule, threads: int, multiple: int) -> int:
    affordable = int(SLICE_COST * threads / (token_cost(algorithm) * schedule.block))
    return max(min(affordable, max(schedule.turns // SLICES, 8 * threads)) // multiple, 1) * multiple


def negative_reuse(algorithm: Algorithm) -> int:
    """How many steps each draw of negatives serves. With subwords, reuse costs 6 points of analogies."""
    settings = algorithm.settings
    if algorithm.shape.words <= constants.REUSE_ABOVE or settings.independent_negatives or settings.subwords:
        return 1
    return constants.REUSE * (2 if settings.reproducible else 1)  # a replica must also copy and merge each draw


def output_slack(algorithm: Algorithm) -> float:
    """The factor on `half` for forks and output rows."""
    return min(max(algorithm.shape.words / constants.WORDS_A_HALF, 1), constants.MOST_HALVES)


def hot_counts(algorithm: Algorithm, steps: float, threads: int) -> tuple[int, int, int]:
    """How many input rows, forks and output rows each thread keeps a copy of, if it takes so many `steps` in the run.

    One thread needs none, and full softmax, where every row is equally hot, has no use for them.
    """
    shape = algorithm.shape
    if threads == 1 or algorithm.settings.softmax:
        return 0, 0, 0
    affordable = min(constants.HOT_FLOATS / shape.width, steps / constants.STEPS_A_HOT_ROW)
    most = min(constants.HOT_ROWS // threads**2, max(int(affordable), constants.CHEAP_HOT_ROWS))
    words = min(shape.words, max(most, constants.FEWEST_HOT_WORDS))
    forks = min(shape.forks, max(most, constants.FEWEST_HOT_FORKS))
    return 0 if len(algorithm.components) else words, forks, min(shape.outputs, words)

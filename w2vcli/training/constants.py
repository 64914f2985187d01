"""The constants of training that come from experiment, each with what goes wrong without it."""

# The algorithm

MAX_INPUTS = 10  # in one step. 20 are 6% faster at --window 10, but the rows of a graph's lone edges can blow up
GROUP = 4  # of those inputs, that update the output rows at once. 6 are no faster, and 2 are less stable
MOST_PILED = 20  # updates of one row in a step. Many negatives from few words would pile up more, and diverge
CALM_RATE = 0.06  # above it, steps are smaller and never overlap. At 0.15, the tree would diverge
LINE_CONTEXTS = 32  # sampled for each word of a longer --whole-line. With all of them, time grows with the square
RATE_FLOOR = 1e-4  # of the starting rate, as in C. The end of a long run would not be trained at all

# A row's own terms: see `row_terms.py`

USUAL_PAIRS, RATE_POWER = 18_000, 0.38  # a row with this many pairs in a run has --lr. With one rate, twice the epochs
MOST_RATE = 4  # times --lr. With more, small corpora lose on word pairs
FASTEST_ROW = 0.12  # no row is sped up past this rate, or twice it in CBOW. A high --lr would diverge
START_LENGTH = 0.3  # of an input row with row rates. From C's 0.03, a short run spends too long growing them
BIAS, RARE_COUNT = 2.7, 12  # without it, 40% of frequent words' neighbors in a small corpus are rare words

# Going on from an earlier model

LEAST_MOVE = 0.5  # that an old row keeps. With 1, an update as large as the original scores 4 points lower
# Plain vectors are taken to have had counts that rise by rank with this slope from the least, as text's do. With none,
# a small update would wreck them. Files in another order need the third: a part of what the new text suggests.
ASSUMED_LEAST, ASSUMED_SLOPE, ASSUMED_SHARE = 5, 1.2, 0.25

# Blocks

BLOCK = 1024  # tokens that a thread takes at a time. With more, the threads wait for the last one in each slice
REPLICA_BLOCK = 8192  # at most, for a replica. With many words, small blocks spend their time copying rows
BLOCK_COST = 4e8  # multiply-adds in a block, at most. With huge windows or rows, Ctrl-C would go unheard
ROUNDS = 1250  # blocks for each thread or replica in a run, at least. With fewer, their copies go stale
FEWEST_STREAMS = 4  # that several threads read without --shuffle. With one, the last text counts most: a point lost

# Negatives

REUSE = 8  # windows that share a draw of negatives. With fewer, steps wait on memory
REUSE_ABOVE = 10_000  # words. With fewer, all rows are in cache anyway, and reuse only lowers the scores
REUSE_GAP = 16  # steps between two uses of a draw. Nearer ones have the same context, and farther ones miss the cache

# Merging copies of a row: see `cpu/damping.py`

HALF = 1.0  # uses × rate that close half of a row's error. Twice this lets a small vocabulary oscillate
# Among many words, most uses of an output row are as an easy negative, which hardly moves it. So it gets another HALF
# for each so many words, up to a limit. Without that, replicas score a point lower.
WORDS_A_HALF, MOST_HALVES = 10_000, 3
SPARED = 0.75  # of a thread's own copy, left out of the damping. Two threads would score half a point lower

# Hot rows. Shared, they travel between cores at every step. A thread copies the first number ÷ the threads squared
# of each kind. Many threads damp them more: with four times the copies, merged less often, eight lose two points.
HOT_ROWS, FEWEST_HOT_WORDS, FEWEST_HOT_FORKS = 12_288, 32, 256
# All copies are merged in every slice. So beyond the first number, a thread copies only so many floats of each kind,
# and one row for so many steps of the run.
CHEAP_HOT_ROWS, HOT_FLOATS, STEPS_A_HOT_ROW = 256, 400_000, 800
HOT_MERGES = 5000  # in a short run, at least, as far as its blocks allow
HOT_STEPS = 16_384  # ÷ the threads squared: a thread's steps between merges, at least. Fewer cost time
HOT_USES = 128  # of a row in all threads together, between merges. Fewer cost time, and more go stale

# Subwords. Threads pass their words' changes on to the n-grams after this many steps together, but each after at least
# the second number. Fewer steps cost time, and with more, the n-grams are damped until spelling counts for less.
COMPOSED_STEPS, FEWEST_COMPOSED_STEPS = 256, 64

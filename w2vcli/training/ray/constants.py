"""The constants of training on a cluster, each with what goes wrong without it."""

# Sharing the work

STREAMS = 8  # parts of the corpus for each worker. With one, each would have a topic of its own
ROUNDS = 640  # in a run. Twice as many cost twice the messages, and score no better
SLICES = 50  # at least, so that the loss curve has some detail
SLICE_SECONDS = 1  # all workers wait for the slowest after a slice, and Ctrl-C waits for its end
SETTLED_SLICE_SECONDS = 10  # with --reproducible, where each slice ends with a merge of all rows

# Merging

MODELS = 56  # times that the average row is merged in a run. The traffic grows with it
MANY_WORKERS = 8  # fewer drift apart less, and get fewer ROUNDS, MODELS and FEWEST_MERGES in proportion
FEWEST_MERGES = 16  # of any row. Until then, a rare word's vector lacks what the other workers have learnt of it
FREE_BYTES = 1 << 18  # that a round may carry however small the model. A smaller message costs as much
# The `slack` and `power` of `changes.merge`. Without slack, 8 workers score 1.5 points lower on 17 million tokens, or
# with CBOW, where a row is only one of several in a mean, 7 points. With CBOW's power, skip-gram's tree can diverge.
SLACK, CBOW_SLACK = (5.0, 1), (60.0, 4)

# Messages

PART_BYTES = 1 << 20  # of changes that one worker merges, at least. Ray takes two milliseconds for such a message
INLINE_BYTES = 1 << 23  # a smaller message travels in the call itself. Through the object store, it costs more CPU
PIECE_BYTES = 1 << 25  # of the corpus or the whole model in one message, so that Ray's object store never fills
CALLS = 4  # that a worker answers at once. One trains while the others receive

# Failures

ATTEMPTS = 4  # at one slice, before workers that keep dying end the run
CHECK_SECONDS = 5  # of waiting for a slice, before asking whether all workers are still there
NOTICE_SECONDS, PATIENCE_SECONDS = 10, 50  # of waiting for workers to be placed before a note, and then an error
GATHER_SECONDS, GATHER_SHARE = 60, 0.02  # the model is gathered this often, if that takes no more than this share

# For the warning of a small job: a core's multiply-adds and the bytes that Ray sends a second, and what it adds

CORE_SPEED, SEND_SPEED = 1.5e11, 4e8
START_SECONDS, ROUND_SECONDS = 5, 0.008
WORTHWHILE = 1.2  # times the speed of one worker alone

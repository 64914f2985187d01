"""From token ids to minibatches: which context words are trained against which centre word.

Whether a token is kept, and its window's radius, depend only on the epoch's key and the token's position. So the pairs
are the same however the corpus is divided into blocks, and windows reach across the edges of blocks.
"""

from typing import NamedTuple

import numpy as np

from w2vcli.base.jit import inner
from w2vcli.base.jit.random import below, bits, within
from w2vcli.base.jit.simd import copy, prefetch
from w2vcli.corpus.splitting import LINE_END
from w2vcli.training.constants import LINE_CONTEXTS


class Text(NamedTuple):
    """The corpus, and how it is cut into windows."""

    tokens: np.ndarray  # int32 word ids, with LINE_END after every line
    keep: (
        np.ndarray
    )  # uint32 subsampling threshold by word. The last keeps all, and serves all later words and LINE_END
    spans: np.ndarray  # whole lines only: (blocks, 2), where a block's first line starts and its last line ends
    block: int  # tokens in a block
    window: int
    shrink: int  # a radius is `window` less a number in range(shrink)
    batch: int  # most inputs in a step


class Batches(NamedTuple):
    """The minibatches that are listed. Step s trains inputs[starts[s]:starts[s + 1]] to predict targets[s]."""

    kept: np.ndarray  # the block's tokens that survived subsampling, and a window's worth on either side
    radii: np.ndarray  # for each of `kept`
    starts: np.ndarray
    inputs: np.ndarray
    targets: np.ndarray


@inner
def is_kept(keep: np.ndarray, random: int, word: int) -> bool:
    return within(random, keep[min(np.uint64(word), np.uint64(len(keep) - 1))])


@inner
def subsample(text: Text, key: int, start: int, stop: int, batches: Batches) -> tuple[int, int]:
    """Fill `batches.kept`, between two LINE_ENDs, and return the part of it that came from tokens[start:stop]."""
    tokens, keep, kept = text.tokens, text.keep, batches.kept
    prefetch(tokens, start, stop - start)
    position, margin = start, 0
    while position > 0 and margin < text.window and tokens[position - 1] != LINE_END:
        position -= 1
        margin += is_kept(keep, bits(key, position), tokens[position])
    kept[0] = LINE_END
    count = 1
    for at in range(position, stop):
        random, word = bits(key, at), tokens[np.uint64(at)]
        kept[np.uint64(count)] = word
        batches.radii[np.uint64(count)] = text.window - below(random, text.shrink)
        count += is_kept(keep, random, word)
    last = count
    while count < last + text.window and kept[count - 1] != LINE_END:
        kept[count] = tokens[stop]
        count += is_kept(keep, bits(key, stop), tokens[stop])
        stop += 1
    kept[count] = LINE_END
    return 1 + margin, last


@inner
def add_window(batches: Batches, count: int, end: int, batch: int, target: int) -> int:
    """Make steps of the inputs up to `end` that are in none yet, and return the new number of steps."""
    start = batches.starts[count]
    while start < end:
        start = min(start + batch, end)
        batches.targets[np.uint64(count)] = target
        count += 1
        batches.starts[np.uint64(count)] = start
    return count


@inner
def slide_windows(text: Text, centre: int, last: int, batches: Batches, room: int) -> tuple[int, int]:
    """`list_batches` for kept[centre:last]."""
    kept = batches.kept
    line_start = line_end = centre
    while kept[line_start - 1] != LINE_END:
        line_start -= 1
    count = end = 0
    while centre < last and count < room:
        while kept[line_end] != LINE_END:
            line_end += 1
        if centre == line_end:
            line_start = line_end = centre + 1
        else:
            radius = batches.radii[np.uint64(centre)]
            left, right = min(radius, centre - line_start), min(radius, line_end - centre - 1)
            copy(batches.inputs, end, kept, centre - left, left)
            copy(batches.inputs, end + left, kept, centre + 1, right)
            end += left + right
            count = add_window(batches, count, end, text.batch, kept[np.uint64(centre)])
        centre += 1
    return centre, count


@inner
def whole_lines(text: Text, key: int, centre: int, stop: int, batches: Batches, room: int) -> tuple[int, int]:
    """`list_batches` for tokens[centre:stop], with the rest of its line as each word's context."""
    tokens, block = text.tokens, centre // text.block
    line_start = line_end = centre
    while line_start > block * text.block and tokens[line_start - 1] != LINE_END:
        line_start -= 1
    if line_start == block * text.block:
        line_start = text.spans[block, 0]
    count = end = 0
    while centre < stop and count < room:
        while line_end < stop and tokens[line_end] != LINE_END:
            line_end += 1
        if line_end == stop:
            line_end = text.spans[block, 1]
        random = bits(key, centre)
        if centre == line_end:
            line_start = line_end = centre + 1
        elif is_kept(text.keep, random, tokens[centre]):
            others = line_end - line_start - 1
            for turn in range(min(others, LINE_CONTEXTS)):
                other = line_start + (turn if others <= LINE_CONTEXTS else bits(random, turn) % others)
                other += other >= centre
                batches.inputs[end] = tokens[other]
                end += is_kept(text.keep, bits(key, other), tokens[other])
            count = add_window(batches, count, end, text.batch, tokens[centre])
        centre += 1
    return centre, count


@inner
def open_block(text: Text, key: int, block: int, batches: Batches) -> tuple[int, int]:
    """The first centre of a block and the end of its centres, as `list_batches` counts them."""
    start, stop = block * text.block, min((block + 1) * text.block, len(text.tokens))
    return (start, stop) if len(text.spans) else subsample(text, key, start, stop, batches)


@inner
def list_batches(text: Text, key: int, centre: int, stop: int, batches: Batches, room: int) -> tuple[int, int]:
    """List steps from `centre` on, until there are `room` or more. Returns the next centre and their number."""
    if len(text.spans):
        return whole_lines(text, key, centre, stop, batches, room)
    return slide_windows(text, centre, stop, batches, room)

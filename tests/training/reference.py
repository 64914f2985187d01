"""word2vec in plain NumPy and float64: slow, and easy to check against the equations."""

import numpy as np

from w2vcli.training.constants import GROUP
from w2vcli.training.cpu.step import ONE_PASS


def hidden(matrix, inputs, cbow):
    return matrix[inputs].mean(axis=0, keepdims=True) if cbow else matrix[inputs]


def logistic_loss(matrix, inputs, outputs, labels, cbow):
    scores = hidden(matrix, inputs, cbow) @ matrix[outputs].T
    return np.logaddexp(0, np.where(labels, -scores, scores)).sum()


def softmax_loss(matrix, inputs, outputs, labels, cbow):
    scores = hidden(matrix, inputs, cbow) @ matrix[outputs].T
    return (np.log(np.exp(scores).sum(axis=1)) - scores @ labels).sum()


def score(matrix, inputs, outputs, labels, cbow, rate, softmax=False, terms=None, chosen=0):
    """The loss of one minibatch, and a function that changes `matrix` by it.

    `terms` has each row's rate, decay and bias. The `chosen` input decays in the place of all.
    """
    agrees = (outputs != outputs[0]) | (labels == labels[0])
    outputs, labels = outputs[agrees], labels[agrees]
    rates, decays, biases = terms or (np.ones(len(matrix)), np.zeros(len(matrix)), np.zeros(len(matrix)))
    scored = hidden(matrix, inputs, cbow)
    scores = scored @ matrix[outputs].T + hidden(biases[:, None], inputs, cbow)
    odds = np.exp(scores)
    if softmax:
        loss = softmax_loss(matrix, inputs, outputs, labels, cbow)
    else:
        loss = np.logaddexp(0, np.where(labels, -scores, scores)).sum()
    g = rate * (labels - odds / (odds.sum(axis=1, keepdims=True) if softmax else 1 + odds))

    def update():
        for first in range(0, len(g), GROUP):
            group = inputs if cbow else inputs[first : first + GROUP]
            x, own = scored if cbow else matrix[group], g[first : first + GROUP]
            gradient, before = np.zeros_like(x), matrix[outputs]
            for k, output in enumerate(outputs):  # row by row, which matters only for a negative that was drawn twice
                gradient += np.outer(own[:, k], matrix[output] if len(x) <= ONE_PASS else before[k])
                matrix[output] += rates[output] * own[:, k] @ x
            for i, row in enumerate(group):
                matrix[row] += rates[row] * gradient[0 if cbow else i]
        for row, uses in ((outputs[0], 1), (inputs[chosen], len(inputs))):
            matrix[row] *= 1 - rate * uses * rates[row] * decays[row]

    return loss, update


def step(*arguments, **options):
    loss, update = score(*arguments, **options)
    update()
    return loss


def steps(scorers, overlapped):
    """Take the steps that each of `scorers` gives by `score`. Overlapped, each is scored before the last is applied."""
    total, waiting = 0, []
    for scorer in scorers:
        loss, update = scorer()
        total += loss
        waiting.append(update)
        if len(waiting) > overlapped:
            waiting.pop(0)()
    for update in waiting:
        update()
    return total


def windows(lines, window):
    """Each word of each line, with the words up to `window` places from it."""
    for line in lines:
        for at, word in enumerate(line):
            if context := [*line[max(0, at - window) : at], *line[at + 1 : at + 1 + window]]:
                yield word, context


def bits(key, counter):
    """SplitMix64."""
    x = (key + counter * 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def negative(alias, key, counter):
    """The word that one random number draws from an alias table."""
    high, low = divmod(bits(key, counter), 2**32)
    word = high * len(alias) >> 32
    return word if low <= alias[word, 0] else int(alias[word, 1])

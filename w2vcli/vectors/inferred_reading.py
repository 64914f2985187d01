"""What a list of words shows of how its text was read, for the files that don't record that.

Each option that is inferred leaves every word of the list as it is.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any

from w2vcli.base.phrases import ENGLISH_CONNECTORS, JOINER, MAX_CONNECTORS, Phrase, Phrases
from w2vcli.base.reading import Reading
from w2vcli.base.tokens import SPLITTING, Tokenising, find_words

BATCH = 10_000
SPACED_SHARE = 0.01  # a few words of some published files hold a space by accident
MAX_PHRASES = 200_000  # the first in the file, since some have millions
MAX_PHRASE_WORDS = 16

_MARKER = re.compile(r"</?\w+>|\[[A-Z]+\]")  # </s>, <unk> and [PAD] were never text
_CONNECTORS = frozenset(ENGLISH_CONNECTORS.split())


def _tokenising(words: Sequence[str], recorded: Tokenising) -> Tokenising:
    """Names such as "olive oil" can't show which delimiter parted them, so they get the commonest."""
    options: dict[str, Any] = asdict(recorded)
    splittings = [] if any(map(options.get, SPLITTING)) else ["words_only", "drop_punctuation"]
    if splittings and sum(" " in word for word in words[:BATCH]) > SPACED_SHARE * len(words[:BATCH]):
        options["delimiter"], splittings = ",", []
    lowercase = True
    for start in range(0, len(words), BATCH):
        batch = [word for word in words[start : start + BATCH] if not _MARKER.fullmatch(word)]
        text = " ".join(batch)
        lowercase = lowercase and text == text.lower()
        while splittings and find_words(text, splittings[0] == "drop_punctuation") != batch:
            del splittings[0]
        if not (splittings or lowercase):
            break
    options["lowercase"] |= lowercase
    options |= dict.fromkeys(splittings[:1], True)
    return Tokenising(**options)


def _phrases(words: Sequence[str]) -> list[Phrase]:
    """Passes that join each word with underscores: around connectors, in pairs, and then from shorter phrases."""
    joined = (word for word in words if 0 < word.count(JOINER) < MAX_PHRASE_WORDS and all(word.split(JOINER)))
    passes: dict[str, int] = {}
    phrases = []
    for text in sorted(islice(joined, MAX_PHRASES), key=lambda text: text.count(JOINER)):
        first, *inner, last = parts = text.split(JOINER)
        if not inner:
            ways = [(2, parts)]
        elif len(inner) <= MAX_CONNECTORS and _CONNECTORS.issuperset(inner) and _CONNECTORS.isdisjoint((first, last)):
            ways = [(1, parts)]
        else:
            halves = ([JOINER.join(parts[:cut]), JOINER.join(parts[cut:])] for cut in range(1, len(parts)))
            ways = [
                (1 + max(passes.get(half, 2) for half in pair), pair)
                for pair in halves
                if all(half in passes or JOINER not in half for half in pair)
            ]
        phrases += [Phrase(text, tuple(pieces), 0, 0.0, number) for number, pieces in ways]
        if ways:
            passes[text] = max(number for number, _ in ways)
    return phrases


def infer_reading(words: Sequence[str], recorded: Reading | None) -> Reading:
    """The tokenising and phrases that a model records, and whatever its words show besides."""
    tokenising = _tokenising(words, recorded.tokenising if recorded else Tokenising())
    phrases = recorded.use_phrases if recorded else None
    if not (recorded or tokenising.delimiter):
        phrases = Phrases(_phrases(words), tokenising) or None
    return Reading(**asdict(tokenising), use_phrases=phrases)

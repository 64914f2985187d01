"""What a list of words shows of how its text was read, for the files that don't record that.

Each option that is inferred leaves every word of the list as it is, so text that was tokenised already reads the same.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from w2vcli.base.reading import SPLITTING, Reading
from w2vcli.base.tokens import find_words

BATCH = 10_000
SPACED_SHARE = 0.01  # a few words of some published files hold a space by accident
DELIMITERS = "\t,;|"

_MARKER = re.compile(r"</?\w+>|\[[A-Z]+\]")  # </s>, <unk> and [PAD] were never text


def holds_names(words: Sequence[str]) -> bool:
    """Whether these are items such as "olive oil", which no split at spaces gives."""
    return sum(" " in word for word in words[:BATCH]) > SPACED_SHARE * len(words[:BATCH])


def infer_reading(words: Sequence[str], recorded: Reading) -> Reading:
    """The recorded options, and those that the words show besides. They can't show which delimiter parted names."""
    lowercase = True
    settled = any(getattr(recorded, name) for name in SPLITTING) or holds_names(words)
    splittings = [] if settled else ["words_only", "drop_punctuation"]
    for start in range(0, len(words), BATCH):
        batch = [word for word in words[start : start + BATCH] if not _MARKER.fullmatch(word)]
        text = " ".join(batch)
        lowercase = lowercase and text == text.lower()
        while splittings and find_words(text, splittings[0] == "drop_punctuation") != batch:
            del splittings[0]
        if not (splittings or lowercase):
            break
    found: dict = dict.fromkeys(splittings[:1], True)
    return replace(recorded, lowercase=recorded.lowercase or lowercase, **found)

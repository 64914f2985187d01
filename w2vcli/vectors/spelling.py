"""Spellings that stand for the same word, and suggestions for a word that isn't known."""

import unicodedata
from collections.abc import Container, Sequence
from functools import cached_property
from typing import Any

from w2vcli.base.errors import SettingsError

SUGGESTIONS = 3


def fold(word: str) -> str:
    """One spelling for all that differ only in case, or in how their accents are encoded."""
    return unicodedata.normalize("NFC", word.lower())


def split_pair(text: str, known: Container[str], option: str) -> tuple[str, str]:
    """The two words of `A:B`. A word may hold a colon itself, so this splits where both sides are known."""
    splits = [(text[:at], text[at + 1 :]) for at in range(1, len(text) - 1) if text[at] == ":"]
    if not splits:
        raise SettingsError(f"{option} takes two words and a colon, as in man:woman, and {text!r} is no pair.")
    return max(splits, key=lambda pair: sum(word in known for word in pair))


def suggest(word: str, words: Sequence[str]) -> list[str]:
    """The words that are fewest typing slips away, case aside. Among equals, the earlier, more frequent, come first."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    slips = min(len(word) // 3, 2)
    found = extract(word, words, scorer=OSA.distance, processor=str.lower, score_cutoff=slips, limit=None)
    closest = [match for match, distance, _ in found if distance == found[0][1]]
    letters = sorted(word.lower())
    return sorted(closest, key=lambda match: sorted(match.lower()) != letters)[:SUGGESTIONS]  # swapped letters first


class UnknownWordMessage:
    """Looks for suggestions only when it is read, so that catching a KeyError in a loop stays cheap."""

    def __init__(self, word: str, words: Sequence[str]) -> None:
        self._word, self._words = word, words
        self.brief = f"'{word:.100}' is not among the {len(words):,} words."

    @cached_property
    def _text(self) -> str:
        close = " or ".join(f"'{word}'" for word in suggest(self._word, self._words))
        remedy = f"Did you mean {close}?" if close else "Check its spelling, or try a more common word."
        return f"{self.brief} {remedy}"

    def __repr__(self) -> str:
        return self._text

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (self._text,)

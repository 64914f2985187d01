"""Spellings that stand for the same word, and suggestions for a word that isn't known."""

import re
import unicodedata
from collections.abc import Container, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from w2vcli.base.errors import SettingsError

SUGGESTIONS = 3

# What published vectors add to a word: cat_NOUN, cat|NOUN, cat/NN, cat-n, cat.n.01, and ConceptNet's /c/en/cat
_TAG = re.compile(r"(?<=.)(?:[_|/][A-Z]{1,6}\$?|[-_][nvjar]|\.[nvasr]\.\d\d)$|^(?:/c)?/[a-z]{2,3}/(?=.)")
_LIGATURES = {"æ": "ae", "œ": "oe", "ı": "i", "ð": "d", "þ": "th", "’": "'"}


def fold(word: str) -> str:
    """One spelling for all that differ only in case, or in how their accents are encoded."""
    return unicodedata.normalize("NFC", word.lower())


def split_pair(text: str, known: Container[str], option: str) -> tuple[str, str]:
    """The two words of `A:B`. A word may hold a colon itself, so this splits where both sides are known."""
    splits = [(text[:at], text[at + 1 :]) for at in range(1, len(text) - 1) if text[at] == ":"]
    if not splits:
        raise SettingsError(f"{option} takes two words and a colon, as in man:woman, and {text!r} is no pair.")
    return max(splits, key=lambda pair: sum(word in known for word in pair))


@cache
def _bare_letter(letter: str) -> str:
    if unicodedata.combining(letter):
        return ""
    with suppress(KeyError):  # a stroke, as in ł and ø, is no combining mark
        return _LIGATURES.get(letter) or unicodedata.lookup(unicodedata.name(letter, "").partition(" WITH ")[0])
    return letter


def _as_typed(word: str) -> str:
    """The word as someone in a hurry types it: with no capitals or accents, and with spaces in a phrase."""
    word = word.casefold().replace("_", " ")
    return word if word.isascii() else "".join(map(_bare_letter, unicodedata.normalize("NFKD", word)))


def suggest(word: str, words: Sequence[str]) -> list[str]:
    """The words that are fewest typing slips away, with case, accents and tags aside.

    Among equals, those whose letters were only swapped come first, and then the earlier, more frequent.
    """
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    def search(typed: str, spellings: Sequence[str] | dict[int, str]) -> list[tuple[int, bool, int]]:
        slips, letters = min(len(typed) // 3, 2), sorted(typed.lower())
        found = extract(typed, spellings, scorer=OSA.distance, processor=_as_typed, score_cutoff=slips, limit=None)
        return [(int(distance), sorted(match.lower()) != letters, row) for match, distance, row in found]

    found, stem = search(word, words), _TAG.sub("", word)
    if all(distance for distance, _, _ in found):
        found += search(stem, {row: _TAG.sub("", other) for row, other in enumerate(words) if _TAG.search(other)})
        found += search(stem, words) if stem != word else []
    found.sort()
    return list(dict.fromkeys(words[row] for distance, _, row in found if distance == found[0][0]))[:SUGGESTIONS]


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

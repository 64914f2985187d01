"""Phrases that were found in one corpus, to be saved, and joined in any other text."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from w2vcli.base.errors import W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.tokens import Tokenising

FORMAT, VERSION = "w2v phrases", 1
THRESHOLDS = {"word2phrase": 100.0, "npmi": 0.5}  # by score; the first is the default
JOINER = "_"
MAX_PASSES = 20
MAX_CONNECTORS = 3  # in a row
ENGLISH_CONNECTORS = "a an and at by for from in of on or the to with without"


class Phrase(NamedTuple):
    text: str
    words: tuple[str, ...]  # the tokens that were joined: two, with any connectors between them
    joins: int  # how often it was joined; a later pass may have made some of these part of a longer phrase
    score: float
    found_in: int  # the pass, from 1


class Pass(NamedTuple):
    texts: dict[tuple[str, ...], str]  # by the words of each phrase
    connectors: frozenset[str]


def connector_words(connectors: str | Iterable[str] | None) -> list[str]:
    """The words of a list, or of a string that parts them by commas or spaces. `english` stands for a list."""
    if not isinstance(connectors, str):
        return list(connectors or ())
    words = connectors.replace(",", " ").split()
    return [part for word in words for part in (ENGLISH_CONNECTORS.split() if word == "english" else [word])]


class Phrases:
    """The phrases of a corpus, the most often joined first, and how that corpus was tokenised."""

    def __init__(self, phrases: Iterable[Phrase], tokenising: Tokenising, joiner: str = JOINER) -> None:
        self._phrases = sorted(phrases, key=lambda phrase: -phrase.joins)
        self.tokenising, self.joiner = tokenising, joiner

    def __len__(self) -> int:
        return len(self._phrases)

    def __iter__(self) -> Iterator[Phrase]:
        return iter(self._phrases)

    def __repr__(self) -> str:
        return f"<{len(self):,} phrase{'s' * (len(self) != 1)}>"

    def __eq__(self, other: object) -> bool:
        """Whether both join the same words."""
        return isinstance(other, Phrases) and self.passes == other.passes

    def __hash__(self) -> int:
        return len(self)

    def __deepcopy__(self, _: object) -> Self:
        return self  # it never changes, and may be large

    @cached_property
    def passes(self) -> list[Pass]:
        texts: dict[int, dict[tuple[str, ...], str]] = {}
        for phrase in self:
            texts.setdefault(phrase.found_in, {})[phrase.words] = phrase.text
        return [
            Pass(found, frozenset(word for words in found for word in words[1:-1]))
            for _, found in sorted(texts.items())
        ]

    def apply(self, text: str | Iterable[str]) -> list[str]:
        """The tokens of one sentence, with the phrases joined. A string is first split as the corpus was."""
        tokens = self.tokenising.split(text) if isinstance(text, str) else self.tokenising.respell(map(str, text))
        return self.join(tokens)

    def join(self, tokens: list[str]) -> list[str]:
        """`apply` for tokens that are already spelt as the phrases are."""
        for texts, connectors in self.passes:
            joined, start = [], 0
            while start < len(tokens):
                last = start + 1
                while last < len(tokens) and last - start <= MAX_CONNECTORS and tokens[last] in connectors:
                    last += 1
                phrase = texts.get(tuple(tokens[start : last + 1]))
                joined.append(phrase or tokens[start])
                start = last + 1 if phrase else start + 1
            tokens = joined
        return tokens

    def stored(self) -> dict[str, Any]:
        """What JSON can hold, for a file of phrases or a model's header."""
        head = {"format": FORMAT, "version": VERSION, "tokens": asdict(self.tokenising), "joiner": self.joiner}
        return head | {"phrases": [phrase[1:] for phrase in self]}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        if stored["format"] != FORMAT:
            raise ValueError("it has another format")
        if stored["version"] != VERSION:
            raise W2VError(f"These phrases have version {stored['version']}, which this w2v can't read. Upgrade w2v.")
        joiner = stored["joiner"]
        phrases = cls(
            (_phrase(joiner, *row) for row in stored["phrases"]), Tokenising(**stored["tokens"]), joiner=joiner
        )
        for texts, connectors in phrases.passes:
            for words in texts:
                if words[0] in connectors or words[-1] in connectors:
                    raise ValueError(f"{texts[words]!r} starts or ends with a connector word")
        return phrases

    def save(self, path: PathLike) -> None:
        """Write JSON with a line for each phrase."""
        from w2vcli.base.streams import open_output

        stored, encode = self.stored(), json.JSONEncoder(ensure_ascii=False).encode
        rows = ",\n".join(map(encode, stored.pop("phrases")))
        with open_output(Path(path)) as file:
            file.write(f'{encode(stored)[:-1]}, "phrases": [\n{rows}\n]}}\n'.encode())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        from w2vcli.base.streams import display_name, read_lines

        try:
            return cls.from_stored(json.loads("\n".join(read_lines(path))))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise W2VError(
                f"{display_name(path)} is not a file of phrases, or is damaged ({error}). "
                "Make one with `w2v phrases CORPUS --save FILE`."
            ) from None


def _phrase(joiner: str, words: Sequence[str], joins: int, score: float, found_in: int) -> Phrase:
    text = joiner.join(words)
    if isinstance(words, str) or not 2 <= len(words) <= 2 + MAX_CONNECTORS or not all(words) or b"\0" in text.encode():
        raise ValueError(f"{words!r:.60} is no list of 2 to {2 + MAX_CONNECTORS} words")
    return Phrase(text, tuple(words), int(joins), float(score), int(found_in))

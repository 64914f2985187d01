"""Which corpus a run reads, with which vocabulary file and options, when the user names only some of them."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.options import spelt
from w2vcli.base.progress import log
from w2vcli.base.reading import TOKENISING, Reading
from w2vcli.base.settings import DEFAULT_VOCABULARY, Settings
from w2vcli.base.streams import STDIN
from w2vcli.corpus import count_corpus
from w2vcli.corpus.vocabulary_file import Record, read_record, read_vocabulary, record_path
from w2vcli.vectors.vocabulary import Vocabulary

DEFAULT_CORPUS = "text8"


class NoCorpusError(W2VError):
    """No corpus was named, and the current folder has none to offer."""


@dataclass(frozen=True)
class Choice:
    """What to give `read_corpus`. Call `check` with the digest that it finds."""

    source: Any
    reading: Reading
    vocabulary: Vocabulary | None = None
    vocabulary_files: Sequence[Path] = ()  # inputs too, which no output may overwrite
    record: Record | None = None  # if the source is the corpus that it names

    def suited_to(self, settings: Settings) -> "Choice":
        """Lines are never joined by guess for the C program's training, nor where each is a basket."""
        if (settings.classic or settings.whole_line) and self.reading.join_lines is None and not self.reading.delimiter:
            return replace(self, reading=replace(self.reading, join_lines=False))
        return self

    def check(self, digest: str) -> None:
        if not self.record or digest == self.record.digest:
            return
        if self.reading.join_lines != self.record.reading.join_lines:  # other lines give another digest
            digest = count_corpus(self.source, self.record.reading, threads=1).digest
        if digest != self.record.digest:
            names, path = shlex.join(map(str, self.source)), self.vocabulary_files[0]
            raise W2VError(
                f"{names} has changed since {path} was counted from it. "
                f"Run `w2v vocab` on it again, or name it to count afresh: w2v train {names}"
            )


def _inherit(record: Record, path: Path, given: Mapping[str, Any], same_corpus: bool) -> Reading:
    """The recorded options, which those given may only repeat, or tighten by dropping more words."""
    recorded, wanted = asdict(record.reading), asdict(Reading(**given))
    binding = [
        *TOKENISING,
        *(("column", "normalize", "encoding", "replace_invalid", "max_tokens") if same_corpus else ()),
    ]
    conflicts = [name for name in binding if name in given and wanted[name] != recorded[name]]
    if "min_count" in given and max(wanted["min_count"], 1) < recorded["min_count"]:
        conflicts.append("min_count")
    if recorded["max_vocab"] and (wanted["max_vocab"] or 0) > recorded["max_vocab"]:
        conflicts.append("max_vocab")
    for name in conflicts:
        raise SettingsError(
            f"{path} was counted with {spelt(name, recorded[name])}, which conflicts with "
            f"{spelt(name, wanted[name])}. Drop the option, run `w2v vocab` again with it, "
            "or name the corpus and no vocabulary file."
        )
    inherited = [*binding, "min_count", "max_vocab", *(("plain", "join_lines") if same_corpus else ())]
    return replace(Reading(**{name: recorded[name] for name in inherited}), **given)


def _default_source(path: Path, record: Record | None) -> list[Path]:
    if record is None and Path(DEFAULT_CORPUS).exists():
        return [Path(DEFAULT_CORPUS)]
    if record is None:
        raise NoCorpusError(
            f"No corpus was named, and there is no {DEFAULT_CORPUS} here, nor a {path} made by `w2v vocab`. "
            "Type `w2v train CORPUS`, or `w2v fetch text8` to download one."
        )
    again = f"--vocab {shlex.quote(str(path))}"
    for file in record.corpus:
        if str(file) == STDIN:
            raise W2VError(f"{path} was counted from a pipe. Pipe the text in again: ... | w2v train - {again}")
        if not file.exists():
            raise W2VError(f"{path} was counted from {file}, which is gone. Name the corpus: w2v train CORPUS {again}")
    return record.corpus


def choose_corpus(source: Any = None, vocab: PathLike | None = None, given: Mapping[str, Any] | None = None) -> Choice:
    """Settle the corpus, the vocabulary file and the reading options, from those that the user gave.

    With no source (None), it is the corpus recorded beside `vocab` or ./vocab.txt, else ./text8, else NoCorpusError.
    With one, a vocabulary file is used only if `vocab` names it. A file's record sets how text is tokenised.
    """
    given = dict(given or {})
    if vocab and given.get("phrases"):
        raise SettingsError("--vocab fixes the words, and --phrases makes new ones. Give only one.")
    path, named = Path(vocab or DEFAULT_VOCABULARY), source is not None
    record = read_record(path) if vocab or (not named and path.exists()) else None
    vocabulary = read_vocabulary(path) if vocab or record else None
    reading = _inherit(record, path, given, not named) if record else Reading.from_given(given)
    if not vocab and (reading.phrases or reading.use_phrases):
        vocabulary = None  # it has no phrases
    if not named:
        source = _default_source(path, record)
        unused = f" {path} is not used, because no corpus is recorded beside it." * (
            path.exists() and not record and not vocab
        )
        words = f" and the vocabulary {path}" * bool(vocabulary)
        log.info("Using the corpus %s%s.%s", shlex.join(map(str, source)), words, unused)
    if vocabulary is None:
        return Choice(source, reading)
    vocabulary = Vocabulary.ranked(vocabulary.words, vocabulary.counts, given.get("min_count", 0), reading.max_vocab)
    if not len(vocabulary):
        raise W2VError(f"No word of {path} has a count of {reading.min_count:,}. Lower --min-count.")
    return Choice(source, reading, vocabulary, [path, record_path(path)], None if named else record)

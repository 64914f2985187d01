"""Every command and its Python call, on inputs of several sizes, beside the peers' equivalents."""

import csv
import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from statistics import median

import numpy as np

from w2vcli.base.errors import SettingsError
from w2vcli.base.machine import require_memory
from w2vcli.base.progress import OnProgress, Progress, ignore_progress, log
from w2vcli.bench import inputs, trainers
from w2vcli.bench.cases import CLICK_AND_RICH, GENSIM_IMPORTS, HELP, Case, cases
from w2vcli.bench.peers import warm_gensim
from w2vcli.bench.processes import W2V, Run, RunError, alternate, median_ratio, python, run
from w2vcli.bench.trainers import CORPUS, GENSIM, US, Task
from w2vcli.corpus import Corpus
from w2vcli.evaluation import DEFAULT_LIMIT
from w2vcli.runs.inputs import Choice
from w2vcli.vectors.vectors import Vectors

COMMAND, CALL = "command", "Python"  # a whole process, or one call inside it
BASKET, DOCUMENT, QUESTIONS = 8, 100, 10_000  # tokens, tokens and questions
DOCUMENTS, WRAP_WIDTH = "documents.txt", 72

Size = int | tuple[int, int] | None  # tokens, words and dimensions, or no input


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: float  # the median
    peak_bytes: int  # of the whole process
    ratio: float  # the median over the rounds of its time ÷ ours


@dataclass(frozen=True)
class Row:
    case: str
    form: str
    input: str
    seconds: float
    peak_bytes: int
    ratio: float | None  # to the fastest peer
    peers: list[Timing]  # the fastest first


@dataclass(frozen=True)
class Survey:
    threads: int
    runs: int
    rows: list[Row]  # the worst ratio first
    failures: list[str]


class Files:
    """Makes the inputs of one size, each when a command first names it."""

    def __init__(self, folder: Path, size: Size, corpus: Corpus | None, threads: int) -> None:
        self.folder, self.size, self.corpus, self.threads = folder, size, corpus, threads

    def text(self, path: Path, line_words: int = inputs.LINE_WORDS) -> None:
        assert self.corpus is not None
        assert isinstance(self.size, int)
        inputs.write_plain(self.corpus, path, self.size, line_words)

    def marked(self, path: Path) -> None:
        """With a word to ask about, whatever the corpus."""
        self.text(path)
        with path.open("a", encoding="utf-8") as file:
            file.write("w0 w1\n" * 20)

    def documents(self) -> Iterator[str]:
        self.provide([DOCUMENTS])
        with (self.folder / DOCUMENTS).open(encoding="utf-8") as lines:
            yield from filter(None, map(str.strip, lines))

    def table(self, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(chain([("id", "text")], enumerate(self.documents())))

    def wrapped(self, path: Path) -> None:
        wrap = textwrap.TextWrapper(WRAP_WIDTH, break_long_words=False, break_on_hyphens=False).fill
        with path.open("w", encoding="utf-8") as file:
            file.writelines(wrap(paragraph) + "\n\n" for paragraph in self.documents())

    def phrases(self, path: Path) -> None:
        self.provide([CORPUS])
        found = f"gensim.models.Phrases(gensim.models.word2vec.LineSentence({CORPUS!r}), threshold=100)"
        gensim = python(f"import gensim; {found}.freeze().save({path.name!r})")
        run([*W2V, "phrases", CORPUS, "--save", path.name] if path.suffix == ".json" else gensim, self.folder)

    @property
    def shape(self) -> tuple[int, int]:
        assert isinstance(self.size, tuple)
        return self.size

    def vectors(self, path: Path) -> None:
        require_memory(4 * self.shape[0] * self.shape[1], "A vector file of this --shape", "Choose a smaller one.")
        matrix = np.random.default_rng(0).random(self.shape, np.float32)
        matrix -= 0.5
        Vectors([f"w{number}" for number in range(len(matrix))], matrix).save(path)

    def questions(self, path: Path) -> None:
        words = min(self.shape[0], DEFAULT_LIMIT)
        numbers = np.random.default_rng(0).integers(words, size=(min(words, QUESTIONS), 4))
        np.savetxt(path, numbers, "w%d", header=": random", comments="")

    def model(self, path: Path) -> None:
        self.provide([CORPUS])
        task = Task(trainers.classic("sg", epochs=1), 5, self.threads)
        gensim = f"gensim.models.Word2Vec(corpus_file={CORPUS!r}, **{trainers.gensim_options(task)})"
        ours = [*trainers.w2v(task), "--save-model", path.name]
        run(ours if path.suffix == ".w2v" else python(f"import gensim; {gensim}.save({path.name!r})"), self.folder)

    def provide(self, command: Sequence[str]) -> None:
        for name, make in MAKERS.items():
            named = any(word == name or f"'{name}'" in word for word in command)
            if named and not (self.folder / name).exists():
                make(self, self.folder / name)


MAKERS: dict[str, Callable[[Files, Path], None]] = {
    CORPUS: Files.text,
    "baskets.txt": lambda files, path: files.text(path, BASKET),
    DOCUMENTS: lambda files, path: files.text(path, DOCUMENT),
    "marked.txt": Files.marked,
    "table.csv": Files.table,
    "wrapped.txt": Files.wrapped,
    "phrases.json": Files.phrases,
    "phrases.gensim": Files.phrases,
    "earlier.w2v": Files.model,
    "earlier.gensim": Files.model,
    "vectors.bin": Files.vectors,
    "vectors.txt": Files.vectors,
    "questions.txt": Files.questions,
}


def _script(imports: str, code: str) -> list[str]:
    """A process that prints how long its last line took."""
    *before, call = code.split("\n")
    lines = [imports, "from time import perf_counter", *before, "began = perf_counter()", call]
    return python("\n".join([*lines, "print(perf_counter() - began)"]))


def _contenders(name: str, case: Case, programs: Mapping[str, str], gensim: bool) -> dict[tuple[str, str], list[str]]:
    """The processes to run, by form and contender. gensim's one script serves for both forms."""
    found = {}
    if case.command:
        found[COMMAND, US] = [*W2V, *case.command.split()]
    if case.call:
        found[CALL, US] = _script(case.imports, case.call)
    if case.gensim and gensim:
        found[CALL, GENSIM] = _script(GENSIM_IMPORTS, case.gensim)
    if name == HELP:
        found[COMMAND, "Click+rich"] = python(CLICK_AND_RICH)
    for peer in case.programs.keys() & programs.keys():
        found[COMMAND, peer] = [programs[peer], *case.programs[peer].split()]
    return found


def _rows(name: str, size: Size, runs: Mapping[tuple[str, str], list[Run]]) -> list[Row]:
    shown = "-" if size is None else f"{size:,} tokens" if isinstance(size, int) else f"{size[0]:,} × {size[1]:,}"
    rows = []
    for form in (form for form in (COMMAND, CALL) if (form, US) in runs):
        entered = {who: own for (kind, who), own in runs.items() if kind == form or who == GENSIM}
        times = {who: [r.seconds if form == COMMAND else float(r.output) for r in own] for who, own in entered.items()}
        ours, *peers = (
            Timing(who, median(own), max(r.peak_bytes for r in entered[who]), median_ratio(own, times[US]))
            for who, own in sorted(times.items(), key=lambda item: (item[0] != US, median(item[1])))
        )
        rows.append(Row(name, form, shown, ours.seconds, ours.peak_bytes, peers[0].ratio if peers else None, peers))
    return rows


def survey(
    choice: Choice,
    names: Sequence[str],
    *,
    tokens: Sequence[int],
    shapes: Sequence[tuple[int, int]],
    programs: Mapping[str, str],
    without: Collection[str],
    runs: int,
    threads: int,
    on_progress: OnProgress = ignore_progress,
) -> Survey:
    """Cases that read text get the first `tokens` of the corpus, and the others random vectors of each of `shapes`."""
    table = cases(threads)
    known = sorted({peer for case in table.values() for peer in case.programs})
    if programs.keys() - known:
        raise SettingsError(f"Here --peer takes only the names {', '.join(known)}. `w2v bench peers` takes any.")
    programs = {name: path for name, path in trainers.locate(programs).items() if name not in without}
    gensim = GENSIM not in without and trainers.has_gensim()
    if "plot" in names and not find_spec("matplotlib"):
        log.info("matplotlib is not installed, so the case plot is left out.")
        names = [name for name in names if name != "plot"]

    by_vectors = [name for name in names if table[name].reads_vectors]
    by_text = [name for name in names if name not in (*by_vectors, HELP)]
    corpus = inputs.read_every_token(choice, on_progress) if by_text else None
    work: dict[Size, list[str]] = {min(size, corpus.tokens_read): by_text for size in tokens} if corpus else {}
    work.update(dict.fromkeys(shapes, by_vectors))
    work[None] = [HELP] * (HELP in names)

    rows, failures, done = [], [], 0
    for size, chosen in work.items():
        with inputs.scratch_folder() as folder:
            files = Files(folder, size, corpus, threads)
            warm_gensim([GENSIM] * (gensim and not done), folder)
            for name in chosen:
                on_progress(Progress("timing", done, sum(map(len, work.values())), "cases"))
                contenders = _contenders(name, table[name], programs, gensim)
                timed: dict[tuple[str, str], list[Run]] = {key: [] for key in contenders}
                for key in (key for n in range(runs) for key in alternate(list(contenders), n) if key in timed):
                    try:
                        files.provide(contenders[key])
                        timed[key].append(run(contenders[key], folder, ours=key[1] == US))
                    except RunError as error:
                        failures.append(f"{key[1]} failed in {name}: {error}")
                        del timed[key]
                rows += _rows(name, size, timed)
                done += 1
    return Survey(threads, runs, sorted(rows, key=lambda row: row.ratio or float("inf")), failures)

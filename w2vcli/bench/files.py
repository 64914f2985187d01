"""The input files of `w2v bench commands`."""

import csv
import json
import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from w2vcli.base.machine import require_memory
from w2vcli.bench import inputs, trainers
from w2vcli.bench.processes import W2V, python, run
from w2vcli.bench.trainers import CORPUS, Task
from w2vcli.corpus import Corpus
from w2vcli.evaluation import DEFAULT_LIMIT
from w2vcli.vectors.vectors import Vectors

BASKET, DOCUMENT, NODE = 8, 100, 100  # tokens for each
QUESTIONS, PAIRS, COMMUNITIES, EDGES = 10_000, 1000, 10, 5  # the last from each node
DOCUMENTS, WRAP_WIDTH = "documents.txt", 72

Size = int | tuple[int, int] | None  # tokens, words and dimensions, or no input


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

    def lines(self, name: str = DOCUMENTS) -> Iterator[str]:
        self.provide([name])
        with (self.folder / name).open(encoding="utf-8") as lines:
            yield from filter(None, map(str.strip, lines))

    def table(self, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(chain([("id", "text")], enumerate(self.lines())))

    def lists(self, path: Path) -> None:
        with path.open("w") as file:
            file.writelines(json.dumps({"text": line.split()}) + "\n" for line in self.lines())

    def events(self, path: Path) -> None:
        """Each basket's rows lie far apart."""
        baskets = enumerate(map(str.split, self.lines("baskets.txt")))
        rows = sorted((time, user, item) for user, items in baskets for time, item in enumerate(items))
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("time", "user", "item"), *rows])

    def graph(self, path: Path) -> None:
        """Edges, or each node's label. A node's edges go to its own community, but for one."""
        assert isinstance(self.size, int)
        nodes = np.arange(COMMUNITIES * (self.size // NODE // COMMUNITIES + 2))
        steps = np.random.default_rng(0).integers(len(nodes), size=(EDGES, len(nodes)))
        steps[1:] *= COMMUNITIES
        others = (nodes + steps) % len(nodes) if path.stem == "edges" else nodes % COMMUNITIES
        np.savetxt(path, np.stack(np.broadcast_arrays(nodes, others), axis=-1).reshape(-1, 2), "%d")

    def graph_model(self, path: Path) -> None:
        self.provide(["edges.txt"])
        options = f"--graph --walks 1 --hold-out 0.1 --threads {self.threads} --save-model {path.name}"
        run([*W2V, "train", "edges.txt", "-o", trainers.VECTORS, *options.split()], self.folder)

    def wrapped(self, path: Path) -> None:
        wrap = textwrap.TextWrapper(WRAP_WIDTH, break_long_words=False, break_on_hyphens=False).fill
        with path.open("w", encoding="utf-8") as file:
            file.writelines(wrap(paragraph) + "\n\n" for paragraph in self.lines())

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

    def pairs(self, path: Path) -> None:
        np.savetxt(path, np.random.default_rng(0).integers(self.shape[0], size=(PAIRS, 3)), "w%d\tw%d\t%d")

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
    CORPUS: Files.marked,
    "baskets.txt": lambda files, path: files.text(path, BASKET),
    DOCUMENTS: lambda files, path: files.text(path, DOCUMENT),
    "table.csv": Files.table,
    "lists.jsonl": Files.lists,
    "events.csv": Files.events,
    "edges.txt": Files.graph,
    "labels.txt": Files.graph,
    "graph.w2v": Files.graph_model,
    "wrapped.txt": Files.wrapped,
    "phrases.json": Files.phrases,
    "phrases.gensim": Files.phrases,
    "earlier.w2v": Files.model,
    "earlier.gensim": Files.model,
    "vectors.bin": Files.vectors,
    "vectors.txt": Files.vectors,
    "questions.txt": Files.questions,
    "pairs.txt": Files.pairs,
}

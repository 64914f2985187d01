"""How to ask each trainer for the same work. Each reads CORPUS in the current folder, and writes VECTORS."""

import re
import shutil
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.options import flag
from w2vcli.base.progress import log
from w2vcli.base.settings import Settings
from w2vcli.bench.processes import OUT, W2V, RunError, python, usage_text

US, GENSIM, FASTTEXT = "w2v", "gensim", "fasttext"
CORPUS, VECTORS = "corpus.txt", f"{OUT}/vectors.bin"

MODES = {
    "sg": Settings(),
    "sg-hs": Settings(hs=True),
    "cbow": Settings(cbow=True),
    "cbow-hs": Settings(cbow=True, hs=True),
    "independent": Settings(independent_negatives=True),
    "subwords": Settings(subwords=True, sample=1e-4, lr=0.05),  # fastText's defaults
}
DEFAULT_MODES = ("sg", "sg-hs", "cbow", "cbow-hs")


@dataclass(frozen=True)
class Task:
    settings: Settings
    min_count: int
    threads: int


class Unsupported(W2VError):
    """A trainer does not have this mode."""


Command = Callable[[Task], list[str]]


def classic(mode: str, negative: int | None = None, **sizes: Any) -> Settings:
    """The C program's settings for a mode, all filled in. The tree is used alone, whatever `negative` is."""
    sizes["negative"] = None if MODES[mode].hs else negative
    return replace(MODES[mode], classic=True, **sizes).resolved(tokens=1)


def _flags(values: Mapping[str, object]) -> list[str]:
    return [text for name, value in values.items() for text in (f"-{name}", str(value))]


def w2v(task: Task) -> list[str]:
    """With subwords, every trainer writes fastText's format, n-grams included."""
    command = [*W2V, "train", CORPUS, "-o", VECTORS, "--json", *["--format", "fasttext"] * task.settings.subwords]
    for name, value in (vars(task.settings) | {"min_count": task.min_count, "threads": task.threads}).items():
        if value is not False and value != getattr(Settings, name, None):
            command += [flag(name)] if value is True else [flag(name), str(value)]
    return command


def gensim_options(task: Task) -> dict[str, object]:
    s = task.settings
    assert s.lr is not None
    return {
        "sg": int(not s.cbow), "hs": int(s.hs), "negative": s.negative, "vector_size": s.dim, "window": s.window,
        "sample": s.sample, "alpha": s.lr, "epochs": s.epochs, "seed": s.seed, "min_count": task.min_count,
        "workers": task.threads,
    } | ({"min_n": s.min_n, "max_n": s.max_n, "bucket": s.buckets} if s.subwords else {})  # fmt: skip


def gensim(task: Task) -> list[str]:
    arguments = f"corpus_file={CORPUS!r}, **{gensim_options(task)}"
    if task.settings.subwords:
        return python(f"from gensim.models.fasttext import *; save_facebook_model(FastText({arguments}), {VECTORS!r})")
    return python(
        f"import gensim; gensim.models.Word2Vec({arguments}).wv.save_word2vec_format({VECTORS!r}, binary=True)"
    )


def fasttext(program: str | None, task: Task) -> list[str]:
    """The program, or with None, the Python module, which takes no seed."""
    s = task.settings
    model = "cbow" if s.cbow else "skipgram"
    options = {
        "loss": "hs" if s.hs else "ns", "neg": s.negative, "dim": s.dim, "ws": s.window, "t": s.sample, "lr": s.lr,
        "epoch": s.epochs, "minCount": task.min_count, "thread": task.threads, "verbose": 0,
        "minn": s.min_n * s.subwords, "maxn": s.max_n * s.subwords, "bucket": s.buckets * s.subwords,
    }  # fmt: skip
    if program is None:
        call = f"train_unsupervised({CORPUS!r}, model={model!r}, **{options})"
        return python(f"import fasttext; fasttext.{call}.save_model({VECTORS!r})")
    return [
        program,
        model,
        *_flags({"input": CORPUS, "output": VECTORS.removesuffix(".bin"), "seed": s.seed, **options}),
    ]


def word2vec_flags(task: Task) -> dict[str, object]:
    s = task.settings
    return {
        "train": CORPUS, "output": VECTORS, "binary": 1, "size": s.dim, "window": s.window, "sample": s.sample,
        "alpha": s.lr, "negative": s.negative, "iter": s.epochs, "min-count": task.min_count, "threads": task.threads,
        "cbow": int(s.cbow), "hs": int(s.hs),
    }  # fmt: skip


def word2vec_like(program: str, folder: Path, task: Task) -> list[str]:
    """Such programs ignore flags that they don't know, so only those in the usage text are trusted."""
    s, listed = task.settings, set(re.findall(r"(?<![\w-])-([a-z][a-z-]*)", usage_text(program, folder)))
    if s.subwords:
        raise Unsupported("word2vec's flags have no subwords")
    if s.independent_negatives and "batch-size" in listed:
        raise Unsupported("it shares negatives within a batch")
    flags = word2vec_flags(task)
    if missing := [name for name in flags if name not in {*listed, "cbow", "hs"}]:
        raise RunError(f"run with no arguments, it does not list -{missing[0]} among its flags")
    for name in ("cbow", "hs"):
        if flags[name] and name not in listed:
            raise Unsupported(f"it has no -{name}")
    flags |= {"batch-size": 2 * s.window + 1, "seed": s.seed}
    return [program, *_flags({name: value for name, value in flags.items() if name in listed})]


def locate(programs: Mapping[str, str]) -> dict[str, str]:
    """The full path of each program, since they run in another folder. fastText's is also looked for on PATH."""
    found = {FASTTEXT: str(Path(place).absolute())} if (place := shutil.which(FASTTEXT)) else {}
    for name, path in programs.items():
        if name in (US, GENSIM):
            raise SettingsError(f"--peer can't be named {name}. Choose another name.")
        if not (place := shutil.which(Path(path).expanduser()) or shutil.which(Path(path).absolute())):
            raise W2VError(f"--peer {name}: {path} is not a program that can be run. Check the path.")
        found[name] = str(Path(place).absolute())
    return found


def has_gensim() -> bool:
    if not (found := find_spec(GENSIM)):
        log.info("gensim is not installed, so it is left out. To compare with it: pip install gensim")
    return bool(found)


def find_peers(programs: Mapping[str, str], without: Collection[str], folder: Path) -> dict[str, Command]:
    """gensim and fastText where they are installed, and the `programs`. One named fasttext takes fastText's flags."""
    programs = locate(programs)
    peers: dict[str, Command] = {GENSIM: gensim} if GENSIM not in without and has_gensim() else {}
    if (program := programs.pop(FASTTEXT, None)) or find_spec(FASTTEXT):
        peers[FASTTEXT] = partial(fasttext, program)
    peers |= {name: partial(word2vec_like, path, folder) for name, path in programs.items()}
    return {name: command for name, command in peers.items() if name not in without}

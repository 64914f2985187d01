"""What a vector or model file holds. Reading all of it is also the check that it is sound."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli.base.files import PathLike
from w2vcli.base.progress import OnProgress, ignore_progress
from w2vcli.base.streams import display_name
from w2vcli.vectors.formats.reader import read_contents
from w2vcli.vectors.formats.rows import blocks

FIRST_WORDS = 8
_FASTTEXT_SETTINGS = ("cbow", "hs", "softmax", "negative", "window", "epochs", "sample", "min_count")


def describe(path: PathLike, *, limit: int | None = None, on_progress: OnProgress = ignore_progress) -> dict[str, Any]:
    """Facts that JSON can hold. Those that a format doesn't record are left out."""
    contents = read_contents(path, limit=limit, whole=True, on_progress=on_progress)
    model = contents.model
    vectors = model.embeddings(limit)
    words, matrix = vectors.words, vectors.matrix
    parts = (matrix[block].astype(np.float64) for block in blocks(len(words), 8 * matrix.shape[1]))
    lengths = np.sqrt(np.concatenate([np.vecdot(part, part) for part in parts]))
    lines = "\n".join(words)
    facts: dict[str, Any] = {
        "file": display_name(path),
        "bytes": Path(path).stat().st_size if Path(path).is_file() else None,
        "format": contents.format,
        "word_file": contents.word_file and str(contents.word_file),
        "words": len(words),
        "dim": matrix.shape[1],
        "first_words": list(words[:FIRST_WORDS]),
        "lengths": {"min": float(lengths.min()), "median": float(np.median(lengths)), "max": float(lengths.max())},
        "zero_vectors": int((lengths == 0).sum()),
        "repeated_words": len(contents.repeats),
        "words_with_spaces": len(re.findall(" .*", lines)),
        "invalid_utf8_words": len(re.findall("[\udc80-\udcff].*", lines)),
    }
    if subwords := model.subwords:
        facts["subwords"] = {"min_n": subwords.min_n, "max_n": subwords.max_n, "buckets": subwords.buckets.count}
    if contents.format in ("model", "fasttext"):
        settings = asdict(model.settings) | asdict(model.reading)
        settings["use_phrases"] = len(model.reading.use_phrases or ()) or None
        if contents.format == "fasttext":
            settings = {name: settings[name] for name in _FASTTEXT_SETTINGS}
        facts |= {
            "tokens": sum(model.vocabulary.counts[:limit].tolist()),
            "output_rows": len(model.output_vectors),
            "settings": settings,
        }
    if contents.format == "model":
        facts |= {"fork_rows": len(model.fork_vectors), "checkpoint": contents.run is not None}
    return {name: fact for name, fact in facts.items() if fact is not None}

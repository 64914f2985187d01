from dataclasses import fields
from typing import get_type_hints

import numpy as np
import pytest

import w2vcli
from tests.training.corpora import planted_lines, zipf_lines
from w2vcli import api
from w2vcli.base.reading import Reading
from w2vcli.base.settings import Settings
from w2vcli.base.walking import Walking
from w2vcli.cli import train
from w2vcli.plots.logs import read_log

LINES = planted_lines(1500)


def test_every_setting_is_a_typed_keyword_and_an_option():
    types = {field.name: field.type for kind in (Reading, Walking, Settings) for field in fields(kind)}
    del types["walking"]
    types["graph"] = bool
    assert get_type_hints(api.Options) == types
    assert types.keys() <= {param.name for param in train.command.params}


def test_paths_lists_and_generators_give_the_same_vectors_and_write_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = zipf_lines(300, 20)
    (tmp_path / "text").write_text("\n".join(" ".join(map(str, line)) for line in lines))
    runs = [w2vcli.train(source, threads=1) for source in ("text", [tmp_path / "text"], lines, iter(lines))]
    assert len({(tuple(run.words), run.matrix.tobytes()) for run in runs}) == 1
    assert runs[0].neighbors(0) == runs[2].neighbors("0")
    assert [file.name for file in tmp_path.iterdir()] == ["text"]


@pytest.mark.parametrize(
    ("corpus", "options", "cause"),
    [
        (["a b c", "d e f"], {}, "token lists"),
        (iter(["a b c"]), {}, "list of tokens"),
        (LINES, {"vector_size": 5}, "Look at 'dim'"),
        (LINES, {"epoch": 5}, "Look at 'epochs'"),
        (LINES, {"dim": 2.5}, "whole number"),
        (LINES, {"start_from": {"a": [1.0]}}, "a path or w2v's Vectors"),
        (LINES, {"phrases": "phrases.json"}, "use_phrases=Phrases.load"),
        (LINES, {"workers": 4}, "threads"),
        (LINES, {"watch": ("of", "to")}, "is no pair"),
    ],
)
def test_a_mistake_is_our_own_error(corpus, options, cause):
    with pytest.raises(w2vcli.W2VError, match=cause):
        w2vcli.train(corpus, **options)


def test_vectors_start_a_run_as_their_model_file_does(tmp_path):
    first = w2vcli.train([["Cat", "dog"]] * 9, save_model=tmp_path / "first", dim=4, lowercase=True)
    before, more = first.matrix.copy(), [["CAT", "wolf"]] * 9
    direct = w2vcli.train(more, start_from=first, threads=1)
    stored = w2vcli.train(more, start_from=tmp_path / "first", threads=1)
    assert (direct.words, direct.matrix.tobytes()) == (stored.words, stored.matrix.tobytes())
    assert np.array_equal(first.matrix, before)


def test_progress_comes_by_callback():
    events = []
    summary = w2vcli.train(LINES, on_progress=events.append, epochs=3).summary
    training = [event for event in events if event.stage == "training"]
    assert [event.done for event in training] == sorted({event.done for event in training})
    assert training[-1].done == training[-1].total == 3 * summary.tokens
    assert (training[0].epoch, training[-1].epoch) == (1, 3)
    assert training[-1].loss < training[0].loss


def test_integer_ids_can_be_watched(tmp_path):
    vectors = w2vcli.train([[1, 2, 3]] * 20, log=tmp_path / "log", watch=np.array([[1, 2]]), on_progress=None)
    assert read_log(tmp_path / "log").after["1", "2"] == pytest.approx(vectors.similarity(1, 2))

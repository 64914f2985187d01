"""Training further from a model or a vector file."""

import logging

import numpy as np
import pytest

import w2vcli
from tests.training.corpora import MODES, planted_lines
from w2vcli.base.errors import SettingsError
from w2vcli.vectors.formats.model import read_model

OLD, NEW = [["a", "b", "c"]] * 200, [["c", "d"]] * 300
SUBWORDS = {"subwords": True, "buckets": 500}


@pytest.mark.parametrize("again", [{}, {"reproducible": True}, {"threads": 1}], ids=str)
@pytest.mark.parametrize("parent", ["old.w2v", "old.bin"])
@pytest.mark.parametrize("mode", [*MODES.values(), {"classic": True, "sample": 0}, SUBWORDS], ids=str)
def test_frozen_vectors_keep_every_bit_while_a_new_word_learns(tmp_path, mode, parent, again):
    w2vcli.train(OLD, tmp_path / "old.bin", save_model=tmp_path / "old.w2v", dim=12, **mode)
    old = w2vcli.load(tmp_path / parent)
    new = w2vcli.train(NEW, start_from=tmp_path / parent, freeze=True, save_model=tmp_path / "new.w2v", **again)
    assert sorted(new.words) == ["a", "b", "c", "d"]
    assert not old.subwords or np.array_equal(new["unseen"], old["unseen"])
    assert new[list("abc")].tobytes() == old[list("abc")].tobytes()
    assert w2vcli.load(tmp_path / "new.w2v").matrix.tobytes() == new.matrix.tobytes()
    model, _ = read_model(tmp_path / "new.w2v")
    assert np.abs(model.input_vectors[new.words.index("d")]).max() > 0.5 / 12


def test_counts_merge_and_settings_carry_over(tmp_path):
    settings = {"dim": 12, "cbow": True, "window": 2, "lowercase": True, "center": False}
    old = w2vcli.train(OLD, save_model=tmp_path / "old", **settings)
    new = w2vcli.train([["C", "D"]] * 300, start_from=tmp_path / "old", save_model=tmp_path / "new", epochs=2)
    model, _ = read_model(tmp_path / "new")
    assert dict(zip(new.words, model.vocabulary.counts, strict=True)) == {"c": 500, "d": 300, "a": 200, "b": 200}
    assert (model.settings.cbow, model.settings.window, model.settings.epochs) == (True, 2, 2)
    assert np.array_equal(new["a"], old["a"])
    assert not np.array_equal(new["c"], old["c"])


@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
def test_a_saved_model_goes_on_where_it_was(tmp_path, mode):
    lines = planted_lines(3000)
    first = w2vcli.train(lines, save_model=tmp_path / "model", **mode).summary.loss
    (again,) = w2vcli.train(lines, start_from=tmp_path / "model", lr=1e-9, epochs=1).summary.loss
    assert again == pytest.approx(first[-1], rel=0.05)
    assert again < 0.9 * first[0]


def test_forks_start_again_under_a_changed_tree(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    w2vcli.train(OLD, save_model=tmp_path / "old", hs=True)
    w2vcli.train(NEW, start_from=tmp_path / "old", save_model=tmp_path / "new", lr=1e-12)
    assert np.abs(read_model(tmp_path / "old")[0].fork_vectors).max() > 0.01
    assert np.abs(read_model(tmp_path / "new")[0].fork_vectors).max() < 1e-6
    assert "another Huffman tree" in caplog.text


def test_a_new_loss_replaces_the_old_one_and_the_shape_is_fixed(tmp_path):
    w2vcli.train(OLD, save_model=tmp_path / "old", dim=12)
    chosen = w2vcli.train(NEW, start_from=tmp_path / "old", hs=True).summary.settings
    assert (chosen.hs, chosen.negative) == (True, 0)
    for change in ({"dim": 13}, SUBWORDS):
        with pytest.raises(SettingsError, match="The model of --from has"):
            w2vcli.train(NEW, start_from=tmp_path / "old", **change)


def test_a_new_way_to_split_replaces_the_old_one(tmp_path):
    (tmp_path / "text").write_text("A b,c\n" * 9)
    w2vcli.train(tmp_path / "text", save_model=tmp_path / "old", delimiter=",", lowercase=True)
    new = w2vcli.train(tmp_path / "text", start_from=tmp_path / "old", words_only=True)
    assert sorted(new.words) == ["a", "a b", "b", "c"]


def test_subsampling_that_suited_a_tiny_corpus_is_chosen_again(tmp_path):
    assert w2vcli.train(OLD, save_model=tmp_path / "old", lowercase=np.True_).summary.settings.sample == 50 / 600
    assert w2vcli.train(planted_lines(9000), start_from=tmp_path / "old", epochs=1).summary.settings.sample == 1e-3

"""Training further from a model or a vector file."""

import gc
import signal
import tracemalloc

import numpy as np
import pytest

import w2vcli
from tests.training.corpora import MODES, planted_accuracy, planted_lines
from tests.vectors.formats.stored import read_model
from w2vcli.base.errors import SettingsError
from w2vcli.base.settings import CLASSIC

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
    first = w2vcli.train(lines, save_model=tmp_path / "model", sample=0.005, **mode).summary.loss
    (again,) = w2vcli.train(lines, start_from=tmp_path / "model", lr=1e-9, epochs=1).summary.loss
    assert again == pytest.approx(first[-1], rel=0.05)
    assert again < 0.9 * first[0]


def test_forks_start_again_under_a_changed_tree(tmp_path):
    w2vcli.train(OLD, save_model=tmp_path / "old", hs=True)
    w2vcli.train(NEW, start_from=tmp_path / "old", save_model=tmp_path / "new", lr=1e-12)
    assert np.abs(read_model(tmp_path / "old")[0].fork_vectors).max() > 0.01
    assert np.abs(read_model(tmp_path / "new")[0].fork_vectors).max() < 1e-6


def test_a_new_loss_replaces_the_old_one_and_the_shape_is_fixed(tmp_path):
    w2vcli.train(OLD, save_model=tmp_path / "old", dim=12)
    chosen = w2vcli.train(NEW, start_from=tmp_path / "old", hs=True).summary.settings
    assert (chosen.hs, chosen.negative) == (True, 0)
    with pytest.raises(SettingsError, match="The model of --from has"):
        w2vcli.train(NEW, start_from=tmp_path / "old", dim=13)


def test_a_new_way_to_split_replaces_the_old_one(tmp_path):
    (tmp_path / "text").write_text("A b,c\n" * 9)
    w2vcli.train(tmp_path / "text", save_model=tmp_path / "old", delimiter=",", lowercase=True)
    new = w2vcli.train(tmp_path / "text", start_from=tmp_path / "old", words_only=True)
    assert sorted(new.words) == ["a", "a b", "b", "c"]


def test_what_the_rule_chose_is_chosen_again_and_what_was_given_stays(tmp_path):
    first = w2vcli.train(OLD, save_model=tmp_path / "old", lowercase=np.True_, epochs=3).summary.settings
    then = w2vcli.train(planted_lines(9000), start_from=tmp_path / "old").summary.settings
    assert (then.epochs, then.sample < first.sample / 10) == (3, True)


def test_classic_drops_every_departure_of_the_earlier_model(tmp_path):
    w2vcli.train(OLD, save_model=tmp_path / "old", center=True)
    chosen = w2vcli.train(NEW, start_from=tmp_path / "old", classic=True).summary.settings
    assert {name: getattr(chosen, name) for name in CLASSIC} == CLASSIC


@pytest.mark.parametrize("parent", ["old.w2v", "old.bin"])
@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
def test_an_update_keeps_what_was_learnt_and_places_a_new_word(tmp_path, mode, parent):
    """In the first update the old words come in random company. Unchecked, that wipes out their meaning."""
    old = w2vcli.train(planted_lines(20_000), tmp_path / "old.bin", save_model=tmp_path / "old.w2v", dim=32, **mode)

    def updated(lines, **options):
        return w2vcli.train(lines, start_from=tmp_path / parent, **mode, **options)

    def drift(vectors):
        return np.mean([1 - vectors.similarity(word, old[word]) for word in old.words])

    noise = np.random.default_rng(0).choice(old.words, (200, 7)).tolist()
    assert drift(updated(noise)) < min(drift(updated(noise, retain=False)) / 5, 0.05)
    new = updated([[word.replace("3/4", "new") for word in line] for line in planted_lines(1500, 1)])
    assert planted_accuracy(new) > 0.9
    assert new.neighbors("new", 1, among=[word for word in old.words if "/" in word])[0].word == "3/4"


def test_after_a_large_update_a_word_is_between_its_two_meanings(tmp_path):
    swap = {"3/4": "7/1", "7/1": "3/4"}
    old = w2vcli.train(planted_lines(9000), dim=32)
    new = w2vcli.train([[swap.get(word, word) for word in line] for line in planted_lines(9000, 1)], start_from=old)
    assert new.similarity("3/4", old["3/4"]) == pytest.approx(new.similarity("3/4", old["7/1"]), abs=0.15)


def test_plain_vectors_stay_protected_in_the_models_that_are_saved_from_them(tmp_path):
    w2vcli.train(OLD, tmp_path / "old.bin")
    w2vcli.train(NEW, start_from=tmp_path / "old.bin", save_model=tmp_path / "model")
    w2vcli.train([["d", "e"]] * 900, start_from=tmp_path / "model", save_model=tmp_path / "model")
    model, _ = read_model(tmp_path / "model")
    assumed = dict(zip(model.vocabulary.words, model.assumed_counts, strict=True))
    assert {word for word in assumed if assumed[word]} == set("abc")


def test_an_item_joins_once_the_updates_together_have_seen_it_often_enough(tmp_path):
    model = tmp_path / "model"
    w2vcli.train([*OLD, ["a", "slow-seller"]], save_model=model)
    nights = [["c", "slow-seller"]] * 2, [], [["c", "slow-seller"]], [["c", "slow-seller"]]
    for night, more in enumerate(nights, 1):
        assert b"slow-seller" not in model.read_bytes()
        vectors = w2vcli.train([*NEW, *more], start_from=model, save_model=model)
        assert ("slow-seller" in vectors) == (night == 4)
    assert vectors.counts[vectors.words.index("slow-seller")] == 5
    assert [file.name for file in tmp_path.iterdir()] == ["model"]


def test_plain_vectors_start_subwords_from_themselves(tmp_path):
    old = w2vcli.train(planted_lines(3000), tmp_path / "old.txt", dim=16)
    new = w2vcli.train(NEW, start_from=tmp_path / "old.txt", subwords=True, lr=1e-9, buckets=9999)
    np.testing.assert_allclose(new[old.words], old.matrix, atol=1e-4)
    assert new.neighbors("kind7.9", 1)[0].word.startswith("kind7")


@pytest.mark.parametrize("parent", ["old.w2v", "old.bin"])
def test_a_model_that_fills_most_of_the_memory_stops_resumes_and_goes_on(tmp_path, monkeypatch, parent):
    """NumPy reports its arrays to tracemalloc, which so stands for a limit on memory."""
    lines, model_bytes = [list(range(4000))], 2 * 4000 * 2048 * 4
    options = {"dim": 2048, "min_count": 1, "epochs": 1, "window": 1, "negative": 1, "threads": 1}
    w2vcli.train(lines, tmp_path / "old.bin", save_model=tmp_path / "old.w2v", **options)

    def room():
        return int(model_bytes / 0.7) - tracemalloc.get_traced_memory()[0]

    def stop(event):
        if event.stage == "training":
            signal.raise_signal(signal.SIGINT)

    for user in ("base.machine", "runs.earlier"):
        monkeypatch.setattr(f"w2vcli.{user}.usable_memory", room)
    monkeypatch.setattr("w2vcli.corpus.store.MEMORY_IDS", 10_000)
    options |= {"start_from": tmp_path / parent, "save_model": tmp_path / "new.w2v", "resume": True}
    tracemalloc.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            w2vcli.train(lines, tmp_path / "new.bin", on_progress=stop, **options)
        gc.collect()
        w2vcli.train(lines, tmp_path / "new.bin", **options)
        assert model_bytes < tracemalloc.get_traced_memory()[1] < model_bytes / 0.7
    finally:
        tracemalloc.stop()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["new.bin", "new.w2v", "old.bin", "old.w2v"]

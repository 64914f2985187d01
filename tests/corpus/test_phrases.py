import gzip
import json
import math
import random
from collections import Counter
from itertools import chain, pairwise
from pathlib import Path

import pytest

import w2vcli
from tests.corpus.reference import small_buffers, zipf_text
from w2vcli.corpus import store


def plain_pass(lines, score, threshold, min_count):
    words, pairs = Counter(chain(*lines)), Counter(chain(*map(pairwise, lines)))
    total, found, result = words.total(), Counter(), []

    def value(a, b):
        if score == "npmi":
            return math.log(pairs[a, b] * total / words[a] / words[b]) / -math.log(pairs[a, b] / total)
        return (pairs[a, b] - min_count) / words[a] / words[b] * total

    for line in map(list, lines):
        result.append([])
        while line:
            word = line.pop(0)
            if line and pairs[word, line[0]] >= min_count and value(word, line[0]) > threshold:
                found[f"{word}_{line[0]}", round(value(word, line[0]), 6)] += 1
                word += "_" + line.pop(0)
            result[-1].append(word)
    return result, found


@pytest.mark.parametrize(("score", "thresholds"), [("word2phrase", [9.1, 1.1]), ("npmi", [0.11, 0.05])])
@pytest.mark.parametrize("memory", [500, 1 << 20])
def test_equals_the_plain_definition(write, tmp_path, monkeypatch, score, thresholds, memory):
    text = "\n" + zipf_text(1500) + "\n\n" + "San José Sharks won\nin san josé\nsan_josé sharks\n" * 9 + "\n"
    lines, expected = [line.split() for line in text.lower().splitlines()], Counter()
    for number, threshold in enumerate([*thresholds, thresholds[-1]], 1):
        lines, found = plain_pass(lines, score, threshold, 3)
        expected.update({(*key, number): count for key, count in found.items()})
    monkeypatch.setattr(store, "MEMORY_IDS", memory)
    options, output = {"min_count": 3, "lowercase": True, "threads": 3, "passes": 3}, tmp_path / "out"
    with small_buffers(97):
        result = w2vcli.find_phrases(write(text), output, score=score, threshold=thresholds, **options)
    assert output.read_text() == "".join(" ".join(line) + "\n" for line in lines)
    assert {(p.text, round(p.score, 6), p.found_in): p.joins for p in result} == expected
    assert {phrase.found_in for phrase in result} >= {1, 2}
    assert result.tokens_written == sum(map(len, lines))


def test_command(w2v, write):
    write("".join(f"a{number} new york b{number}\r\n\r\nc{number} new\r\nyork\r\n" for number in range(10)))
    join = ("phrases", "corpus.txt", "--threshold", 0.5)
    assert w2v(*join, "-o", "out.gz").stdout == "new_york\t10\t0.875\t1\n"
    text = gzip.decompress(Path("out.gz").read_bytes()).decode()
    assert text.startswith("a0 new_york b0\n\nc0 new\nyork\na1 ")
    assert w2v(*join, "-o", "-").stdout == text
    report = json.loads(w2v(*join, "-o", "out", "--json").stdout)
    assert (report["tokens_read"], report["tokens_written"], report["phrases"][0]["phrase"]) == (70, 60, "new_york")


def test_fields_are_written_as_they_were_read(w2v):
    result = w2v("phrases", "-", "-o", "-", "--delimiter", ",", input='oat milk, tea,"salt, ""fine"""\n')
    assert result.stdout == 'oat milk,tea,"salt, ""fine"""\n'
    assert "Found 0 phrases" in result.stderr


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["-o", "corpus.txt"], 1, "is an input"),
        (["--score", "npmi", "--threshold", 100], 2, "from -1 to under 1"),
        (["--threshold", "nan"], 2, "at least 0"),
        (["--passes", 0], 2, "--passes must be"),
        (["--joiner", " "], 2, "would part a phrase"),
    ],
)
def test_refusals(w2v, write, options, status, message):
    path = write("a  b")
    assert message in w2v("phrases", "corpus.txt", "-o", "out", *options, status=status).stderr
    assert path.read_text() == "a  b"


def news(count=400):
    """Lines of filler, with some phrases in them."""
    rng = random.Random(0)
    names = ["New York", "New York Times", "Secretary of State", "Lord of the Rings", "of the", "the", "State of"]
    return [
        " ".join(rng.choice(names) if rng.random() < 0.1 else f"w{rng.randrange(300)}" for _ in range(20))
        for _ in range(count)
    ]


FINDING = {"lowercase": True, "connectors": "english", "threshold": 10, "passes": 2}
TRAINING = {"lowercase": True, "phrases": True, "connectors": "english", "phrase_threshold": 10, "phrase_passes": 2}


@pytest.mark.parametrize("size", [3, 1 << 18])
def test_saved_phrases_join_as_they_did_when_found(write, tmp_path, size):
    path, first, second = write("\n".join(news(400))), tmp_path / "first", tmp_path / "second"
    with small_buffers(size):
        found = w2vcli.find_phrases(path, first, save=tmp_path / "p.json", **FINDING)
        saved = w2vcli.Phrases.load(tmp_path / "p.json")
        w2vcli.find_phrases(path, second, use_phrases=saved)
    assert list(saved) == list(found)
    assert {"new_york", "new_york_times", "secretary_of_state", "lord_of_the_rings"} <= {p.text for p in saved}
    assert not {word for p in saved for word in (p.words[0], p.words[-1])} & {"of", "the"}
    assert first.read_text() == second.read_text() == "".join(" ".join(saved.apply(line)) + "\n" for line in news())
    assert saved.apply(["Secretary", "of", "State", "of"]) == ["secretary_of_state", "of"]


def test_one_run_gives_what_two_do_and_the_model_keeps_its_phrases(tmp_path):
    sentences, model, tiny = [line.split() for line in news()], tmp_path / "m.w2v", {"dim": 4, "threads": 1}
    found = w2vcli.find_phrases(sentences, tmp_path / "joined", **FINDING)
    expected = w2vcli.train(tmp_path / "joined", **tiny)
    for options in ({"use_phrases": found}, TRAINING):
        vectors = w2vcli.train(iter(sentences), save_model=model, **options, **tiny)
        assert (vectors.words, vectors.matrix.tobytes()) == (expected.words, expected.matrix.tobytes())
        assert vectors.summary.phrases == len(found)
    loaded = w2vcli.load(model)
    assert loaded.mean_vector("Secretary of State") == pytest.approx(loaded.mean_vector(["secretary_of_state"]))
    further = w2vcli.train([["Secretary", "of", "State", "spoke"]] * 9, start_from=model).summary
    assert (further.distinct, further.phrases) == (2, len(found))


def test_a_run_with_phrases_resumes(tmp_path):
    sentences, options = [line.split() for line in news()], TRAINING | {"dim": 4, "threads": 1, "epochs": 3}

    def stop(progress):
        if progress.stage == "training" and progress.epoch == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        w2vcli.train(sentences, tmp_path / "v.bin", checkpoint_every=0, on_progress=stop, **options)
    assert (tmp_path / "v.bin.checkpoint").exists()
    resumed = w2vcli.train(sentences, tmp_path / "v.bin", resume=True, **options)
    assert resumed.matrix.tobytes() == w2vcli.train(sentences, **options).matrix.tobytes()


def test_commands_with_saved_phrases(w2v, write):
    write("\n".join(news()))
    w2v("phrases", "corpus.txt", "--lowercase", "--connectors", "of,the", "--threshold", 10, "--save", "p.json")
    again = w2v("phrases", "-", "--use-phrases", "p.json", "-o", "-", input="The Lord of the Rings")
    assert again.stdout == "the lord_of_the_rings\n"
    w2v("vocab", "corpus.txt", "--lowercase")
    for options in (["--use-phrases", "p.json"], ["--phrases", "--phrase-threshold", 10]):
        assert "phrases" in w2v("train", *options, "--dim", 4, "--save-model", "m.w2v").stdout
        assert "new_york" in w2vcli.load("vectors.bin")
    assert json.loads(w2v("info", "m.w2v", "--json").stdout)["settings"]["use_phrases"] > 0
    assert "Give only one" in w2v("train", "--phrases", "--vocab", "vocab.txt", status=2).stderr
    assert "Add --phrases" in w2v("train", "corpus.txt", "--connectors", "of", status=2).stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Upgrade w2v"),
        ({"format": "other"}, "not a file of phrases"),
        ({"phrases": [[["a"], 1, 1, 1]]}, "no list of 2 to 5 words"),
        ({"phrases": [[["a", "of", "b"], 1, 1, 1], [["of", "course"], 1, 1, 1]]}, "starts or ends with a connector"),
    ],
)
def test_a_bad_file_of_phrases(write, change, message):
    stored = w2vcli.find_phrases([["a"]]).stored() | change
    with pytest.raises(w2vcli.W2VError, match=message):
        w2vcli.Phrases.load(write(json.dumps(stored)))

import gzip
import json
import math
from collections import Counter
from itertools import chain, pairwise
from pathlib import Path

import pytest

from tests.corpus.reference import small_buffers, zipf_text
from w2vcli.base.reading import Reading
from w2vcli.corpus import store
from w2vcli.corpus.phrases import join_phrases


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
    reading, output = Reading(min_count=3, lowercase=True), tmp_path / "out"
    with small_buffers(97):
        result = join_phrases(write(text), output, reading, threads=3, score=score, thresholds=thresholds, passes=3)
    assert output.read_text() == "".join(" ".join(line) + "\n" for line in lines)
    assert {(p.text, round(p.score, 6), p.found_in): p.count for p in result.phrases} == expected
    assert {phrase.found_in for phrase in result.phrases} >= {1, 2}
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

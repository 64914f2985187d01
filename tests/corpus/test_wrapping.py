import json
import random
import textwrap
import unicodedata
from unittest.mock import patch

import pytest

import w2vcli
from tests.corpus.reference import lines_of, read, small_buffers, tokenise
from w2vcli.base.errors import W2VError

WORDS = "a an of it the and was her not very good well-known house nothing remember carriage I Emma understanding"
WORDS = WORDS.split()


def sentence(rng, words=WORDS, low=3, high=25):
    return " ".join(rng.choices(words, k=rng.randint(low, high)))


def paragraphs(count, seed=0, words=WORDS):
    rng = random.Random(seed)
    return [
        " ".join(sentence(rng, words).capitalize() + rng.choice(".!?..") for _ in range(rng.randint(1, 8)))
        for _ in range(count)
    ]


def wrapped(texts, width=70, between="\n\n", **options):
    return between.join(textwrap.fill(text, width, **options) for text in texts) + "\n"


@pytest.mark.parametrize("width", [40, 72, 120])
@pytest.mark.parametrize(
    "style",
    [
        {},
        {"between": "\n", "initial_indent": "    "},
        {"initial_indent": "  ", "subsequent_indent": "  "},
        {"between": "\n\n\n", "initial_indent": "\t"},
    ],
    ids=["blank", "indent", "margin", "both"],
)
def test_the_same_as_a_paragraph_on_each_line(write, width, style):
    texts = paragraphs(300)
    expected, content = read(write("\n".join(texts))), wrapped(texts, width, **style).replace("\n", "\r\n")
    with small_buffers(999), patch("w2vcli.corpus.wrapping.PART_SIZE", 20_000):
        corpus = read(write(content), 2)
    assert lines_of(corpus) == lines_of(expected)
    assert (corpus.digest, expected.joined) == (expected.digest, 0)


@pytest.mark.parametrize(
    "texts",
    [
        [text.lower().translate(dict.fromkeys(b".!?")) for text in paragraphs(100)],
        paragraphs(100, words=["и", "он", "было", "очень", "хорошо", "дорога", "сказал", "никогда", "человек"]),
        paragraphs(100, words=[*WORDS, "him--and"]),
        paragraphs(4),
    ],
    ids=["unpunctuated", "cyrillic", "dashes", "short"],
)
def test_other_kinds_of_prose(write, texts):
    assert lines_of(read(write(wrapped(texts)))) == tokenise("\n".join(texts))


def test_decomposed_accents_take_no_room(write):
    text = wrapped(paragraphs(200, words=[*WORDS, "été", "répété", "Éléonore"]), between="\n")
    assert lines_of(read(write(unicodedata.normalize("NFD", text)))) == lines_of(read(write(text)))


def test_unmarked_paragraphs_end_at_their_short_lines(write):
    texts = [text for text in paragraphs(300) if len(textwrap.wrap(text, 70)[-1]) < 55]
    assert lines_of(read(write(wrapped(texts, between="\n")))) == tokenise("\n".join(texts))


def test_one_file_of_many_widths(write):
    books = [paragraphs(100, seed) for seed in range(4)]
    content = wrapped(books[0], 60) + "\n" + wrapped(books[1], 100) + "\n" + wrapped(books[2], 9999) + "\n"
    lines, expected = lines_of(read(write(content + wrapped(books[3], 72)))), tokenise("\n".join(map("\n".join, books)))
    assert sum(line in lines for line in expected) >= 0.98 * len(expected)


ITEMS = [f"item{number}" for number in range(300)]
NOT_WRAPPED = {
    "baskets": lambda rng: sentence(rng, ITEMS, 7, 9),
    "baskets of words": lambda rng: sentence(rng, WORDS[:-3], 8, 11),
    "walks": lambda rng: sentence(rng, list(map(str, range(2000))), 15, 15),
    "walks of words": lambda rng: sentence(rng, WORDS, 12, 12),
    "symbols": lambda rng: sentence(rng, "abcdefghijklm", 30, 30),
    "logs": lambda rng: f"info: {rng.choice(ITEMS)} left. Took {rng.randint(1, 999)} ms {sentence(rng, WORDS, 1, 2)}",
    "sentences": lambda rng: sentence(rng).capitalize() + ".",
    "even sentences": lambda rng: f"mr. {sentence(rng, WORDS, 30, 30)[:60].rsplit(' ', 1)[0]}.",
    "cut prose": lambda rng: f"{sentence(rng, WORDS, 2, 6)}. {sentence(rng, WORDS, 2, 30)}."[:70],
    "cut lines": lambda rng: sentence(rng, WORDS, 30, 30)[:70],
}


@pytest.mark.parametrize("kind", NOT_WRAPPED)
@pytest.mark.parametrize("count", [12, 30, 5000])
def test_other_lines_are_never_joined(write, kind, count):
    rng = random.Random(count)
    corpus = read(write("".join(NOT_WRAPPED[kind](rng) + "\n" for _ in range(count))))
    assert (corpus.lines, corpus.joined) == (count, 0)


def test_each_file_of_a_folder_is_judged_alone(write, tmp_path):
    rng, expected = random.Random(0), []
    for number in range(60):
        texts = paragraphs(8, number) if number % 2 else [NOT_WRAPPED["baskets"](rng) for _ in range(20)]
        write(wrapped(texts, 50 + number) if number % 2 else "\n".join(texts), f"books/{number:02}.txt")
        expected += texts
    assert lines_of(read(tmp_path / "books")) == tokenise("\n".join(expected))


def test_an_option_decides_either_way(write):
    assert lines_of(read(write("a\nb\n\nc\n  d\ne"), join_lines=True)) == [["a", "b"], ["c"], ["d", "e"]]
    assert lines_of(read(write(text := wrapped(paragraphs(30))), join_lines=False)) == tokenise(text)


@pytest.mark.parametrize("fault", [b"\xff", b"x" * 20_000], ids=len)
def test_a_fault_has_the_line_of_the_file(write, fault):
    text = wrapped(paragraphs(2000))
    with pytest.raises(W2VError, match=f"line {text.count(chr(10)) + 1:,}: "):
        read(write(text.encode() + fault))


def test_commands(w2v, write):
    text = wrapped(paragraphs(60))
    write(text)
    tiny = ("--dim", 4, "--epochs", 1)

    def lines(*args, **more):
        return json.loads(w2v("train", *args, *tiny, "--json", **more).stdout)["lines"]

    assert "wrapped lines into paragraphs" in w2v("train", "corpus.txt", *tiny).stdout
    assert "joined" not in w2v("word2vec", "-train", "corpus.txt", "-output", "c.txt", "-size", 4).stdout
    assert lines("-", input=text) == lines("corpus.txt", "--classic", "--join-lines") == 60
    w2v("vocab", "corpus.txt")
    assert lines() == lines("--hs") == 60
    assert lines("--classic") == lines("--whole-line") == lines("--no-join-lines") == len(tokenise(text))
    write(text + "more")
    assert "has changed" in w2v("train", "--classic", status=1).stderr


def test_token_lists_are_never_joined():
    lines = tokenise(wrapped(paragraphs(30)))
    assert w2vcli.train(lines, dim=4, epochs=1).summary.lines == len(lines)

import csv
import io
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.corpus.reference import counts_of, lines_of, read, small_buffers, tokenise
from w2vcli.base.errors import W2VError
from w2vcli.base.reading import Reading
from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.vectors.vocabulary import Vocabulary

AWKWARD = [
    *"aAb ,;\t\n\r\x0b\x1c\x85\xa0\u2028\u3000\ufeffΣİé\u0301\u0338=≠中、😀\ufe0f𐐀_7",
    "\r\n",
    "abcdefghijkl",
    "to be,  or Not " * 5,
]
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8", exclude_characters='\0"'), max_size=40)
SPLITS = [{}, {"words_only": True}, {"delimiter": ","}, {"delimiter": "\t"}, {"delimiter": "、"}]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tokens") / "corpus.txt"


@settings(max_examples=400)
@given(TEXTS.map("".join), st.sampled_from(SPLITS), st.booleans(), st.integers(1, 40), st.sampled_from([1, 3]))
def test_equals_the_plain_definition_wherever_buffers_end(path, text, split, lowercase, size, threads):
    assume(expected := tokenise(text, lowercase, **split))
    path.write_bytes(text.encode())
    with small_buffers(size):
        corpus = read(path, threads, lowercase=lowercase, **split)
    assert lines_of(corpus) == expected
    assert counts_of(corpus.vocabulary) == Counter(word for line in expected for word in line).most_common()
    assert (corpus.lines, corpus.tokens_read) == (len(expected), sum(map(len, expected)))


@pytest.mark.parametrize("words_only", [False, True])
def test_every_character(write, words_only):
    codes = [*range(1, 0xD800), *range(0xE000, 0x20100), *range(0x20100, sys.maxunicode + 1, 0x100)]
    text = "a".join(chr(code) + " " * (place % 20 == 0) for place, code in enumerate(codes))
    assert lines_of(read(write(text), words_only=words_only)) == tokenise(text, words_only=words_only)


@given(
    st.lists(st.lists(st.text('ab, "', max_size=5), max_size=4), max_size=4),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(1, 30),
)
def test_fields_as_a_spreadsheet_quotes_them(path, rows, quoting, size):
    assume(expected := [line for row in rows if (line := [field.strip() for field in row if field.strip()])])
    csv.writer(text := io.StringIO(), quoting=quoting).writerows(rows)
    path.write_bytes(text.getvalue().rstrip().encode())
    with small_buffers(size):
        assert lines_of(read(path, delimiter=",")) == expected


@given(st.text('a, "\n', min_size=8, max_size=25), st.integers(1, 9))
def test_stray_quotes_read_the_same_wherever_buffers_end(path, text, size):
    path.write_text("a," + text)
    expected = lines_of(read(path, delimiter=","))
    with small_buffers(size):
        assert lines_of(read(path, delimiter=",")) == expected


def test_a_quote_inside_a_name_is_kept(write):
    path = write('12" pizza, "Weird Al" Yankovic, "a, b"\n"open,c')
    assert lines_of(read(path, delimiter=",")) == [['12" pizza', '"Weird Al" Yankovic', "a, b"], ['"open', "c"]]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*AWKWARD, *"''’--_.,#@\"\xad\u200c1٣²"]), max_size=30).map("".join),
    st.sampled_from([*SPLITS, *[{"drop_punctuation": True}] * 5]),
    st.booleans(),
    st.integers(1, 40),
)
def test_split_gives_the_tokens_of_training(path, text, split, lowercase, size):
    path.write_bytes((text := text + "\nend").encode())
    with small_buffers(size):
        lines = lines_of(read(path, lowercase=lowercase, **split))
    assert Reading(lowercase=lowercase, **split).split(text) == [word for line in lines for word in line]


@pytest.mark.parametrize("split", ["words_only", "drop_punctuation"])
def test_split_agrees_on_every_character(write, split):
    text = "".join(f"1{chr(code)}2 " for code in [*range(14, 0xD800), *range(0xE000, 0x20100)])
    assert [Reading(**{split: True}).split(text)] == lines_of(read(write(text), **{split: True}))


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("“Don’t,” she said--'don't!'", "Don't she said don't"),
        ("new_york, _very_ well-known (#tag) @name: C# - x", "new_york very well-known #tag @name C x"),
        ("3.14, 1,000 at 10:30. End.Next 1. a,1", "3.14 1,000 at 10:30 End Next 1 a 1"),
        ("می\u200cخواهم، हिन्दी। col·lecció Sil\xadbe ❤️", "می\u200cخواهم हिन्दी col·lecció Silbe"),
        ("-" * 30_000 + "a," * 30_000, "a " * 30_000),
    ],
    ids=range(5),
)
def test_drop_punctuation(write, text, tokens):
    with small_buffers(20_001):
        assert lines_of(read(write(text), drop_punctuation=True)) == [tokens.split()]


@pytest.mark.parametrize("split", [{}, {"delimiter": " "}, {"drop_punctuation": True}])
def test_composed_and_decomposed_are_one_word(write, split):
    forms = ["caf\xe9", "cafe\u0301"]
    for source in (write(" ".join(forms)), [forms]):
        assert counts_of(read(source, **split).vocabulary) == [("caf\xe9", 2)]
        assert read(source, normalize=False, **split).vocabulary.words == forms


@pytest.mark.parametrize("role", ["vocabulary", "known"])
def test_earlier_words_match_in_either_form(role):
    old = Vocabulary(["e\u0301", "o\u0301", "\xf3"], np.array([30, 20, 10]))
    assert lines_of(read([["\xe9", "e\u0301", "o\u0301"]], **{role: old})) == [["e\u0301", "e\u0301", "\xf3"]]


def test_words_only(write):
    corpus = read(write("हिन्दी, «Café» cafe\u0301! ❤️love km²"), words_only=True, lowercase=True)
    assert lines_of(corpus) == [["हिन्दी", "café", "café", "love", "km²"]]


def test_tokens_stay_whole_and_distinct(write):
    alike = [
        base[:place] + "y" + base[place + 1 :]
        for size in range(1, 35)
        for base in ["x" * size]
        for place in range(size)
    ]
    tokens = ["中" * 40, "7", "007", "nan", "</s>", "x" * MAX_TOKEN_BYTES, *alike]
    assert counts_of(read(write(" ".join(tokens * 2))).vocabulary) == [(token, 2) for token in tokens]


@pytest.mark.parametrize("split", SPLITS[:3])
@pytest.mark.parametrize("size", [999, 1 << 19])
@pytest.mark.parametrize("token", ["x" * (MAX_TOKEN_BYTES + 1), "中" * 4000, "x" * 3_000_000], ids=len)
def test_a_long_token_is_refused_with_its_line(write, split, size, token):
    with small_buffers(size), pytest.raises(W2VError, match="line 3: a token is longer than the limit of 10,000"):
        read(write(f"a\r\n\r\n{token}\nb"), 2, **split)


def test_prose_without_spaces_is_fine_with_words_only(write):
    with small_buffers(50_000):
        assert counts_of(read(write("你好，世界。" * 20_000), words_only=True).vocabulary) == [
            ("你好", 20_000),
            ("世界", 20_000),
        ]

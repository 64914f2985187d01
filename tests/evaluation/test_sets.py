import pytest

from w2vcli.base.errors import W2VError
from w2vcli.evaluation.sets import read_analogies, read_pairs


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "set.txt").write_bytes(text.encode())
        return tmp_path / "set.txt"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "tiger cat 7.5\n007 nan 1",
        "\ufeff# A comment\r\ntiger\tcat\t7.5\r\n\r\n007\u00a0nan  1 \r\n",
        'Word 1,Word 2,Human (mean)\n"tiger", "cat", 7.5\n007,nan,1\n,,\n',
        "Bewertungen;;\nWort1;Wort2;Wert\ntiger;cat;7,5\n007;nan;1\n",
        "My ratings\ntiger\tcat\t7.5\n007\tnan\t1e0\n",
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\ntiger\tcat\tN\t7.5\t4\n007\tnan\t\t1\t2\n",
        "# Word 1\tWord 2\tHuman (mean)\tnote\ntiger\tcat\t7.5\tchecked\n007\tnan\t1\t\n",
        ",score,word1,word2\n0,7.5,tiger,cat\n1,1,007,nan\n",
        "word1,word2,mean(trimmed),sub1,sub2,mean\ntiger,cat,7,7,8,7.5\n007,nan,1,1,1,1\n",
        "Ratings, 2 May 2020,,\n,,\nleft,right,score\ntiger,cat,7.5\n007,nan,1\n",
        "0,tiger,cat,7.5\n1,007,nan,1\n",
        "tiger\tcat\tN\t7.5\tHYPERNYM\n007\tnan\tV\t1\tNONE\n",
        "tiger\tcat\t7.5\t7\t8\t9\t6\n007\tnan\t1\t1\t0\t2\n",
        "tiger cat 7,5\n007 nan 1,0\n",
    ],
)
def test_pairs_as_people_save_them(write, text):
    pairs = read_pairs(write(text))
    assert (pairs.words, pairs.ratings) == ([["tiger", "cat"], ["007", "nan"]], [7.5, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tb\tNaN\nc\td\t1", "line 1"),
        ("a b\nc d 1", "line 1"),
        ("a\tb\t\nc\td\t1", "line 1"),
        ("a,b,1\nc,d,7,5", "line 2"),
        ("a b 1\n\nc d inf", "line 3"),
        ("a b 1 2\nc d 3 4", "line 1"),
        ("word1 word2 score\n", "no word pairs"),
    ],
)
def test_damaged_pairs(write, text, message):
    with pytest.raises(W2VError, match=message):
        read_pairs(write(text))


@pytest.mark.parametrize(
    "text",
    [
        ": family\nman king woman queen\n",
        "\ufeff# A comment\r\n:family \r\n\r\n man\tking  woman\u3000queen",
        '": family",,,\nman,king,"woman",queen\n,,,',
        "word1,word2,word3,target\n: family\nman,king,woman,queen\n",
        ": family\nA;B;C;D\nman;king;woman;queen\n",
        "Our own four questions\n\n,type,word1,word2,word3,target\n0,family,man,king,woman,queen\n",
        "answer\tw2\tw1\tw3\tnote\tcategory\nqueen\tking\tman\twoman\t\tfamily\n",
    ],
)
def test_analogies_as_people_save_them(write, text):
    analogies = read_analogies(write(text))
    assert (analogies.questions, analogies.sections) == ([["man", "king", "woman", "queen"]], ["family"])


@pytest.mark.parametrize("text", ["w1 w2 w3 w4\nw2 w1 w4 w3", "a,b,c,d\nb,a,d,c"])
def test_words_that_look_like_a_header_are_asked(write, text):
    assert len(read_analogies(write(text)).questions) == 2


def test_related_pairs_are_asked_against_each_other(write):
    analogies = read_analogies(write("ox\toxen\nfish\tfish/fishes\n"))
    assert analogies.questions == [["ox", "oxen", "fish", "fish/fishes"], ["fish", "fish/fishes", "ox", "oxen"]]
    assert analogies.sections == ["set", "set"]
    assert len(read_analogies(write(": a\nb c\nd e\nf g\n: h\ni j\nk l\n")).questions) == 6 + 2


def test_unusual_words(write):
    questions = read_analogies(write(':) :( 1,000 "\nnew york\tusa\tparis\tfrance')).questions
    assert questions == [[":)", ":(", "1,000", '"'], ["new york", "usa", "paris", "france"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (": a\nb c d\n", "line 2"),
        (": a\n", "no questions"),
        ("e f\ng h i j\nk l m n", "line 1"),
        ("ox oxen\n" * 1001, "limit is 1,000"),
        ("word1,word2,word3,word4\nman,king,,queen", "line 2"),
    ],
    ids=range(5),
)
def test_damaged_analogies(write, text, message):
    with pytest.raises(W2VError, match=message):
        read_analogies(write(text))

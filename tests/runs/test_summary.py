import pytest

NAMES = ["cat", "dog", "horse", "mouse"]


@pytest.mark.parametrize(
    ("forms", "options", "hint"),
    [
        (["{}", "{}.", "“{}"], [], "only by punctuation: add --drop-punctuation"),
        (["{}", "{},", "X{}", "x{}"], [], "only by case or punctuation: add --lowercase --drop-punctuation"),
        (["{}", "{},", "X{}", "x{}"], ["--lowercase", "--drop-punctuation"], None),
        (["{}", "#{}", "{}_1"], [], None),
    ],
)
def test_the_summary_counts_files_and_suggests_options(w2v, write, forms, options, hint):
    for name in ("books/a", "books/b"):
        write(" ".join(form.format(word) for form in forms for word in NAMES * 3), name)
    shown = w2v("train", "books", "--dim", 4, *options).stdout
    assert "on 2 lines of 2 files" in shown
    assert hint in shown if hint else "hint" not in shown

import re
from pathlib import Path

import pytest
from click.shell_completion import ShellComplete

from w2vcli import __version__
from w2vcli.cli import SUMMARIES, main
from w2vcli.cli.reference import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text() == reference(), "run `make docs`"


@pytest.mark.parametrize("name", SUMMARIES)
def test_each_command_has_an_example(w2v, name):
    assert re.search(rf"Examples?:\n(.*\n)? +w2v {name} ", w2v(name, "--help").stdout)


def test_the_version_is_shown(w2v):
    assert __version__ in w2v("--version").stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_options_in_the_docs_exist(page):
    text, known = page.read_text(), reference()
    links = re.findall(r"\]\((?!http)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    typed = [option for line in re.findall(r"\bw2v [^\n`#|]*", text) for option in re.findall(r" (--[a-z-]+)", line)]
    assert [option for option in typed if not re.search(rf"{option}\b", known)] == []


def test_the_shell_completes_commands_options_and_files():
    def complete(*words):
        return ShellComplete(main, {}, "w2v", "_W2V_COMPLETE").get_completions(list(words[:-1]), words[-1])

    assert [item.value for item in complete("ne")] == ["neighbors"]
    assert [item.value for item in complete("train", "--whole")] == ["--whole-line"]
    assert [item.type for item in complete("train", "-o", "")] == ["file"]

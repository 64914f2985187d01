"""The package as users get it: from a wheel, read-only, and with a kernel cache that can't go stale."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
HUFFMAN = """
import logging, numpy
logging.basicConfig(level="INFO")
from w2vcli.vectors.huffman import build_tree
print(build_tree(numpy.array([3, 2, 1])).depths.sum())
"""


def python(folder, *args, **variables):
    """Run with the copy of the package that is in `folder`."""
    environment = os.environ | {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "1"} | variables
    result = subprocess.run([sys.executable, *args], cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(ROOT / "w2vcli", tmp_path / "w2vcli", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def test_a_wheel_trains_outside_the_checkout_and_writes_nothing_into_itself(tmp_path):
    python(ROOT, "-m", "hatchling", "build", "--target", "wheel", "--directory", str(tmp_path))
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    (tmp_path / "text").write_text("a b c\n" * 9)
    installed = set(site.rglob("*"))
    assert python(site, "-c", "import w2vcli; print(w2vcli.__file__)").stdout.startswith(str(site))
    python(site, "-m", "w2vcli", "train", "../text", "-o", "../v.txt", "--dim", "4")
    assert (tmp_path / "v.txt").read_text().startswith("3 4\n")
    assert set(site.rglob("*")) == installed


@pytest.mark.parametrize(
    ("edited", "stale"), [("vectors/huffman.py", True), ("base/jit/internals.py", True), ("cli/train.py", False)]
)
def test_an_edit_to_a_kernel_or_to_what_it_imports_makes_it_compile_again(copy, edited, stale):
    def compiles():
        return "Compiling" in python(copy, "-c", HUFFMAN, W2V_CACHE=str(copy / "cache")).stderr

    assert [compiles(), compiles()] == [True, False]
    with (copy / "w2vcli" / edited).open("a") as file:
        file.write("# edited\n")
    assert compiles() == stale


def test_kernels_work_with_nowhere_to_cache_them_and_with_a_damaged_cache(copy):
    assert python(copy, "-c", HUFFMAN, W2V_CACHE=os.devnull).stdout == "5\n"
    python(copy, "-c", HUFFMAN, W2V_CACHE=str(copy / "cache"))
    cut, zeroed = (copy / "cache").glob("kernels/*")
    cut.write_bytes(cut.read_bytes()[:500])
    with zeroed.open("r+b") as file:
        file.seek(512)
        file.write(bytes(4096))
    result = python(copy, "-c", HUFFMAN, W2V_CACHE=str(copy / "cache"))
    assert (result.stdout, "Compiling" in result.stderr) == ("5\n", True)


def test_no_help_imports_numba():
    code = """
import sys
from w2vcli.cli import SUMMARIES, main
main(["--help"], standalone_mode=False)
assert "numpy" not in sys.modules
for name in SUMMARIES:
    main([name, "--help"], standalone_mode=False)
print("numba" in sys.modules)
"""
    assert python(ROOT, "-c", code).stdout.endswith("False\n")

import shutil
from pathlib import Path

import pytest

import w2vcli
from w2vcli.base.jit import cache

PACKAGE = Path(w2vcli.__file__).parent
COMPILED = [path for path in (PACKAGE / "training/cpu").glob("*.py") if "from w2vcli.base.jit" in path.read_text()]
HOSTS = ("training/cpu/workspace.py", "training/cpu/tables.py")  # they only make the arrays
LAUNCHERS = ("w2vcli.training.cpu.hogwild", "w2vcli.training.cpu.replicas", "w2vcli.training.cpu.steps")


def fresh_hashes():
    cache._read.cache_clear()
    cache.hash_sources.cache_clear()
    return [cache.hash_sources(module) for module in LAUNCHERS]


@pytest.fixture
def copy(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_ROOT", tmp_path)
    yield shutil.copytree(PACKAGE, tmp_path / "w2vcli", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.undo()
    fresh_hashes()


def test_the_training_kernels_depend_on_every_file_that_is_compiled_into_them(copy):
    others = ["training/cpu/step.py", "training/constants.py", "training/sampling.py", "corpus/splitting.py"]
    others += [f"base/jit/{name}.py" for name in ("simd", "random", "parallel", "internals", "__init__")]
    names = {*others, *(path.relative_to(PACKAGE).as_posix() for path in COMPILED)} - {*HOSTS}
    assert len(names) > 15
    for name in sorted(names):
        before = fresh_hashes()
        with (copy / name).open("a") as file:
            file.write("# edited\n")
        assert fresh_hashes() != before, name

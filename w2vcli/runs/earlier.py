"""Opening what `--from` names, without holding its rows in memory beside the model that they go into."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from w2vcli.base.files import cache_folder
from w2vcli.base.machine import usable_memory
from w2vcli.vectors.formats.model import is_model_file, stream_model, write_model
from w2vcli.vectors.formats.reader import read_as_model
from w2vcli.vectors.model import Model, ModelStream
from w2vcli.vectors.vectors import Vectors

ROOM_TO_TRAIN = 3  # times the rows that were read: as inputs and outputs, with their padding and new words


@contextmanager
def open_earlier(start: Path | Vectors | None, near: Path | None) -> Iterator[ModelStream | None]:
    """Our own files are read as their rows are needed.

    Another format is read whole and, if memory is short, put aside in ours, in a temporary folder beside `near`.
    """
    if start is None:
        yield None
    elif isinstance(start, Vectors):
        yield ModelStream.of(start.as_model())
    elif is_model_file(start):
        yield stream_model(start)[0]
    elif not _is_short_of_memory(model := read_as_model(start)):
        yield ModelStream.of(model)
    else:
        with suppress(OSError):
            cache_folder().mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".w2v-", dir=near.parent if near else cache_folder()) as folder:
            write_model(model, aside := Path(folder) / "earlier")
            del model
            yield stream_model(aside)[0]


def _is_short_of_memory(model: Model) -> bool:
    return ROOM_TO_TRAIN * model.input_vectors.nbytes > usable_memory()

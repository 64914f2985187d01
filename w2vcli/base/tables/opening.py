"""Opening a table: CSV and its relatives, JSON Lines, Parquet, and Arrow's streams.

DuckDB guesses nothing here, and loads no extension. It reads a plain UTF-8 file in place. Anything else is first copied
to one in the temporary folder.
"""

import glob
import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from w2vcli.base.errors import W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.streams import display_name, open_bytes
from w2vcli.base.tables.checks import has_one_line_end
from w2vcli.base.tables.layout import SAMPLE_SIZE, find_layout, is_parquet, json_keys
from w2vcli.base.tables.reader import MAX_ROW_BYTES, QUOTINGS, Delimited, Json, Table, not_text

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_OPTIONS = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "enable_external_file_cache": False,
    "python_enable_replacements": False,
}
_TEXT_FILE = "$path, compression = 'uncompressed', hive_partitioning = false"
# In parallel, DuckDB guesses where rows start, and guesses wrong within quoted cells of many lines.
_CSV = f"""read_csv({_TEXT_FILE}, auto_detect = false, columns = $columns, header = $header, delim = $separator,
    quote = $quote, escape = $escape, strict_mode = true, max_line_size = {MAX_ROW_BYTES},
    buffer_size = {MAX_ROW_BYTES}, parallel = false)"""
_JSON = f"read_json_objects({_TEXT_FILE}, format = $format, maximum_object_size = {MAX_ROW_BYTES})"
_PARQUET = "read_parquet($path, hive_partitioning = false)"


class _ArrowStream:
    """A polars frame by its standard interface alone. If DuckDB knows it for one, it asks for pyarrow."""

    def __init__(self, frame: Any) -> None:
        self.__arrow_c_stream__ = frame.__arrow_c_stream__


def _copy(start: bytes | str, rest: IO[Any], folder: Path, name: str) -> Path:
    path = folder / "table"
    try:
        with path.open("wb") if isinstance(start, bytes) else path.open("w", encoding="utf-8", newline="") as file:
            file.write(start)  # type: ignore[arg-type]
            shutil.copyfileobj(rest, file, 1 << 18)
    except OSError as error:
        remedy = "Make room there, or name another folder in TMPDIR."
        raise W2VError(f"Can't unpack {name} into {folder.parent}: {error.strerror}. {remedy}") from error
    return path


def _delimited(name: str, connection: "DuckDBPyConnection", sample: str, column: str | None) -> Delimited:
    table = Delimited(name, connection)
    usual = find_layout(sample)
    layout = find_layout(sample, column) if column else None
    if column and usual and layout and not layout.may_have_header() and (layout.line > usual.line or column.isdigit()):
        layout = None  # the name is only a cell, and the rows above it are no title
    header = layout is not None or (usual is not None and usual.may_have_header())
    if not (layout := layout or usual):
        start = f"it starts {sample.strip().splitlines()[0][:60]!r}" if sample.strip() else "it is empty"
        remedy = "Name a CSV, TSV, JSON Lines or Parquet file, or leave out --column for plain text."
        raise W2VError(f"{name} has no header with a column {column!r}: {start}. {remedy}")
    table.names = layout.names if header else [str(place + 1) for place in range(layout.width)]
    table.rows, table.lines_above = _CSV, layout.line - 1
    columns = {f"c{place}": "VARCHAR" for place in range(layout.width)}
    table.parameters = {"columns": columns, "header": header, "separator": layout.separator, **QUOTINGS[0]}
    return table


def _from_file(
    path: PathLike, connection: "DuckDBPyConnection", folder: Path, column: str | None, encoding: str, errors: str
) -> Table:
    name, table, sample = display_name(path), None, ""
    with open_bytes(path) as stream:
        in_place = stream.seekable()
        if is_parquet(stream.peek(8)):
            table = Table(name, connection)
            table.rows = _PARQUET
            file = Path(path) if in_place else _copy(b"", stream, folder, name)
        else:
            text = io.TextIOWrapper(stream, encoding, errors)
            try:
                sample = text.read(SAMPLE_SIZE + 1)
                marked, sample = sample.startswith("\ufeff"), sample.removeprefix("\ufeff")
                if "\0" in sample and errors == "strict":
                    raise UnicodeError
                in_place = (
                    in_place and (encoding, errors, marked) == ("utf-8", "strict", False) and text.newlines != "\r"
                )
                if (keys := json_keys(sample)) is not None:
                    table = Json(name, connection)
                    table.names, table.rows = keys, _JSON
                    lines = "newline_delimited" if re.match(r"\s*\{.*\}\s*\n", sample) else "unstructured"
                    table.parameters["format"] = "array" if sample.lstrip().startswith("[") else lines
                else:
                    table = _delimited(name, connection, sample, column)
                    sample = "".join(islice(io.StringIO(sample), table.lines_above, None))
                    in_place = in_place and not table.lines_above and has_one_line_end(Path(path))
                file = Path(path) if in_place else _copy(sample, text, folder, name)
            except UnicodeError:
                raise W2VError(f"{name}: {not_text(encoding)}") from None
    table.parameters["path"] = glob.escape(str(file.resolve()))
    if isinstance(table, Delimited):
        table.settle_quotes(file, sample)
    return table


@contextmanager
def open_table(
    source: Any, column: str | None = None, *, encoding: str = "utf-8", errors: str = "strict", threads: int = 1
) -> Iterator[Table]:
    """A path, "-", or an object with Arrow's stream interface. Within the block, DuckDB's errors become W2VErrors.

    `column` is a name that the header should hold, which settles where that is. Delimited text with no header has the
    columns "1", "2" and so on.
    """
    import duckdb

    in_memory = hasattr(source, "__arrow_c_stream__")
    with tempfile.TemporaryDirectory(prefix="w2v-") as folder:
        options: dict[str, Any] = _OPTIONS | {"threads": threads, "temp_directory": str(Path(folder, "spill"))}
        with duckdb.connect(config=options) as connection:
            table = Table("The table" if in_memory else display_name(source), connection)
            try:
                connection.execute("SET enable_progress_bar = false; SET streaming_buffer_size = '8MB'")
                if in_memory:
                    connection.register(table.rows, _ArrowStream(source) if hasattr(source, "lazy") else source)
                else:
                    table = _from_file(source, connection, Path(folder), column, encoding, errors)
                if type(table) is Table:
                    table.names = [about[0] for about in table.execute(f"FROM {table.rows} LIMIT 0").description]
                yield table
            except duckdb.Error as error:
                raise W2VError(table.explain(str(error))) from error
            except RuntimeError as error:  # DuckDB wraps what a signal handler raises
                raise error.__cause__ or error from None

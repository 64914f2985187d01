"""Querying a table of any size through DuckDB. Paths and names reach it as parameters, and columns go by place."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from w2vcli.base.errors import W2VError
from w2vcli.base.machine import require_memory
from w2vcli.base.tables.checks import line_at, unclosed_quote
from w2vcli.base.tables.layout import NO_SEPARATOR, list_names

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MAX_ROW_BYTES = 1 << 24
FIRST_MEMORY_LIMIT = 1 << 27
BATCH_SIZE = 1 << 19  # characters

QUOTINGS = ({"quote": '"', "escape": '"'}, {"quote": '"', "escape": "\\"}, {"quote": "", "escape": ""})


def _as_spelt(column: str, names: list[str]) -> str:
    """Case matters only between names that differ in nothing else."""
    alike = [name for name in names if name.casefold() == column.casefold()]
    return alike[0] if len(alike) == 1 else column


def place_of(column: str, names: list[str], table: str) -> int:
    """Where a column is among the names of a table."""
    column = _as_spelt(column, names)
    if names.count(column) > 1:
        raise W2VError(f"{table} has {names.count(column)} columns named {column!r}. Rename all but one.")
    if column not in names:
        raise W2VError(f"{table} has no column {column!r}. Name one of its columns: {list_names(names)}.")
    return names.index(column)


def _joined(tokens: str) -> str:
    return f"""CASE WHEN regexp_matches(list_aggregate({tokens}, 'string_agg', ''), '[\\x00\\x01]')
        THEN error('a token holds the control character U+0000 or U+0001')
        ELSE list_aggregate({tokens}, 'string_agg', chr(0)) END"""


class Column(NamedTuple):
    sql: str  # a VARCHAR or, with `lists`, what `text` makes one of
    lists: bool
    floats: bool = False
    text: str = "cell"  # an expression in `cell`, which parts the tokens of a list by U+0000


class Table:
    """Rows to query, in the file's order. Use `open_table`."""

    def __init__(self, name: str, connection: "DuckDBPyConnection") -> None:
        self.name = name
        self.connection = connection
        self.names: list[str] = []
        self.rows = "frame"  # what follows FROM
        self.parameters: dict[str, Any] = {}
        self.memory_limit = FIRST_MEMORY_LIMIT

    def execute(self, sql: str) -> "DuckDBPyConnection":
        used = {name: self.parameters[name] for name in re.findall(r"\$(\w+)", sql)}
        return self.connection.execute(sql, used)

    def column(self, name: str) -> Column:
        """A column as text, or as lists of text."""
        place = place_of(name, self.names, self.name)
        sql = f"#{place + 1}"
        kind = self.execute(f"SELECT {sql} FROM {self.rows} LIMIT 0").description[0][1]
        if lists := kind.id in ("list", "array"):
            kind = kind.children[0][1]  # type: ignore[assignment]
        if kind.id in ("list", "array", "struct", "map", "union") or (lists and kind.id in ("float", "double")):
            what = f"lists of {kind}" if lists else kind
            raise W2VError(f"The column {name!r} of {self.name} holds {what}. Name one of text, or of lists of tokens.")
        if kind.id == "blob":
            sql = f"list_transform({sql}, lambda item: decode(item))" if lists else f"decode({sql})"
        if lists:
            return Column(f"CAST({sql} AS VARCHAR[])", True, text=_joined("cell"))
        return Column(f"CAST({sql} AS VARCHAR)", False, kind.id in ("float", "double"))

    def batches(self, column: Column, sql: str) -> Iterator[list[str]]:
        """For each row, an expression in `cell` that gives text and never NULL."""
        return self._stream(f"SELECT {sql} FROM (SELECT {column.sql} AS cell FROM {self.rows})")

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        """DuckDB keeps what it has read until it meets its limit. So that is low, and raised if the rows need more."""
        import duckdb

        try:
            self.connection.execute(f"SET memory_limit = '{self.memory_limit}B'")
            yield
        except duckdb.Error as error:
            short = re.search("Out of Memory|could not allocate|failed to (allocate|pin)", str(error))
            if not short or "max_temp_directory_size" in str(error):
                raise
            self.memory_limit *= 2
            require_memory(self.memory_limit, f"Reading the long rows of {self.name}", "Split them.")

    def run(self, query: str) -> list[tuple[Any, ...]]:
        """A query over all the rows, with a short result."""
        while True:
            with self._attempt():
                return self.execute(query).fetchall()

    def write(self, query: str, target: Path, options: str) -> None:
        """Save the result of a query, in its order. `options` are those of DuckDB's COPY."""
        self.parameters["target"] = str(target)
        self.run(f"COPY ({query}) TO $target ({options})")

    def _stream(self, query: str) -> Iterator[list[str]]:
        done, size = 0, 16
        while True:
            with self._attempt():
                result = self.execute(query + f" OFFSET {done}" * bool(done))
                while cells := [row[0] for row in result.fetchmany(size)]:
                    yield cells
                    done, some = done + len(cells), cells[:: len(cells) // 64 + 1]
                    size = min(4 * size, BATCH_SIZE * len(some) // (sum(map(len, some)) + 16 * len(some)) + 1)
                return

    def explain(self, problem: str) -> str:
        """A message for one of DuckDB's."""
        if "No space left" in problem or "max_temp_directory_size" in problem:
            return f"The temporary folder has no room for {self.name}. Make room, or name another folder in TMPDIR."
        problem = re.sub(r'^[\w ]+ Error: | (in file|file) ["\'].*?["\']', "", problem.partition("\n")[0])
        return f"{self.name} can't be read as a table: {problem.rstrip('. ')}. Mend it, or export it again."


class Json(Table):
    def column(self, name: str) -> Column:
        key = f"key{len(self.parameters)}"
        name = _as_spelt(name, self.names)
        self.parameters[key] = "/" + name.replace("~", "~0").replace("/", "~1")
        kind, text = f"json_type(json, ${key})", f"json_extract_string(json, ${key})"
        first = self.execute(f"SELECT {kind} FROM {self.rows} WHERE {kind} <> 'NULL' LIMIT 1").fetchall()
        if not first:
            place_of(name, self.names, self.name)
        self.parameters[f"{key}_fault"] = f"every {name!r} must be text, or every one a list of tokens, unlike "
        fault = f"error(${key}_fault || left({text}, 60))"
        if first != [("ARRAY",)]:  # types are asked for only in doubt, since that parses the row again
            nested = f"CASE WHEN {text}[1] IN ('[', '{{') THEN {kind} IN ('ARRAY', 'OBJECT') END"
            return Column(f"CASE WHEN {nested} THEN {fault} ELSE {text} END", False)
        nested = f"list_has_any(json_type({text}, '$[*]'), ['ARRAY', 'OBJECT'])"
        tokens = _joined(f"""from_json_strict({text}, '["VARCHAR"]')""")
        self.parameters[f"{key}_shape"] = json.dumps({name: ["VARCHAR"]})
        quick = f"list_aggregate(struct_extract_at(json_transform(json, ${key}_shape), 1), 'string_agg', chr(0))"
        # That parses a row only once. It is right unless a token is itself a list or an object, or holds a control.
        plain = r"NOT (contains(line, '[') OR contains(line, '{') OR contains(json, '\u000'))"
        plain += rf" OR NOT regexp_matches({text}, '[\[,][\[{{]|\\u000[01]')"
        quick = f"list_transform([{quick}], lambda line: CASE WHEN {plain} THEN line END)[1]"
        return Column(f"coalesce({quick}, CASE WHEN {nested} THEN {fault} ELSE {tokens} END)", True)


class Delimited(Table):
    lines_above = 0  # those that DuckDB doesn't see

    def settle_quotes(self, file: Path, sample: str) -> None:
        """Tab-separated files often have quotes that are only text, and some files escape theirs with a backslash.

        Only the whole file can tell. Any other has CSV's quotes, and needs no such pass.
        """
        import duckdb

        separator, quotings = self.parameters["separator"], [QUOTINGS[0]]
        quotings += [QUOTINGS[1]] * ('\\"' in sample)
        quotings += [QUOTINGS[2]] * (separator in ("\t", "|", NO_SEPARATOR))
        opened = [
            unclosed_quote(file, separator, quoting["escape"]) if quoting["quote"] else None for quoting in quotings
        ]
        if not (quotings := [quoting for quoting, place in zip(quotings, opened, strict=True) if place is None]):
            line = line_at(file, opened[0] or 0) + self.lines_above  # DuckDB would drop the rest without a word
            remedy = "Close it, or if the file is cut off, copy it again."
            raise W2VError(f"{self.name}, line {line:,}: a quote opens a cell, and none closes it. {remedy}")
        furthest, best = -1, quotings[0]
        for quoting in quotings if len(quotings) > 1 else ():
            self.parameters |= quoting
            try:
                self.run(f"SELECT count(#1) FROM {self.rows}")
                return
            except duckdb.InvalidInputException as error:
                if (row := _row_of(str(error))) > furthest:
                    furthest, best = row, quoting
        self.parameters |= best

    def column(self, name: str) -> Column:
        return Column(f"#{place_of(name, self.names, self.name) + 1}", False)

    def write(self, query: str, target: Path, options: str) -> None:
        """Only one thread reads. If there were more, DuckDB would hold back all the rows, and spill them."""
        self.execute("SET threads = 1")
        super().write(query, target, options)

    def explain(self, problem: str) -> str:
        if not (row := _row_of(problem)):
            return super().explain(problem)
        start = re.search(r"Original Line: \n*(.{0,40})", problem)
        place = f"{self.name}, row {row + self.lines_above:,}" + (f", which starts {start[1]!r}" if start else "")
        if "Expected Number of Columns" in problem:
            remedy = "Mend the row: a cell that holds a separator or a line break needs quotes around it."
            return f"{place}: this row does not have {len(self.names)} cells, as the others do. {remedy}"
        if "Maximum line size" in problem:
            return f"{place}: a row is over the limit of {MAX_ROW_BYTES:,} bytes. Close its quote, or split its text."
        if "unterminated quote" in problem:
            return f'{place}: a quoted cell does not end at a separator. Close it, and write a quote within it as "".'
        if "Invalid unicode" in problem:
            return f"{place}: {not_text('utf-8')}"
        return f"{place}: this row can't be read. Mend it, or export the table again."


def _row_of(problem: str) -> int:
    found = re.search(r"CSV Error on Line: (\d+)", problem)
    return int(found[1]) if found else 0


def not_text(encoding: str) -> str:
    return (
        f"this is not {encoding} text. Name its encoding (such as --encoding cp1252 or utf-16), "
        "or add --replace-invalid for a few stray bytes."
    )

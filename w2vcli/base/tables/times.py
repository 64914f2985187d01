"""Putting a column of text in the order of time: as numbers, or as dates in the spellings that its cells show."""

import functools
import re

from w2vcli.base.errors import W2VError
from w2vcli.base.reading import DATE_ORDERS
from w2vcli.base.tables.reader import Table

_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_WORDS = {name: code for names, code in ((_MONTHS, "%B"), (_DAYS, "%A")) for name in names.split()}
_WORDS |= {name[:3]: code.lower() for name, code in _WORDS.items()}
_FILLERS = ("t", "z", "utc", "gmt", "at", "st", "nd", "rd", "th")
_CLOCK = re.compile(
    r"(?i)(?<!\d)\d\d?:\d\d(:\d\d)?(?:([.,])\d+)?(?:(\s?)[ap]m)?(?:(\s?(?:GMT|UTC)?)[+-]\d\d:?(?:\d\d)?)?"
)


def _clock_format(clock: re.Match[str]) -> str:
    seconds, point, before_half, before_zone = clock.groups()
    text = ("%H" if before_half is None else "%I") + ":%M" + ":%S" * bool(seconds) + f"{point}%n" * bool(point)
    return text + f"{before_half}%p" * (before_half is not None) + f"{before_zone}%z" * (before_zone is not None)


def _date_fields(numbers: list[str], named_month: bool, order: str) -> list[str]:
    lengths = list(map(len, numbers))
    if lengths in ([], [8]):
        return ["%Y%m%d"] * len(numbers)
    if lengths[0] == 4:
        order = "ymd"
    elif named_month:
        order = "dmy"
    elif len(numbers) == 2:
        order = "my" if lengths[1] == 4 else ""
    elif order == "ymd" and lengths[0] != 2:
        return []
    fields = order.replace("m", "") if named_month else order
    return ["%Y" if field == "y" and size == 4 else f"%{field}" for field, size in zip(fields, lengths, strict=False)]


def _formats_of(time: str, order: str) -> list[str]:
    """For strptime, if this is like a date or a time of day. `order` settles what the cell itself does not."""
    clock = _CLOCK.search(time)
    date = time.replace(clock[0], "\0", 1) if clock else time
    numbers, words = re.findall(r"\d+", date), re.findall("[a-z]+", date.lower())
    fields = _date_fields(numbers, any(_WORDS.get(word) in ("%b", "%B") for word in words), order)
    if "%" in time or len(fields) != len(numbers) or not (clock or numbers) or set(words) - {*_WORDS, *_FILLERS}:
        return []
    date = re.sub(r"\d+|[A-Za-z]+", lambda part: fields.pop(0) if part[0].isdigit() else _word(part[0]), date)
    spelling = date.replace("\0", _clock_format(clock)) if clock else date
    short_year = re.sub("(?<=[^:])%Y", "%y", spelling)  # first, since %Y would take 10 for the year 10
    return list(dict.fromkeys([short_year, spelling]))


def _word(word: str) -> str:
    return _WORDS.get(word.lower(), word)


def _parsed(formats: tuple[str, ...]) -> str:
    quoted = ", ".join("'" + spelling.replace("'", "''") + "'" for spelling in formats)
    return f"try_strptime(time, [{quoted}])" if formats else "NULL"


def sort_keys(table: Table, date_order: str | None, what: str) -> str:
    """SQL that sorts by the table's column `time`, which has no NULL. `what` names that column in a message."""

    @functools.cache
    def first(condition: str) -> str | None:
        rows = table.execute(f"SELECT time FROM {table.rows} WHERE {condition} LIMIT 1").fetchall()
        return rows[0][0] if rows else None

    if (no_number := first("TRY_CAST(time AS DOUBLE) IS NULL")) is None:
        return "CAST(time AS DOUBLE), TRY_CAST(time AS BIGINT)"  # a double rounds nanoseconds
    readings: dict[str, str] = {}
    unread = []
    for order in [date_order] if date_order else DATE_ORDERS:
        formats: tuple[str, ...] = ()
        while (time := first(f"{_parsed(formats)} IS NULL")) is not None:
            if not (new := [spelling for spelling in _formats_of(time, order) if spelling not in formats]):
                unread.append(time if formats or _formats_of(time, order) else no_number)
                break
            formats += tuple(new)
        else:
            readings.setdefault(_parsed(formats), order)
    if not readings:
        cells = " and ".join(f"{time!r:.60}" for time in list(dict.fromkeys(unread))[:2])
        raise W2VError(
            f"{what} must hold only numbers, or only dates in one order of day and month, and it has {cells}. "
            "Write such cells as in 2024-12-31 23:59:00."
        )
    chosen, *others = readings
    for other in others:
        steps = f"SELECT time, {other} AS now, lag({other}) OVER (ORDER BY {chosen}) AS before FROM times"
        times = f"WITH times AS (SELECT DISTINCT time FROM {table.rows})"
        for (time,) in table.execute(f"{times} SELECT time FROM ({steps}) WHERE now < before LIMIT 1").fetchall():
            options = " or ".join(f"--date-order {order}" for order in readings.values())
            raise W2VError(f"{what} has dates such as {time!r}, whose day, month and year are unclear. Add {options}.")
    return chosen

import gzip
import logging
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from w2vcli.base.errors import W2VError
from w2vcli.base.reading import Reading
from w2vcli.corpus import events, read_corpus


def sessions(source, order="time", threads=2, **options):
    reading = Reading(**{"column": "item", "group": "user", "order": order, "min_count": 1} | options)
    corpus = read_corpus(source, reading, threads=threads)
    lines = np.split(corpus.tokens, np.flatnonzero(corpus.tokens < 0)[:-1] + 1)
    return [[corpus.vocabulary.words[item] for item in line[:-1]] for line in lines]


def log_of(times):
    """The items are the places of the times, and the rows are backwards."""
    return "user,item,time\n" + "".join(reversed([f'u,{place},"{time}"\n' for place, time in enumerate(times)]))


LOG = 'user,item,time\n7,"oat, milk",10\n007,007,1\n7, jam ,9\n007,NA,1\n7,"say ""hi""\nthere",10\n'
SESSIONS = [["007", "NA"], ["jam", "oat, milk", 'say "hi" there']]


def test_groups_are_sorted_by_time_and_ties_keep_their_order(write):
    assert sessions(write(LOG)) == SESSIONS
    assert sessions(write(LOG), order=None) == [["007", "NA"], ["oat, milk", "jam", 'say "hi" there']]


@pytest.mark.parametrize(
    "saved", [LOG.replace("\n", "\r\n").encode("utf-8-sig"), gzip.compress(LOG.encode()), f"Sales\n\n{LOG}".encode()]
)
def test_a_log_is_read_however_it_was_saved(write, saved):
    assert sessions(write(saved)) == SESSIONS


def test_a_group_may_span_files_of_any_format(write, tmp_path):
    write("time;item;user\n2;b;u\n1;x;v\n", "log/1[a].csv")
    write('{"user": "u", "item": "c", "time": 2}\n{"user": "u", "item": null, "time": 2}\n', "log/2.jsonl")
    pd.DataFrame({"user": ["u"], "item": ["a"], "time": [1.5]}).to_parquet(tmp_path / "log/3.parquet")
    write("", "log/_SUCCESS")
    assert sessions(tmp_path / "log") == [["a", "b", "c"], ["x"]]


def test_rows_with_an_empty_cell_are_counted_and_skipped(write, caplog):
    caplog.set_level(logging.INFO, "w2vcli")
    assert sessions(write("user,item,time\nu,a,1\n,b,2\nu, ,3\nu,c,\nu,d,NA\nu,e,5\n")) == [["a", "e"]]
    assert "Skipping 4 of 6 rows" in caplog.text


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_keep_whole_numbers_whole(frame):
    times = [datetime(2020, 1, day) for day in (3, 2, 1, 4)]
    assert sessions(frame({"user": [1, 1, 1, 2], "item": [5.0, float("nan"), 7.0, 5.0], "time": times})) == [
        ["7", "5"],
        ["5"],
    ]


def test_times_in_a_frame_may_have_a_zone():
    times = pd.to_datetime(["2020-10-25 01:10Z", "2020-10-25 00:50Z"]).tz_convert("Europe/Paris")
    assert sessions(pd.DataFrame({"user": "u", "item": pd.Categorical(["b", "a"]), "time": times})) == [["a", "b"]]


SPELLINGS = ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y/%m/%d %I:%M %p", "%m/%d/%Y %H:%M", "%d.%m.%Y %H:%M:%S"]
SPELLINGS += ["%m/%d/%y %I:%M:%S %p", "%d-%b-%y %H:%M", "%B %d, %Y at %I:%M%p", "%a, %d %b %Y %H:%M:%S GMT"]
SPELLINGS += ["%d/%b/%Y:%H:%M:%S +0200", "%a %b %d %H:%M:%S +0000 %Y", "%Y%m%dT%H:%M", "%Y-%m-%d %H:%M:%S,%f UTC"]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_usual_spellings_of_dates(write, spelling):
    times = [(datetime(1999, 12, 1) + step * timedelta(days=3, hours=7)).strftime(spelling) for step in range(60)]
    assert sessions(write(log_of(times))) == [list(map(str, range(60)))]


@pytest.mark.parametrize(
    "times",
    [
        ["-1", "2", "2.5", "10", "1e3"],
        ["1700000000000000001", "1700000000000000002"],
        ["2020-01-01T03:00:00+02:00", "2020-01-01T01:30:00Z", "2020-01-01 01:30:00.000000001+00", "2020-01-02"],
        ["9:05", "10:00:30", "1:00 PM"],
        ["12/1/2010 8:26", "12/1/2010 10:03"],  # both readings give this order
        ["2019-12", "2020-01"],
    ],
)
def test_times_that_do_not_sort_as_text(write, times):
    assert sessions(write(log_of(times))) == [list(map(str, range(len(times))))]


def test_ambiguous_dates_need_their_order(write):
    log = write(log_of(["02/01/2020", "01/02/2020"]))
    with pytest.raises(W2VError, match="--date-order dmy or --date-order mdy"):
        sessions(log)
    assert sessions(log, date_order="dmy") == [["0", "1"]]
    assert sessions(log, date_order="mdy") == [["1", "0"]]


@pytest.mark.parametrize(
    ("times", "shown"),
    [(["1", "soon", "2"], "'soon'"), (["13/01/2020", "01/13/2020"], "'13/01/2020'"), (["2020-02-30"], "'2020-02-30'")],
)
def test_a_cell_that_is_no_time_is_shown(write, times, shown):
    with pytest.raises(W2VError, match=f"'time' must hold.*{shown}"):
        sessions(write(log_of(times)))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (LOG, {"group": "client"}, "no column 'client'.*'user'"),
        (LOG, {"group": None}, "--order needs --group"),
        (LOG, {"group": "item"}, "Name two columns"),
        ("user,item,time\n,a,1\n", {}, "no events"),
        ('user,item,time\nu,"a,1\nu,b,2\n', {}, "none closes it"),
        ('{"user": 1, "item": ["a"], "time": 1}\n', {}, "holds lists"),
    ],
)
def test_mistakes_are_named(write, content, options, message):
    with pytest.raises(W2VError, match=message):
        sessions(write(content), **options)


def test_a_long_log_in_any_order_gives_the_same_sessions(monkeypatch):
    monkeypatch.setattr(events, "SORT_MEMORY", 0)
    rows = np.random.default_rng(0).permutation(300_000)
    found = sessions(pl.DataFrame({"user": rows % 1000, "item": rows % 997, "time": rows}))
    expected = [[str(row % 997) for row in range(int(user), 300_000, 1000)] for user in sorted(map(str, range(1000)))]
    assert found == expected


@pytest.mark.parametrize("order", ["time", None])
def test_a_log_sorted_in_parts_has_the_same_sessions_on_any_threads(monkeypatch, write, tmp_path, order):
    random = np.random.default_rng(0)
    for name in "ab":
        rows = random.integers((60, 500, 4), size=(400, 3))  # so few times that most are ties
        write("user,item,time\n" + "".join(f"{user},{item},{time}\n" for user, item, time in rows), f"log/{name}.csv")
    whole = sessions(tmp_path / "log", order)
    monkeypatch.setattr(events, "PART_EVENTS", 70)
    in_parts = sessions(tmp_path / "log", order, threads=8)
    assert in_parts != whole
    assert sorted(in_parts) == sorted(whole)
    assert in_parts == sessions(tmp_path / "log", order, threads=1)

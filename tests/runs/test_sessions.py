import json
import logging
import shlex
from collections import Counter

import numpy as np
import optuna
import pytest

import w2vcli
from w2vcli.evaluation import sessions as scoring
from w2vcli.runs import held_out, tuning

SMALL = {"dim": 16, "threads": 1}
EVENTS = ["log.csv", "--column", "item", "--group", "user", "--order", "time"]


def walks(count=400):
    """Each item is followed by one of the next three."""
    random = np.random.default_rng(0)
    steps = (np.cumsum([random.integers(60), *random.integers(1, 4, random.integers(1, 12))]) for _ in range(count))
    return [[f"i{item % 60}" for item in session] for session in steps]


SESSIONS = walks()
KNOWN = [session[:-1] if len(session) > 3 else session for session in SESSIONS]
ASKED = [session for session in SESSIONS if len(session) > 3]


@pytest.fixture
def log(write):
    rows = (f"{user},{item},{time}\n" for user, session in enumerate(SESSIONS) for time, item in enumerate(session))
    write("user,item,time\n" + "".join(rows), "log.csv")


def test_scores_match_a_plain_count(monkeypatch):
    monkeypatch.setattr(scoring, "STEP", 50)
    vectors = w2vcli.train(KNOWN, **SMALL)
    report = w2vcli.score_sessions(vectors, SESSIONS, top=3)
    near = Counter(
        (a, b) for line in KNOWN for i, a in enumerate(line) for j, b in enumerate(line) if 0 < abs(i - j) < 6
    )
    counts = Counter(item for line in KNOWN for item in line)
    whole = Counter(item for line in SESSIONS for item in line)
    popular = sorted(whole, key=lambda item: (-counts[item], -whole[item]))
    rankers = {
        "model": lambda item: [word for word, _ in vectors.recommend(item)],
        "co-occurrence": lambda item: [b for b in sorted(popular, key=lambda b: -near[item, b]) if b != item],
        "popularity": lambda item: [other for other in popular if other != item],
    }
    assert (report.sessions, report.retrained) == (len(ASKED), False)
    for score, (method, rank) in zip(report.scores, rankers.items(), strict=False):
        answers = [(rank(session[-2])[:3], session[-1]) for session in ASKED]
        gains = np.array([1 / np.log2(2 + found.index(last)) if last in found else 0 for found, last in answers])
        hits = np.mean(gains > 0)
        assert (score.method, score.recent) == (method, 1)
        assert (score.hit_rate, score.ndcg) == pytest.approx((hits, gains.mean()))
        assert score.hit_rate_error == pytest.approx((hits * (1 - hits) / len(ASKED)) ** 0.5)


def test_a_model_that_has_seen_the_answers_is_trained_again_without_them():
    options = SMALL | {"epochs": 5, "sample": 0}
    report = w2vcli.score_sessions(w2vcli.train(SESSIONS, **options), SESSIONS, threads=1)
    fair = w2vcli.score_sessions(w2vcli.train(KNOWN, **options), SESSIONS)
    assert report.retrained
    assert report.scores[0].hit_rate == pytest.approx(fair.scores[0].hit_rate, abs=0.06)


def test_eval_reads_as_training_did_and_always_shows_the_baselines(w2v, write, log):
    w2v("train", *EVENTS, "--dim", 16)
    w2v("convert", "vectors.bin", "plain.txt")
    assert json.loads(w2v("eval", "--sessions", "log.csv", "--json").stdout)["retrained"]
    write("".join(" ".join(session) + "\n" for session in SESSIONS[:50]), "new.txt")
    assert "--trained-on" in w2v("eval", "--sessions", "new.txt").stderr
    assert "--trained-on" not in w2v("eval", "--sessions", "new.txt", "--trained-on", "log.csv").stderr
    table = w2v("eval", "vectors.bin", "plain.txt", "--sessions", "new.txt").stdout.splitlines()
    assert [row.split("\t")[0] for row in table[1:5]] == [
        "vectors.bin",
        "plain.txt by cosine",
        "co-occurrence",
        "popularity",
    ]
    assert "--sessions" in w2v("eval", "--group", "user", status=2).stderr
    assert "two items" in w2v("eval", "--sessions", write("i1\ni2\n"), status=1).stderr


@pytest.fixture
def few_trials(monkeypatch):
    """A clock that moves a second with each trial, so that no result depends on the machine's speed."""
    now, ask = [0.0], optuna.Study.ask
    monkeypatch.setattr(tuning, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    monkeypatch.setattr(tuning, "GRACE", 1e9)
    monkeypatch.setattr(optuna.Study, "ask", lambda *args: now.insert(0, now[0] + 1) or ask(*args))


def test_tune_prints_a_command_that_runs(w2v, log, few_trials):
    level = optuna.logging.get_verbosity()
    result = w2v("tune", *EVENTS, "--dim=8", "--no-shuffle", "--seconds", 6)
    *table, command = result.stdout.splitlines()
    assert table[0].split("\t") == ["measure", "tuned", "defaults", "co-occurrence", "popularity"]
    assert (command.count("--dim"), "--no-shuffle" in command, "--seconds" in command) == (1, True, False)
    assert "× 8" in w2v(*shlex.split(command)[1:]).stdout
    assert optuna.logging.get_verbosity() == level == logging.INFO
    assert "study" not in result.stderr


def test_the_search_reads_once_and_chooses_by_its_own_half(monkeypatch, few_trials):
    merits, choose = [], held_out.choose_task

    def watched(*args):
        task = choose(*args)

        def score(vectors, half):
            if half is held_out.SEARCH:
                merits.append(vectors.as_model().settings.lr)
            return {"rate": merits[-1] if half is held_out.SEARCH else -merits[-1]}

        return held_out.Task(task.corpus, held_out.HeldOut("", score))

    monkeypatch.setattr(tuning, "choose_task", watched)
    found = w2vcli.tune(iter(SESSIONS), seconds=8, **SMALL)
    assert found.options["lr"] == max(merits) == -found.scores["tuned"]["rate"]
    assert found.scores["defaults"]["rate"] == -merits[0]


def test_tune_takes_an_evaluation_set(write, few_trials):
    pairs = write(
        "".join(f"i{item} i{item + gap} {30 - gap}\n" for item in range(20) for gap in (1, 5, 25)), "near.txt"
    )
    assert w2vcli.tune(SESSIONS, pairs=pairs, seconds=3, **SMALL).scores["tuned"]["near Spearman"] > 0.5
    with pytest.raises(w2vcli.W2VError, match="--analogies"):
        w2vcli.tune(SESSIONS[:20])

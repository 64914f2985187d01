"""What `tune` trains on and scores on. Held-out data has two halves: one guides the search, and one judges it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.progress import OnProgress
from w2vcli.corpus import Corpus, read_corpus
from w2vcli.corpus.graphs import read_graph, walk_graph
from w2vcli.corpus.reader import recounted
from w2vcli.evaluation import Sets, evaluate, links, sessions
from w2vcli.evaluation.labels import LabelScore, score_labels
from w2vcli.runs.inputs import Choice
from w2vcli.vectors.vectors import Vectors

SEARCH, UNSEEN = slice(0, None, 2), slice(1, None, 2)
FEWEST_SESSIONS, MOST_SESSIONS = 100, 20_000
TOP = 10

Measures = dict[str, float]  # higher is better, and the search raises their mean


@dataclass(frozen=True)
class HeldOut:
    description: str
    score: Callable[[Vectors, slice], Measures]  # on SEARCH or UNSEEN
    baselines: Callable[[Vectors], dict[str, Measures]] = lambda _: {}  # on UNSEEN, whichever vectors are given


class Task(NamedTuple):
    corpus: Callable[[dict[str, Any]], Corpus]  # from changes to the options of a graph's walks
    held_out: HeldOut


def _by_method(scores: Iterable[sessions.SessionScore]) -> dict[str, Measures]:
    methods: dict[str, Measures] = {}
    for score in scores:
        measures = methods.setdefault(score.method, {})
        measures[f"hit@{TOP} from {score.recent}"] = score.hit_rate
        measures[f"NDCG@{TOP} from {score.recent}"] = score.ndcg
    return methods


def _of_sessions(known: Corpus, questions: list[sessions.Question], threads: int) -> HeldOut:
    if len(questions) < FEWEST_SESSIONS:
        raise W2VError(
            f"Tuning on the last items of sessions needs {FEWEST_SESSIONS} long ones, and there are {len(questions)}. "
            "For text, name what to score on with --analogies or --pairs."
        )
    return HeldOut(
        f"the last items of {len(questions[UNSEEN]):,} sessions",
        lambda vectors, half: _by_method(sessions.score_vectors(vectors, questions[half], TOP, threads))["model"],
        lambda _: _by_method(sessions.score_baselines(known.vocabulary, known.tokens, questions[UNSEEN], TOP, threads)),
    )


def _of_links(asked: links.Links) -> HeldOut:
    return HeldOut(
        f"{asked[UNSEEN].truth.sum():,} edges",
        lambda vectors, half: {"link AUC": links.score_vectors(vectors, asked[half])["model"]},
        lambda _: {method: {"link AUC": auc} for method, auc in links.score_baselines(asked[UNSEEN]).items()},
    )


def _of_labels(pairs: list[tuple[str, str]]) -> HeldOut:
    def scores(vectors: Vectors, half: slice) -> list[LabelScore]:
        nodes = set(sorted({node for node, _ in pairs})[half])
        return score_labels(vectors, [pair for pair in pairs if pair[0] in nodes]).scores

    def measures(score: LabelScore) -> Measures:
        return {"micro-F1": score.micro_f1, "macro-F1": score.macro_f1}

    return HeldOut(
        "the labels of half of the nodes",
        lambda vectors, half: measures(scores(vectors, half)[0]),
        lambda vectors: {score.method: measures(score) for score in scores(vectors, UNSEEN)[1:]},
    )


def _of_sets(sets: Sets, threads: int) -> HeldOut:
    def score(vectors: Vectors, half: slice) -> Measures:
        asked = sets.analogies
        analogies = asked and replace(asked, questions=asked.questions[half], sections=asked.sections[half])
        pairs = [replace(each, words=each.words[half], ratings=each.ratings[half]) for each in sets.pairs]
        if (analogies and not analogies.questions) or not all(each.words for each in pairs):
            raise W2VError("An evaluation set has only one line, so it can't be halved. Give a longer one.")
        scores = evaluate(vectors, Sets(analogies, pairs), threads=threads)
        found = {"analogies": scores.analogies.accuracy} if scores.analogies else {}
        found |= {f"{name} Spearman": each.spearman for name, each in scores.pairs.items()}
        for name in (name for name, value in found.items() if value is None):
            raise W2VError(f"The corpus has too few of the words for the measure {name!r}. Leave that set out.")
        return {name: value or 0.0 for name, value in found.items()}

    return HeldOut("half of each evaluation set", score)


def choose_task(
    choice: Choice, sets: Sets, labels: list[tuple[str, str]] | None, seed: int, threads: int, on_progress: OnProgress
) -> Task:
    """Read the input. With no `sets` or `labels` to score on, some of it is held out."""
    if sets and labels is not None:
        raise SettingsError("The search has one aim. Give --labels, or else --analogies and --pairs.")
    held = _of_labels(labels) if labels is not None else _of_sets(sets, threads) if sets else None
    reading = choice.reading
    if walking := reading.walking:
        graph = read_graph(choice.source, walking, reading, threads=threads, on_progress=on_progress)
        if not held or walking.hold_out:
            graph, edges = graph.hold_out(walking.hold_out or links.HELD_OUT)
            held = held or _of_links(links.draw_links(graph, edges))
        plain = replace(walking, hold_out=0.0)
        return Task(lambda changes: walk_graph(graph, replace(plain, **changes), seed=seed, threads=threads), held)
    counted = reading if held else replace(reading, min_count=1, max_vocab=None)
    corpus = read_corpus(choice.source, counted, threads=threads, on_progress=on_progress)
    if not held:
        tokens, questions = sessions.hold_out(corpus.vocabulary.words, corpus.tokens, MOST_SESSIONS)
        corpus = recounted(corpus, tokens, reading)
        held = _of_sessions(corpus, questions, threads)
    return Task(lambda _: corpus, held)

"""What `tune` trains on and scores on. Held-out data has two halves: one guides the search, and one judges it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from w2vcli.base.errors import W2VError
from w2vcli.base.progress import OnProgress
from w2vcli.base.reading import Reading
from w2vcli.corpus import Corpus, read_corpus
from w2vcli.corpus.reader import recounted
from w2vcli.evaluation import Sets, evaluate, sessions
from w2vcli.runs.inputs import Choice
from w2vcli.vectors.vectors import Vectors

SEARCH, UNSEEN = slice(0, None, 2), slice(1, None, 2)
FEWEST_SESSIONS, MOST_SESSIONS = 100, 20_000
TOP = 10

Measures = dict[str, float]  # higher is better, and the search raises their mean


@dataclass(frozen=True)
class Task:
    corpus: Corpus
    reading: Reading
    description: str  # of what is held out
    score: Callable[[Vectors, slice], Measures]  # on SEARCH or UNSEEN
    baselines: Callable[[], dict[str, Measures]] = dict  # on UNSEEN


def _by_method(scores: Iterable[sessions.SessionScore]) -> dict[str, Measures]:
    methods: dict[str, Measures] = {}
    for score in scores:
        measures = methods.setdefault(score.method, {})
        measures[f"hit@{TOP} from {score.recent}"] = score.hit_rate
        measures[f"NDCG@{TOP} from {score.recent}"] = score.ndcg
    return methods


def _of_sessions(whole: Corpus, reading: Reading, threads: int) -> Task:
    """`whole` has every item, however rare."""
    tokens, questions = sessions.hold_out(whole.vocabulary.words, whole.tokens, MOST_SESSIONS)
    if len(questions) < FEWEST_SESSIONS:
        raise W2VError(
            f"Tuning on the last items of sessions needs {FEWEST_SESSIONS} long ones, and there are {len(questions)}. "
            "For text, name what to score on with --analogies or --pairs."
        )
    known = recounted(whole, tokens, reading)
    return Task(
        known,
        reading,
        f"the last items of {len(questions[UNSEEN]):,} sessions",
        lambda vectors, half: _by_method(sessions.score_vectors(vectors, questions[half], TOP, threads))["model"],
        lambda: _by_method(sessions.score_baselines(known.vocabulary, known.tokens, questions[UNSEEN], TOP, threads)),
    )


def _of_sets(corpus: Corpus, reading: Reading, sets: Sets, threads: int) -> Task:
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

    return Task(corpus, reading, "half of each evaluation set", score)


def choose_task(choice: Choice, sets: Sets, threads: int, on_progress: OnProgress) -> Task:
    reading = choice.reading if sets else replace(choice.reading, min_count=1, max_vocab=None)
    corpus = read_corpus(choice.source, reading, threads=threads, on_progress=on_progress)
    return _of_sets(corpus, reading, sets, threads) if sets else _of_sessions(corpus, choice.reading, threads)

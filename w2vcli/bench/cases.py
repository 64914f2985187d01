"""The table behind `w2v bench commands`: each command, its Python call, and what the peers offer for the same job.

Cases name their inputs by the file names in `files.MAKERS`. The vector files' words are w0, w1 and so on, and the
corpus has w0 too.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from w2vcli.bench import trainers
from w2vcli.bench.trainers import Task


@dataclass(frozen=True)
class Case:
    """In Python code, the last line is the call that is timed, and the lines before prepare it."""

    command: str  # the arguments of w2v
    call: str  # with w2vcli imported
    gensim: str = ""  # with `gensim.models` imported
    programs: dict[str, str] = field(default_factory=dict)  # the arguments of each, by the name given with --peer

    @property
    def reads_vectors(self) -> bool:
        return " vectors." in self.command or "'vectors." in self.call

    @property
    def imports(self) -> str:
        """w2vcli imports on first use. gensim's imports are not timed, so neither are ours."""
        modules = "w2vcli.vectors.vectors" + ", w2vcli.runs.run, w2vcli.runs.sessions" * (not self.reads_vectors)
        return "; ".join([f"import {modules}", *re.findall(r"w2vcli\.\w+(?=\()", self.call)])


HELP, CLICK_AND_RICH = "help", "import click, rich.console, rich.table"
GENSIM_IMPORTS = "from gensim.models import *"

_LOAD = "v = w2vcli.load('vectors.bin')\n"
_KEYED = "v = KeyedVectors.load_word2vec_format('vectors.bin', binary=True)\n"
_SOME = "['w1', 'w2', 'w3']"
_LISTS = "lists = [line.split() for line in open('corpus.txt', encoding='utf-8')]\n"
_LINES = "word2vec.LineSentence('corpus.txt')"
_WRITE = "open('out/text', 'w', encoding='utf-8').writelines(' '.join(line) + '\\n' for line in {})"
_MODEL, _THEIRS = "v = w2vcli.load('earlier.w2v')\n", "m = Word2Vec.load('earlier.gensim')\n"
_TEXTS = "(row['text'].split() for row in csv.DictReader(open('table.csv', encoding='utf-8')))"
_SESSIONS = (
    "pandas.read_csv('events.csv', dtype={'item': str}, na_filter=False).sort_values('time', kind='stable')"
    ".groupby('user').item.agg(list).tolist()"
)
_WALKS = """import itertools, random
def walks(near):
    for a, b in map(str.split, open('edges.txt')): near.setdefault(a, []).append(b); near.setdefault(b, []).append(a)
    return [list(itertools.accumulate(range(79), lambda at, _: random.choice(near[at]), initial=a)) for a in near]
"""
_PROCRUSTES = """import scipy.linalg
def changed(a, b):
    x, y = (side.vectors_for_all(a.index_to_key).get_normed_vectors() for side in (a, b))
    cosines = (x * (y @ scipy.linalg.orthogonal_procrustes(y, x)[0])).sum(axis=1)
    return [side.most_similar(a.index_to_key[row]) for row in cosines.argsort()[:20] for side in (a, b)]
"""
_SAVE = ".wv.save_word2vec_format('out/v.bin', binary=True)"


def cases(threads: int) -> dict[str, Case]:
    """Training is one epoch at the C program's settings."""

    def task(mode: str) -> Task:
        return Task(trainers.classic(mode, epochs=1), 5, threads)

    def c_flags(mode: str) -> str:
        return " ".join(f"-{name} {value}" for name, value in trainers.word2vec_flags(task(mode)).items())

    def options(mode: str, **changes: object) -> str:
        return f"**{trainers.gensim_options(task(mode)) | changes}"

    def train(flags: str = "", keywords: str = "", corpus: str = "corpus.txt", **peers: Any) -> Case:
        ours = Case(
            f"train {corpus} -o out/v.bin --classic --epochs 1 --threads {threads} {flags}",
            f"w2vcli.train('{corpus}', 'out/v.bin', classic=True, epochs=1, threads={threads}, {keywords})",
        )
        return replace(ours, **peers)

    def word2vec(mode: str, corpus: str = "corpus.txt", **changes: object) -> str:
        return f"Word2Vec(corpus_file='{corpus}', {options(mode, **changes)}){_SAVE}"

    def drop_in(call: str) -> Case:
        return Case("", f"from w2vcli.gensim import *\n{_LISTS}{call}", _LISTS + call)

    def count(corpus: str, gensim: str, flags: str = "", keywords: str = "") -> Case:
        reading = f"w2vcli.base.reading.Reading({keywords})"
        return Case(
            f"vocab {corpus} -o out/vocab.txt --threads {threads} {flags}",
            f"w2vcli.corpus.count_corpus('{corpus}', {reading}, threads={threads})",
            gensim,
        )

    return {
        "vocab": replace(
            count("corpus.txt", "Word2Vec().scan_vocab(corpus_file='corpus.txt')"),
            programs={"word2vec": "-train corpus.txt -save-vocab out/vocab.txt"},
        ),
        "column": count("table.csv", f"import csv\nWord2Vec().scan_vocab({_TEXTS})", "--column text", "column='text'"),
        "json-lists": count(
            "lists.jsonl",
            "import json\nWord2Vec().scan_vocab(json.loads(row)['text'] for row in open('lists.jsonl'))",
            "--column text",
            "column='text'",
        ),
        "wrapped": count(
            "wrapped.txt",
            "Word2Vec().scan_vocab(map(str.split, open('wrapped.txt', encoding='utf-8').read().split('\\n\\n')))",
        ),
        "drop-punctuation": count(
            "corpus.txt",
            "from gensim.utils import simple_preprocess\n"
            "Word2Vec().scan_vocab(map(simple_preprocess, open('corpus.txt', encoding='utf-8')))",
            "--lowercase --drop-punctuation",
            "lowercase=True, drop_punctuation=True",
        ),
        "train": train(gensim=word2vec("sg"), programs={"word2vec": c_flags("sg")}),
        "train-lists": Case(
            "",
            f"{_LISTS}w2vcli.train(lists, classic=True, epochs=1, threads={threads})",
            f"{_LISTS}Word2Vec(lists, {options('sg')})",
        ),
        "gensim-word2vec": drop_in(f"Word2Vec(lists, {options('sg')})"),
        "gensim-fasttext": drop_in(f"FastText(lists, {options('subwords', bucket=200_000)})"),
        "word2vec": Case(f"word2vec {c_flags('cbow')}", "", word2vec("cbow"), {"word2vec": c_flags("cbow")}),
        "subwords": train(
            "--subwords --sample 1e-4 --lr 0.05 --format fasttext",
            "subwords=True, sample=1e-4, lr=0.05, format='fasttext'",
            gensim=f"fasttext.save_facebook_model(FastText(corpus_file='corpus.txt', {options('subwords')}), 'out/v')",
            programs={trainers.FASTTEXT: " ".join(trainers.fasttext("", task("subwords")))},
        ),
        "from": train(
            "--from earlier.w2v",
            "start_from='earlier.w2v'",
            gensim="m = Word2Vec.load('earlier.gensim'); m.build_vocab(corpus_file='corpus.txt', update=True); "
            f"m.train(corpus_file='corpus.txt', total_words=m.corpus_total_words, epochs=1); m{_SAVE}",
        ),
        "baskets": train(
            "--whole-line",
            "whole_line=True",
            "baskets.txt",
            gensim=word2vec("sg", "baskets.txt", window=100, shrink_windows=False),
        ),
        "train-column": train(
            "--column text",
            "column='text'",
            "table.csv",
            gensim=f"import csv\nWord2Vec(list({_TEXTS}), {options('sg')}){_SAVE}",
        ),
        "events": train(
            "--column item --group user --order time",
            "column='item', group='user', order='time'",
            "events.csv",
            gensim=f"import pandas\nWord2Vec({_SESSIONS}, {options('sg')}){_SAVE}",
        ),
        "graph": train(
            "--graph --walks 1",
            "graph=True, walks=1",
            "edges.txt",
            gensim=f"{_WALKS}Word2Vec(walks({{}}), {options('sg', min_count=1)}){_SAVE}",
        ),
        "eval-labels": Case(
            "eval graph.w2v --labels labels.txt", "v = w2vcli.load('graph.w2v')\nw2vcli.score_labels(v, 'labels.txt')"
        ),
        "eval-edges": Case(
            "eval graph.w2v --edges edges.txt", "v = w2vcli.load('graph.w2v')\nw2vcli.score_edges(v, 'edges.txt')"
        ),
        "tune": Case(  # so short a search is its fixed cost: reading, the defaults, and the baselines
            f"tune baskets.txt --seconds 0.001 --epochs 1 --threads {threads}",
            f"w2vcli.tune('baskets.txt', seconds=0.001, epochs=1, threads={threads})",
        ),
        "recommend": Case(  # `can_recommend` reads the output vectors, as gensim's `load` does
            "recommend w0 --vectors earlier.w2v",
            f"{_MODEL}v.can_recommend\nv.recommend('w0')",
            f"{_THEIRS}m.predict_output_word(['w0'])",
        ),
        "recommend-all": Case(
            "recommend --all --vectors earlier.w2v",
            f"{_MODEL}for found in v.recommend_all(): pass",
            f"{_THEIRS}for word in m.wv.index_to_key: m.predict_output_word([word])",
        ),
        "eval-sessions": Case(
            "eval earlier.w2v --sessions baskets.txt", f"{_MODEL}w2vcli.score_sessions(v, 'baskets.txt')"
        ),
        "reproducible": train("--reproducible", "reproducible=True", gensim=word2vec("sg", workers=1)),
        "phrases": Case(
            f"phrases corpus.txt -o out/text --threads {threads}",
            f"w2vcli.find_phrases('corpus.txt', 'out/text', threads={threads})",
            _WRITE.format(f"Phrases({_LINES}, threshold=100).freeze()[{_LINES}]"),
            {"word2phrase": "-train corpus.txt -output out/text"},
        ),
        "use-phrases": Case(
            f"phrases corpus.txt --use-phrases phrases.json -o out/text --threads {threads}",
            "p = w2vcli.Phrases.load('phrases.json')\n"
            f"w2vcli.find_phrases('corpus.txt', 'out/text', use_phrases=p, threads={threads})",
            "p = phrases.FrozenPhrases.load('phrases.gensim')\n" + _WRITE.format(f"p[{_LINES}]"),
        ),
        "train-phrases": train(
            "--phrases",
            "phrases=True",
            gensim=f"Word2Vec(list(Phrases({_LINES}, threshold=100).freeze()[{_LINES}]), {options('sg')}){_SAVE}",
        ),
        "embed": Case(
            f"embed documents.txt --vectors earlier.w2v -o out/d.npy --threads {threads}",
            f"{_MODEL}w2vcli.embed(v, 'documents.txt', 'out/d.npy', threads={threads})",
            "import numpy; v = Word2Vec.load('earlier.gensim').wv\nlines = word2vec.LineSentence('documents.txt'); "
            "numpy.save('out/d', [v.get_mean_vector(line, pre_normalize=False) for line in lines])",
        ),
        "stability": Case(  # the whole corpus and two halves
            f"stability corpus.txt w0 --runs 2 --classic --epochs 1 --threads {threads}",
            f"w2vcli.stability('corpus.txt', 'w0', runs=2, classic=True, epochs=1, threads={threads})",
            f"lists = list({_LINES}); [Word2Vec(part + lists[-20:], {options('sg')}).wv.most_similar('w0') "
            "for part in (lists, lists[::2], lists[1::2])]",
        ),
        "compare": Case(
            "compare vectors.bin vectors.bin",
            f"{_LOAD}w2vcli.compare(v, v).changed()",
            f"{_PROCRUSTES}{_KEYED * 2}changed(v, v)",
        ),
        "neighbors": Case(
            "neighbors w1 --vectors vectors.bin", f"{_LOAD}v.neighbors('w1')", f"{_KEYED}v.most_similar('w1')"
        ),
        "neighbors-all": Case(
            "neighbors --all --vectors vectors.bin",
            f"{_LOAD}for found in v.all_neighbors(): pass",
            f"{_KEYED}for word in v.index_to_key: v.most_similar(word)",
        ),
        "analogy": Case(
            "analogy w1 w2 w3 --vectors vectors.bin",
            f"{_LOAD}v.analogy('w1', 'w2', 'w3')",
            f"{_KEYED}v.most_similar(['w2', 'w3'], ['w1'])",
        ),
        "similarity": Case(
            "similarity w1 w2 --vectors vectors.bin",
            f"{_LOAD}v.similarity('w1', 'w2')",
            f"{_KEYED}v.similarity('w1', 'w2')",
        ),
        "eval": Case(
            "eval vectors.bin --analogies questions.txt",
            f"from w2vcli.evaluation import *\n{_LOAD}evaluate(v, read_sets(['questions.txt']))",
            f"{_KEYED}v.evaluate_word_analogies('questions.txt', restrict_vocab=30000)",
        ),
        "eval-pairs": Case(
            "eval vectors.bin --pairs pairs.txt",
            f"from w2vcli.evaluation import *\n{_LOAD}evaluate(v, read_sets(pairs=['pairs.txt']))",
            f"{_KEYED}v.evaluate_word_pairs('pairs.txt')",
        ),
        "odd-one-out": Case("", f"{_LOAD}v.odd_one_out({_SOME})", f"{_KEYED}v.doesnt_match({_SOME})"),
        "mean-vector": Case("", f"{_LOAD}v.mean_vector({_SOME})", f"{_KEYED}v.get_mean_vector({_SOME})"),
        "read-binary": Case("", _LOAD.strip(), _KEYED.strip()),
        "read-text": Case(
            "info vectors.txt",
            "w2vcli.load('vectors.txt')",
            "KeyedVectors.load_word2vec_format('vectors.txt')",
        ),
        "write-text": Case(
            "convert vectors.bin out/v.txt",
            f"{_LOAD}v.save('out/v.txt')",
            f"{_KEYED}v.save_word2vec_format('out/v.txt')",
        ),
        "convert": Case(
            "convert vectors.bin out/v.npy",
            f"{_LOAD}v.save('out/v.npy')",
            f"import numpy\n{_KEYED}numpy.save('out/v', v.vectors); numpy.savetxt('out/w', v.index_to_key, '%s')",
        ),
        "info": Case(
            "info vectors.bin",
            "from w2vcli.vectors.formats.describe import describe\ndescribe('vectors.bin')",
            _KEYED.strip(),
        ),
        "plot": Case("plot map w1 w2 w3 --vectors vectors.bin --plot out/map.png", ""),
        HELP: Case("--help", ""),
    }


NAMES = tuple(cases(1))

"""The table behind `w2v bench commands`: each command, its Python call, and what the peers offer for the same job.

Cases name their inputs by the file names in `commands.MAKERS`. The vector files' words are w0, w1 and so on.
"""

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
        return "import w2vcli.api, w2vcli.vectors.vectors" + (
            "" if self.reads_vectors else ", w2vcli.runs.run, w2vcli.runs.embedding, w2vcli.runs.sessions"
        )


HELP, CLICK_AND_RICH = "help", "import click, rich.console, rich.table"
GENSIM_IMPORTS = "from gensim.models import *"

_LOAD = "v = w2vcli.load('vectors.bin')\n"
_KEYED = "v = KeyedVectors.load_word2vec_format('vectors.bin', binary=True)\n"
_LISTS = "lists = [line.split() for line in open('corpus.txt', encoding='utf-8')]\n"
_LINES = "word2vec.LineSentence('corpus.txt')"
_WRITE = "open('out/text', 'w', encoding='utf-8').writelines(' '.join(line) + '\\n' for line in {})"
_BASKETS = "baskets = [line.split() for line in open('baskets.txt', encoding='utf-8')]\n"
_EVENTS = (  # each basket's rows lie far apart
    f"{_BASKETS}import csv\nwith open('out/log.csv', 'w', encoding='utf-8', newline='') as file:\n"
    "    rows = sorted((time, user, item) for user, items in enumerate(baskets) for time, item in enumerate(items))\n"
    "    csv.writer(file).writerows([('time', 'user', 'item'), *rows])\n"
)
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
        "column": count(
            "table.csv",
            "import csv\nrows = csv.DictReader(open('table.csv', encoding='utf-8')); "
            "Word2Vec().scan_vocab(row['text'].split() for row in rows)",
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
        "events": Case(
            "",
            f"{_EVENTS}w2vcli.train('out/log.csv', column='item', group='user', order='time', classic=True, epochs=1, "
            f"threads={threads})",
            f"{_EVENTS}import pandas\nlog = pandas.read_csv('out/log.csv', dtype={{'item': str}}, na_filter=False); "
            "log = log.sort_values('time', kind='stable').groupby('user').item.agg(list); "
            f"Word2Vec(log.tolist(), {options('sg')})",
        ),
        "graph": Case(
            "",
            f"{_BASKETS}edges = [basket[:2] for basket in baskets if len(basket) > 1]\n"
            f"w2vcli.train(edges, graph=True, walks=1, threads={threads})",
        ),
        "tune": Case(  # so short a search is its fixed cost: reading, the defaults, and the baselines
            f"tune baskets.txt --seconds 0.001 --epochs 1 --threads {threads}",
            f"w2vcli.tune('baskets.txt', seconds=0.001, epochs=1, threads={threads})",
        ),
        "recommend": Case(
            "recommend --all --vectors earlier.w2v",
            "v = w2vcli.load('earlier.w2v')\nfor found in v.recommend_all(): pass",
            "m = Word2Vec.load('earlier.gensim')\nfor word in m.wv.index_to_key: m.predict_output_word([word])",
        ),
        "eval-sessions": Case(
            "eval earlier.w2v --sessions baskets.txt",
            "v = w2vcli.load('earlier.w2v')\nw2vcli.score_sessions(v, 'baskets.txt')",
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
            "v = w2vcli.load('earlier.w2v')\n"
            f"w2vcli.runs.embedding.embed(v, 'documents.txt', 'out/d.npy', threads={threads})",
            "import numpy; v = Word2Vec.load('earlier.gensim').wv\nlines = word2vec.LineSentence('documents.txt'); "
            "numpy.save('out/d', [v.get_mean_vector(line, pre_normalize=False) for line in lines])",
        ),
        "stability": Case(  # the whole corpus and two halves
            f"stability marked.txt w0 --runs 2 --classic --epochs 1 --threads {threads}",
            "import w2vcli.runs.stability\n"
            f"w2vcli.stability('marked.txt', 'w0', runs=2, classic=True, epochs=1, threads={threads})",
        ),
        "compare": Case(
            "compare vectors.bin vectors.bin",
            f"import w2vcli.evaluation.comparison\n{_LOAD}w2vcli.compare(v, v).changed()",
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

"""The one way in for text: any corpus is read once, and becomes a vocabulary and an array of word ids."""

from w2vcli.corpus.reader import Corpus, Counts, count_corpus, read_corpus
from w2vcli.corpus.sources import Source, corpus_files, file_names
from w2vcli.corpus.splitting import LINE_END

__all__ = ["LINE_END", "Corpus", "Counts", "Source", "corpus_files", "count_corpus", "file_names", "read_corpus"]

"""gensim's `Word2Vec` and `FastText`, on our kernels."""

from importlib.util import find_spec

if not find_spec("gensim"):
    raise ModuleNotFoundError("w2vcli.gensim needs gensim. Install it: pip install 'gensim>=4.4'", name="gensim")

from w2vcli.gensim.models import FastText, Word2Vec, patch_gensim, unpatch_gensim

__all__ = ["FastText", "Word2Vec", "patch_gensim", "unpatch_gensim"]

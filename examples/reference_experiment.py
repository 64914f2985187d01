"""Rerun the experiment of a published NumPy study, and print its figures beside ours.

The study trained skip-gram with hierarchical softmax on the first 2,000,000 tokens of text8: minimum count 5, no
subsampling, window 5, 100 dimensions, one pass, rate 0.025. Its times come from another machine. The training alone is

    w2v train text8 --classic --max-tokens 2000000 --hs --sample 0 --epochs 1 --lr 0.025
"""

import argparse
import sys
from pathlib import Path

from w2vcli.base.reading import Reading
from w2vcli.base.settings import Settings
from w2vcli.bench.losses import compare_losses
from w2vcli.corpus import read_corpus
from w2vcli.runs.inputs import Choice
from w2vcli.training.trainer import Trainer, show_duration
from w2vcli.vectors.huffman import build_tree
from w2vcli.vectors.vectors import Vectors

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("corpus", nargs="?", default="text8", help="by default ./text8, which `w2v fetch text8` downloads")
path = Path(parser.parse_args().corpus)
if not path.exists():
    sys.exit(f"{path} does not exist. Name a corpus, or download text8 with `w2v fetch text8`.")

reading = Reading(max_tokens=2_000_000, min_count=5)
settings = Settings(classic=True, hs=True, sample=0, window=5, dim=100, epochs=1, lr=0.025)
corpus = read_corpus(path, reading, threads=1)
words = corpus.vocabulary.words
if missing := {"three", "four", "man", "king", "woman"} - set(words):
    sys.exit(f"The experiment needs English text, and the vocabulary of {path} lacks {', '.join(sorted(missing))}.")
depths = dict(zip(words, build_tree(corpus.vocabulary.counts).depths, strict=True))

trainer = Trainer(corpus, settings, reading, threads=1)
before = Vectors.of(trainer.model).similarity("three", "four")
losses, loss_so_far, pairs_so_far = [], 0.0, 0
for step in trainer.slices():
    loss, _, pairs = trainer.state.totals[0]
    if pairs - pairs_so_far >= 500_000 or (step.done == trainer.total and not losses):
        losses.append((loss - loss_so_far) / (pairs - pairs_so_far))
        loss_so_far, pairs_so_far = loss, pairs
vectors = Vectors.of(trainer.model)
softmax, tree, _ = compare_losses(Choice(path, reading), 20_000).losses

paths = ", ".join(f"{word} {depths[word]}" for word in ("the", "of", "king", "zebra") if word in depths)
later = losses[1:] or losses
rows = [
    ("", "A published NumPy study, text8", f"w2v on one thread, {path.name}"),
    ("Words; tokens kept", "21,681; 1,910,050", f"{len(words):,}; {corpus.tokens_kept:,}"),
    ("Pairs", "11,457,894", f"{trainer.state.pairs:,}"),
    ("Path lengths", "the 4, of 5, king 11, zebra 18", paths),
    ("Loss per 500,000 pairs", "6.6, then 6.4 to 6.8", f"{losses[0]:.1f}, then {min(later):.1f} to {max(later):.1f}"),
    ("20,000 pairs, full softmax", "178 s", f"{softmax.seconds:.3g} s"),
    ("  its loss", "9.984 to 9.470", f"{softmax.loss_start:.3f} to {softmax.loss_end:.3f}"),
    ("20,000 pairs, tree", "0.57 s", f"{tree.seconds:.2g} s"),
    ("The whole pass, tree", "350 s", f"{trainer.state.seconds:.2g} s"),
    ("  full softmax, projected", "28 hours", show_duration(softmax.projected_pass_seconds)),
    ("Nearest to three", "four, five, six, seven, eight", ", ".join(word for word, _ in vectors.neighbors("three", 5))),
    ("cos(three, four)", "0.007, then 0.944", f"{before:.3f}, then {vectors.similarity('three', 'four'):.3f}"),
    ("man : king :: woman : ?", "wrong: too little text", vectors.analogy("man", "king", "woman")[0].word),
]
for name, theirs, ours in rows:
    print(f"{name:28}{theirs:33}{ours}")

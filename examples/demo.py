"""Train on the source text of Python's standard library, and look at the vectors. Nothing is downloaded."""

import argparse
import logging
import shlex
import shutil
import sys
from pathlib import Path

import w2vcli
from w2vcli.bench.demo import demo_corpus

OUTPUT = Path("runs/demo/vectors.bin")
WORDS = ["red", "three", "monday", "sin", "socket", "thread"]
ANALOGIES = ["encode decode encoder", "read reader write", "min minimum max", "input stdin output", "left right top"]

argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args()
logging.basicConfig(level=logging.INFO, format="%(message)s")  # w2v's notes, such as that a first run compiles
OUTPUT.parent.mkdir(parents=True, exist_ok=True)

print("Training on the source of Python's standard library...", flush=True)
vectors = w2vcli.train(demo_corpus(), epochs=10)  # a small corpus gains from more passes
vectors.save(OUTPUT)
run = vectors.summary
print(f"{run.tokens_read:,} tokens, {run.words:,} words, {run.pairs:,} pairs: trained in {run.training_seconds:.1f} s.")

print("\nNearest words")
for word in WORDS:
    print(f"  {word:8}", ", ".join(neighbor.word for neighbor in vectors.neighbors(word, top=5)))

print("\nAnalogies")
for a, b, c in map(str.split, ANALOGIES):
    best, *others = vectors.analogy(a, b, c, top=3)
    print(f"  {f'{a} : {b} :: {c} : {best.word}':40} then {', '.join(other.word for other in others)}")

print(f"\nThe vectors are in {OUTPUT}. Try next:")
if not shutil.which("w2v") and (activate := Path(sys.prefix, "bin", "activate")).exists():
    print(f"  source {shlex.quote(str(activate))}")
print(f"  cd {OUTPUT.parent}")
print("  w2v neighbors file window\n  w2v analogy load loads dump\n  w2v bench softmax-vs-hs")

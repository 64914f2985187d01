"""Recommend items from shopping baskets. The baskets are made up, so we know what belongs together.

The order in a basket means nothing, so the whole line is the window. Names hold spaces, so commas part them. Given the
same file, the command line does this with

    w2v train baskets.csv --delimiter , --whole-line -o items.txt
    w2v neighbors "olive oil" --vectors items.txt
"""

import argparse
import random
from pathlib import Path
from tempfile import TemporaryDirectory

import w2vcli

argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args()

OCCASIONS = [
    ["olive oil", "penne rigate", "tinned tomatoes", "fresh basil", "red wine", "grated parmesan"],
    ["plain flour", "caster sugar", "baking powder", "vanilla extract", "dark chocolate", "unsalted butter"],
    ["rolled oats", "oat milk", "orange juice", "ground coffee", "greek yoghurt", "maple syrup"],
    ["basmati rice", "coconut milk", "curry paste", "fresh ginger", "naan bread", "mango chutney"],
    ["bin bags", "dish soap", "kitchen roll", "rubber gloves", "floor cleaner", "scouring pads"],
]
CATALOGUE = [item for items in OCCASIONS for item in items]
chance = random.Random(1)


def basket() -> list[str]:
    """A few items for one occasion, and one bought on impulse."""
    items = [*chance.sample(chance.choice(OCCASIONS), chance.randint(2, 4)), chance.choice(CATALOGUE)]
    return chance.sample(items, len(items))


with TemporaryDirectory() as folder:
    file = Path(folder, "baskets.csv")
    file.write_text("".join(",".join(basket()) + "\n" for _ in range(20_000)))
    vectors = w2vcli.train(file, delimiter=",", whole_line=True, dim=32)

for cart in (["olive oil"], ["plain flour", "caster sugar"], ["curry paste", "naan bread"], ["dish soap"]):
    suggestions = vectors.analogy(add=cart, top=3)  # nearest to the sum of the cart, without what is in it
    print(f"With {' and '.join(cart)}: {', '.join(item for item, _ in suggestions)}")

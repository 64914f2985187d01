"""Recommend items from shopping baskets. The baskets are made up, so we know what belongs together.

The log has a row for each item sold. Given the same file, the command line does this with

    w2v train sales.csv --column item --group basket
    w2v recommend "olive oil"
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
    file = Path(folder, "sales.csv")
    file.write_text("basket,item\n" + "".join(f"{number},{item}\n" for number in range(20_000) for item in basket()))
    vectors = w2vcli.train(file, column="item", group="basket", dim=32)

for cart in (["olive oil"], ["plain flour", "caster sugar"], ["curry paste", "naan bread"], ["dish soap"]):
    suggestions = vectors.recommend(cart, top=3)
    print(f"With {' and '.join(cart)}: {', '.join(item for item, _ in suggestions)}")

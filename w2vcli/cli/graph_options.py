"""The options that say how a graph is read and walked. Each is None unless given."""

from dataclasses import fields
from typing import Any

from w2vcli.base.walking import Walking
from w2vcli.cli.reading_options import Command, open_option

GRAPH_SECTION = " ".join(["graph", *(field.name for field in fields(Walking))])  # for `SectionedCommand`


def edge_options(command: Command) -> Command:
    """Add the fields of `Walking` that say which edges there are."""
    options = [
        open_option("--directed", "An edge leads only from its first node to its second.", is_flag=True),
        open_option("--source", "The column of an edge's first node.  [default: found]", metavar="NAME"),
        open_option("--target", "The column of its second node.  [default: found]", metavar="NAME"),
        open_option("--hold-out", "The share of the edges kept from training, for --edges.", type=float, metavar="X"),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def graph_options(command: Command) -> Command:
    """Add `graph` and every field of `Walking`. Collect the fields with `**options` and `given_walking`."""
    walks, length = f"[default: {Walking.walks}]", f"[default: {Walking.walk_length}]"
    options = [
        open_option("--graph", "Read a list of edges, and train on random walks.", is_flag=True),
        edge_options,
        open_option("--weight", "The column of the weights.  [default: found]", metavar="NAME"),
        open_option("--weighted/--unweighted", "Take heavier edges more often.  [default: if there are weights]"),
        open_option("--walks", f"Walks from each node.  {walks}", type=int, metavar="N"),
        open_option("--walk-length", f"Nodes in a walk.  {length}", type=int, metavar="N"),
        open_option("--p", "node2vec's p: under 1, walks turn back more.  [default: 1]", type=float, metavar="X"),
        open_option("--q", "node2vec's q: under 1, walks roam further.  [default: 1]", type=float, metavar="X"),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def given_walking(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the fields of `Walking` from a command's keywords, and return those given."""
    values = {field.name: options.pop(field.name, None) for field in fields(Walking)}
    return {name: value for name, value in values.items() if value is not None}

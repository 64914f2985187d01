"""The options that say how a graph is read and walked, each with its default and its range."""

from dataclasses import dataclass
from typing import Any

from w2vcli.base.errors import SettingsError
from w2vcli.base.options import make_booleans, require_ranges

MAX_WALKS = MAX_WALK_LENGTH = 1_000_000
MAX_BIAS = 1e9  # of p, q and their inverses
MAX_HOLD_OUT = 0.9

# A graph's defaults for `Settings`, where they differ from those of text. For more training, add walks.
GRAPH_SETTINGS: dict[str, Any] = {"epochs": 1}


@dataclass(frozen=True)
class Walking:
    """How an edge list becomes a graph, and the graph random walks."""

    directed: bool | None = None  # None is False, unless a NetworkX graph is directed
    weighted: bool | None = None  # None takes the weights if there are any
    source: str | None = None  # columns, by name or, without a header, by number from 1
    target: str | None = None
    weight: str | None = None
    hold_out: float = 0.0  # the share of the edges that no walk may use
    walks: int = 10  # from each node
    walk_length: int = 80  # in nodes
    p: float = 1.0
    q: float = 1.0

    def __post_init__(self) -> None:
        bias = (1 / MAX_BIAS, MAX_BIAS)
        require_ranges(
            self, hold_out=(0.0, MAX_HOLD_OUT), walks=(1, MAX_WALKS), walk_length=(2, MAX_WALK_LENGTH), p=bias, q=bias
        )
        make_booleans(self)
        for name in ("source", "target", "weight"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, str(getattr(self, name)))
        if (self.source is None) != (self.target is None) or (self.source is not None and self.source == self.target):
            raise SettingsError("--source and --target name the two ends of an edge. Give each its own column.")
        if self.weight is not None and self.weighted is False:
            raise SettingsError("--weight names the weights, and --unweighted ignores them. Choose one.")

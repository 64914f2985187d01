"""The one rule for merging the changes that threads, replicas or machines made to their own copies of a row.

Copies of a much-used row all correct the same errors, so the sum of their changes overshoots and diverges, while their
mean wastes training. Say that n uses close the share n ÷ (n + half) of a row's error, where `half` is a constant
divided by the rate. The sum is scaled to close the share that all the uses together would have.
"""

from typing import Any

from w2vcli.base.jit import formula


@formula
def share_closed(uses: Any, half: Any) -> Any:
    return uses / (uses + half)


@formula
def damping(all_uses: Any, closed_apart: Any, half: Any) -> Any:
    """The scale for the summed change. `closed_apart` is the sum of each copy's `share_closed`."""
    return share_closed(all_uses, half) / closed_apart


@formula
def expected_damping(uses: Any, all_uses: Any, half: Any) -> Any:
    """`damping`, for a copy that can't wait for the others, and takes each of them to be like itself."""
    return (uses + half) / (all_uses + half)

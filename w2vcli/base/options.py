"""Spelling and checking options."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import fields
from typing import Any

from w2vcli.base.errors import SettingsError


def flag(name: str) -> str:
    """How a setting is spelt on the command line."""
    return "--" + name.replace("_", "-")


def spelt(name: str, value: Any) -> str:
    """An option with its value, as a user would type it."""
    if value is None or value is False:
        return f"no {flag(name)}"
    return flag(name) if value is True else f"{flag(name)} {value!r}"


def require_known(given: Iterable[str], known: Collection[str], call: str, aliases: Mapping[str, str] = {}) -> None:
    """Refuse a keyword that a Python call doesn't take. `aliases` has our names for those of other libraries."""
    for name in set(given).difference(known):
        from difflib import get_close_matches

        near = [aliases[name]] if name in aliases else get_close_matches(name, known, 1)
        raise SettingsError(f"{call}() has no option {name!r}." + "".join(f" Look at {ours!r}." for ours in near))


def require_ranges(settings: object, **ranges: tuple[float, float]) -> None:
    """A range of integers admits only integers. None, where a setting allows it, stands for its default."""
    for name, (low, high) in ranges.items():
        value = getattr(settings, name)
        if value is None:
            continue
        if not hasattr(value, "__index__" if isinstance(low, int) else "__float__"):
            raise SettingsError(f"{flag(name)} must be a {'whole ' * isinstance(low, int)}number, not {value!r}.")
        if not (low <= value <= high and math.isfinite(value)):
            allowed = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
            raise SettingsError(f"{flag(name)} must be {allowed}, not {value}.")
        object.__setattr__(settings, name, type(low)(value))


def make_booleans(settings: Any) -> None:
    """So that hs=1, as gensim users write it, is the same setting as hs=True."""
    for field in fields(settings):
        if field.type in (bool, bool | None) and getattr(settings, field.name) is not None:
            object.__setattr__(settings, field.name, bool(getattr(settings, field.name)))

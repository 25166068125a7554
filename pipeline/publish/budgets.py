"""What the shipped files take of each budget."""

import functools
import heapq
import os
from collections.abc import Collection, Iterator
from typing import NamedTuple

from pipeline.errors import AssetError
from pipeline.files import globs
from pipeline.settings import Settings
from pipeline.settings.budgets import PLACE, Budget
from pipeline.settings.sizes import size_text

MAX_NAMED = 10


class Spending(NamedTuple):
    budget: Budget
    sizes: dict[str, int]  # by key

    @property
    def total(self) -> int:
        return sum(self.sizes.values())


def measure(settings: Settings, shipped: Collection[str]) -> Iterator[Spending]:
    """`shipped` are the keys of the outputs in the built folder."""
    size_of = functools.cache(
        lambda key: os.path.getsize(settings.folders.path(f"{settings.folders.built}/{key}"))
    )
    for budget in settings.budgets:
        yield Spending(budget, {key: size_of(key) for key in filter(globs.selector(budget.globs), shipped)})


def problems(settings: Settings, shipped: Collection[str]) -> Iterator[tuple[str, AssetError]]:
    """Each with its severity."""
    for spending in measure(settings, shipped):
        name, _, limit = spending.budget
        if not spending.sizes:
            remedy = "Correct the glob, or give the budget a `when`."
            yield "warning", settings.document.error(PLACE, f"'{name}' matches no file", remedy, name)
        elif (total := spending.total) > limit:
            excess = f"{size_text(total - limit)} over its budget of {size_text(limit)}"
            message = f"'{name}' takes {size_text(total)}, which is {excess}"
            yield "error", settings.document.error(PLACE, message, _largest(spending.sizes), name)


def _largest(sizes: dict[str, int]) -> str:
    keys = heapq.nsmallest(MAX_NAMED, sizes, key=lambda key: (-sizes[key], key))
    lines = [f"{size_text(sizes[key]):>8}  {key}" for key in keys]
    if others := len(sizes) - len(keys):
        rest = sum(sizes.values()) - sum(map(sizes.__getitem__, keys))
        lines.append(f"{size_text(rest):>8}  in {others} more")
    return "\n".join([*lines, "Shrink these, or raise the budget. `doit-assets report` shows all sizes."])

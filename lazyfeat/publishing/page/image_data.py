"""The data sets of an image chapter, and what its page says about them."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from lazyfeat.experiments.image_pairs import Protocol
from lazyfeat.images.catalogue import TITLES
from lazyfeat.images.datasets import DataNotFoundError, load_images
from lazyfeat.images.summary import ImageSummary, summarise
from lazyfeat.publishing.page import plots
from lazyfeat.publishing.page.parameters import Choice, Integer, ParameterError, Rule, Seeds
from lazyfeat.runs.sweeps import sweep as plain_sweep

# Training sets are drawn from this many images, unless they need more: workers get a copy.
_POOL = 10_000
_MOST_PIXELS = 3072
# A training set beyond this size is large: one network takes from ten seconds to minutes.
_LARGE = 2000

StandIn = Callable[[str, int], ImageSummary | None]


def image_rules(**changes: Rule) -> dict[str, Rule]:
    """Rules for a chapter on the predictors of Fig. 1, which may use as few of them as it likes."""
    edition = [32, 128, 512, 1250, 6250, 10_000]
    paper = [32, 80, 128, 256, 512, 1250, 2500, 5000, 10_000]
    rules = {
        "datasets": Choice(tuple(TITLES), many=True),
        "sizes": Integer(2, 50_000, many=True, smoke=[16, 32], edition=edition, paper=paper),
        "seeds": Seeds(edition=16, paper=10),
        "boost": Integer(1, 100, edition=4),
        "slow_seeds": Seeds(edition=5, paper=10),
        "large_seeds": Seeds(edition=8, paper=10),
        "pool": Integer(_POOL, 60_000, edition=60_000, paper=60_000),
        "width": Integer(100, smoke=200),
        "narrow_from": Integer(edition=_LARGE, paper=10**7),
        "ensemble": Integer(1, 1000, paper=10),
    }
    return {name: replace(rule, required=False) for name, rule in rules.items()} | changes


def training_floats(n: int, width: int, ensemble: int) -> float:
    """The most values that training both regimes on `n` images holds at once."""
    return 4 * n**2 + 8 * (n + _MOST_PIXELS * ensemble) * width


@dataclass(frozen=True)
class Draws:
    """How many seeds each set gets at each size.

    Small training sets are cheap and noisy, so they get √(largest/n) times `seeds`, up to `boost`
    times. CIFAR-10 trains ten times slower beyond a thousand images, and there gets at most `slow`.
    If `large` is given, it caps the seeds beyond 2,000 images, and half of it CIFAR-10's there.
    Those sizes then do not count as the largest.
    """

    seeds: int
    largest: int
    boost: int = 1
    slow: int | None = None
    large: int | None = None

    def __call__(self, name: str, n: int) -> int:
        largest = min(self.largest, _LARGE) if self.large else self.largest
        count = self.seeds * max(1, min(self.boost, math.isqrt(largest // n)))
        if self.slow and name == "cifar10" and n > 1000:
            count = min(self.seeds, self.slow)
        if self.large and n > _LARGE:
            count = min(count, max(2, self.large // 2) if name == "cifar10" else self.large)
        return count


@dataclass(frozen=True)
class ImageData:
    """The sets that were asked for: those `found`, and for those `missing` how to get them.

    A set in `found` may be only its summary, which sweeps can replay but which has no pixels.
    """

    names: list[str]
    found: dict[str, Any]
    missing: dict[str, str]
    sweeper: Callable[..., pd.DataFrame] = plain_sweep

    @classmethod
    def load(
        cls,
        names: list[str],
        sizes: list[int],
        stand_in: StandIn | None = None,
        sweeper: Callable[..., pd.DataFrame] = plain_sweep,
        pool: int = 0,
    ) -> "ImageData":
        """Refuses `sizes` if a set cannot supply even the smallest."""
        found: dict[str, Any] = {}
        missing, pool = {}, max(_POOL, pool, 2 * max(sizes))
        for name in names:
            try:
                found[name] = load_images(name).first(pool)
            except DataNotFoundError as error:
                missing[name] = f"{error}."
            lacking = name in missing or found[name].embedded
            if lacking and stand_in and (summary := stand_in(name, pool)):
                found[name] = summary
                missing.pop(name, None)
        data = cls(names, found, missing, sweeper)
        for name, images in found.items():
            if not data.within(name, sizes):
                raise ParameterError(f"sizes = {sizes} are all too large for {images.describe()}")
        return data

    def summary(self, name: str) -> ImageSummary:
        """How many images the set has."""
        return summarise(self.found[name])

    def within(self, name: str, sizes: list[int]) -> list[int]:
        largest = self.summary(name).balanced_train
        return [n for n in sizes if n <= largest]

    def sweep(
        self,
        run: Callable[..., dict[str, Any]],
        seeds: int | Draws,
        sizes: list[int],
        n_test: int,
        **fixed: Any,
    ) -> dict[str, pd.DataFrame]:
        """Sweep run(images, n, n_test, seed, **fixed) for each set, within the images it has."""
        tables = {}
        for name, images in self.found.items():
            tests = min(n_test, self.summary(name).balanced_test)
            if usable := self.within(name, sizes):
                on_images = partial(run, images, n_test=tests, **fixed)
                draws = {n: seeds(name, n) if isinstance(seeds, Draws) else seeds for n in usable}
                parts = [
                    self.sweeper(on_images, count, n=list(group))
                    for count, group in itertools.groupby(usable, draws.__getitem__)
                ]
                tables[name] = pd.concat(parts, ignore_index=True)
        return tables

    def sweep_pairs(
        self,
        run: Callable[..., dict[str, Any]],
        seeds: int | Draws,
        tests: Mapping[int, int],
        protocol: Protocol,
    ) -> dict[str, pd.DataFrame]:
        """`sweep` with a `protocol`, where `tests` gives each size its number of test images.

        Each run is told its own width alone, so a new `narrow_from` keeps those it does not narrow.
        """

        def settings(n: int) -> tuple[int, Protocol]:
            return tests[n], Protocol(protocol.width_at(n), ensemble=protocol.ensemble)

        parts = [
            self.sweep(run, seeds, list(sizes), n_test, protocol=own)
            for (n_test, own), sizes in itertools.groupby(tests, settings)
        ]
        return {
            name: pd.concat([part[name] for part in parts if name in part], ignore_index=True)
            for name in self.found
            if self.within(name, list(tests))
        }

    def both_widths(
        self,
        run: Callable[..., dict[str, Any]],
        seeds: int | Draws,
        tests: Mapping[int, int],
        protocol: Protocol,
    ) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
        """The same draws at the full width and at a tenth, at the last size left at full width."""
        pairs = {}
        for name in self.found:
            sizes = self.within(name, list(tests))
            n = max((n for n in sizes if n < protocol.narrow_from), default=min(sizes))
            wide, narrow = (
                self.only(name).sweep_pairs(
                    run, seeds, {n: tests[n]}, replace(protocol, narrow_from=start)
                )
                for start in (n + 1, n)
            )
            pairs[name] = wide[name], narrow[name]
        return pairs

    def only(self, name: str) -> "ImageData":
        found = {key: value for key, value in self.found.items() if key == name}
        return replace(self, names=[name], found=found)

    def title(self, name: str) -> str:
        return TITLES[name]

    def why_not(self, name: str) -> str:
        return self.missing.get(name, f"{TITLES[name]} was left out, or has too few images.")

    def panel(self, name: str, xlabel: str, ylabel: str, **options: Any) -> Any:
        """Axes titled with the set's name, or a note in their place if it is missing."""
        if name in self.found:
            subset = " (embedded subset)" if self.found[name].embedded else ""
            return plots.panel(xlabel, ylabel, TITLES[name] + subset, **options)
        axes = plots.panel(title=TITLES[name])
        axes.text(0.5, 0.5, f"not run\n\nlazyfeat data {name}", ha="center", va="center")
        axes.set_axis_off()
        return axes

    def _repr_markdown_(self) -> str:
        lines = []
        for name in self.names:
            if name not in self.found:
                lines.append(f"- **Not run:** {self.missing[name]}")
                continue
            line = f"- Drawing from {self.found[name].describe()}."
            if self.found[name].embedded:
                line += " Larger sizes are left out; `lazyfeat data fashion` fetches the full set."
            lines.append(line)
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"ImageData({self.names})"

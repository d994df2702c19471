"""The predictors of Fig. 1. Three chapters measure them, so their training is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lazyfeat.checks import Array
from lazyfeat.images.datasets import ImageSet
from lazyfeat.images.tasks import ParityTask, parity_task
from lazyfeat.learners.hinge_flow import (
    STOP,
    HingeNetwork,
    assemble,
    hinge_flow,
    initial_weights,
    warn_if_stalled,
)
from lazyfeat.learners.lazy import fit_lazy_classifier
from lazyfeat.learners.predictors import KernelPredictor
from lazyfeat.runs.store import stored


@dataclass(frozen=True)
class Protocol:
    """How the feature regime is trained. From `narrow_from` points on, width drops to a tenth."""

    width: int = 1000
    narrow_from: int = 10**7
    ensemble: int = 1

    def width_at(self, n: int) -> int:
        """The width of a network that is trained on `n` points."""
        return self.width if n < self.narrow_from else max(1, self.width // 10)


@dataclass(frozen=True, eq=False)
class ImagePair:
    """One draw of the data, the lazy predictor, and the networks' mean at each stop."""

    task: ParityTask
    lazy: KernelPredictor
    at_stop: dict[float, HingeNetwork]

    @property
    def feature(self) -> HingeNetwork:
        return self.at_stop[STOP]


def image_pair(
    images: ImageSet,
    n: int,
    n_test: int,
    seed: int,
    protocol: Protocol,
    other_stops: Sequence[float] = (),
) -> ImagePair:
    """Train both regimes on the same `n` images. Other stops lie on the same trajectory."""
    task, stops = parity_task(images, n, n_test, [seed, n]), sorted({STOP, *other_stops})
    width = protocol.width_at(n)
    members: dict[float, list[HingeNetwork]] = {stop: [] for stop in stops}
    for member in range(protocol.ensemble):
        rng = [seed, n, 1 + member]
        flow = stored(_train, x=task.x, y=task.y, width=width, stops=stops, rng=rng)
        warn_if_stalled(flow["fitted"][stops.index(STOP)], STOP)
        hidden, _ = initial_weights(task.x.shape[1], width, rng)
        for stop, moves, output in zip(stops, flow["moves"], flow["output"], strict=True):
            members[stop].append(assemble(task.x, hidden, moves, output, "softplus"))
    means = {stop: _mean(networks) for stop, networks in members.items()}
    return ImagePair(task, fit_lazy_classifier(task.x, task.y), means)


def _train(x: Array, y: Array, width: int, stops: list[float], rng: list[int]) -> dict[str, Any]:
    return hinge_flow(x, y, *initial_weights(x.shape[1], width, rng), "softplus", stops)


def _mean(networks: list[HingeNetwork]) -> HingeNetwork:
    return HingeNetwork(
        np.vstack([network.hidden for network in networks]),
        np.concatenate([network.output for network in networks]) / len(networks),
        networks[0].activation,
    )

"""The two-class task of Fig. 1: even classes against odd ones."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lazyfeat.checks import Array, Seed, as_integer
from lazyfeat.images.datasets import ImageSet
from lazyfeat.images.formats import Bytes
from lazyfeat.maths.sphere import unit_rows


@dataclass(frozen=True, eq=False)
class ParityTask:
    """Rows of centred pixels with norm √d and labels ±1, and the raw test images behind x_test."""

    x: Array
    y: Array
    x_test: Array
    y_test: Array
    raw_test: Bytes
    mean_image: Array


def parity_task(images: ImageSet, n: int, n_test: int, rng: Seed) -> ParityTask:
    """Draw `n` training and `n_test` test images, with every class equally often."""
    generator = np.random.default_rng(rng)
    train = balanced_rows(images.train_labels, as_integer(n, "n", 2), generator)
    test = balanced_rows(images.test_labels, as_integer(n_test, "n_test", 1), generator)
    mean = images.train_images.mean(axis=0)
    return ParityTask(
        x=normalise(images.train_images[train] - mean),
        y=1 - 2.0 * (images.train_labels[train] % 2),
        x_test=normalise(images.test_images[test] - mean),
        y_test=1 - 2.0 * (images.test_labels[test] % 2),
        raw_test=images.test_images[test],
        mean_image=mean,
    )


def normalise(images: ArrayLike) -> Array:
    """Flatten each image and scale it to norm √d."""
    rows = np.asarray(images, dtype=float)
    rows = rows.reshape(len(rows), -1)
    return np.sqrt(rows.shape[1]) * unit_rows(rows)


def balanced_rows(labels: Bytes, count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """`count` distinct rows that go through the ten classes in turn."""
    if count > balanced_size(labels):
        raise ValueError(f"{count} images were asked for, and there are {balanced_size(labels)}")
    depth = -(-count // 10)
    classes = [rng.permutation(np.flatnonzero(labels == c))[:depth] for c in range(10)]
    return np.column_stack(classes).ravel()[:count]


def balanced_size(labels: Bytes) -> int:
    """The most rows that `balanced_rows` can draw."""
    return 10 * int(np.bincount(labels, minlength=10).min())

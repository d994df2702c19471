"""Noise in the high or the low frequencies of images, from Ghorbani et al. (2020)."""

import numpy as np
from numpy.typing import ArrayLike

from lazyfeat.checks import Array, Seed, as_images, as_integer, as_positive
from lazyfeat.images.tasks import normalise


def add_high_frequency_noise(images: ArrayLike, strength: float, rng: Seed) -> Array:
    """Add Gaussian noise of `strength` times each image's norm to its high frequencies.

    `images` is (count, L, L) or (count, channels, L, L). Each has its mean removed before, and is
    scaled to norm √d after. High means (L-1-i)² + (L-1-j)² ≤ (L-1)² in the orthonormal DCT.
    """
    spectra, strength = _spectra(images), as_positive(strength, "strength", zero=True)
    distance = np.arange(spectra.shape[-1])[::-1]
    high = np.add.outer(distance**2, distance**2) <= distance[0] ** 2
    noise = np.random.default_rng(rng).standard_normal(spectra.shape) * high
    spectra += strength * normalise(noise).reshape(spectra.shape)
    return _images(normalise(spectra).reshape(spectra.shape))


def replace_low_frequencies(
    images: ArrayLike, size: int, rng: Seed, reference: ArrayLike | None = None
) -> Array:
    """Replace the lowest `size` by `size` DCT coefficients by Gaussian noise.

    Images are first centred and scaled as in `add_high_frequency_noise`. The noise has the mean and
    covariance that those coefficients have in `reference`, by default `images`: pass the training
    images when filtering a test set.
    """
    spectra, size = _spectra(images), as_integer(size, "size", 0)
    model = spectra if reference is None else _spectra(reference)
    if size > spectra.shape[-1]:
        raise ValueError(f"size = {size} exceeds the images' side, {spectra.shape[-1]}")
    if model.shape[1:] != spectra.shape[1:] or len(model) < 2:
        raise ValueError(f"reference must hold two or more images of shape {spectra.shape[1:]}")
    if size:
        low = model[..., :size, :size].reshape(len(model), -1)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(low.T)))
        # The symmetric root does not depend on the signs that the eigenvectors happen to get.
        root = axes * np.sqrt(variances.clip(0)) @ axes.T
        noise = np.random.default_rng(rng).standard_normal((len(spectra), len(root)))
        block = spectra[..., :size, :size]
        block[:] = (low.mean(axis=0) + noise @ root).reshape(block.shape)
    return _images(spectra)


def _spectra(images: ArrayLike) -> Array:
    from scipy.fft import dctn

    pixels = as_images(images)
    rows = pixels.reshape(len(pixels), -1)
    rows = normalise(rows - rows.mean(axis=1, keepdims=True))
    return dctn(rows.reshape(pixels.shape), axes=(-2, -1), norm="ortho", overwrite_x=True)


def _images(spectra: Array) -> Array:
    from scipy.fft import idctn

    return idctn(spectra, axes=(-2, -1), norm="ortho", overwrite_x=True)

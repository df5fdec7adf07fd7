"""Simulated sensors and drawn scenes, so that the network meets more kinds of image than a table holds."""

import math

import cv2
import numpy as np
from coalign._types import Grey
from numpy.random import Generator

_REVERSED = 0.12  # the share of images whose contrast is reversed


def smooth_noise(shape: tuple[int, ...], knots: int, random: Generator) -> Grey:
    """Noise of unit size that varies over one part in `knots` of each side."""
    values = random.standard_normal((knots, knots), np.float32)
    return np.asarray(cv2.resize(values, shape[::-1], interpolation=cv2.INTER_CUBIC))


def drawn_scene(random: Generator) -> Grey:
    """Noise of a few octaves, as clouds, tissue or, when only its peaks are kept, scattered spots."""
    shape, finest = (256, 256), 2 ** random.uniform(4, 7)
    slope, octaves = random.uniform(0, 1), random.integers(1, 4)
    scene = sum(smooth_noise(shape, round(finest / 2**i), random) * 2 ** (slope * i) for i in range(octaves))
    return np.maximum(scene, np.quantile(scene, random.choice([0, 0, 0.6, 0.9]))).astype(np.float32)


def retouched(image: Grey, random: Generator) -> Grey:
    """The same sensor on another day: perhaps another gamma, a little blur or noise, or reversed."""
    image = _unit_range(image) ** np.float32(2 ** random.uniform(-0.8, 0.8) if random.random() < 0.5 else 1)
    image = _degraded(image, 0.15, 1.5, 0.25, random)
    return -image if random.random() < _REVERSED else image


def through_another_sensor(image: Grey, random: Generator) -> Grey:
    """Grey levels in a new order that varies over the image, and perhaps fading, blur and noise."""
    image = _unit_range(image)
    knots = int(random.integers(3, 7))
    even = np.linspace(0, 1, knots)
    levels = (np.nanquantile(image[::3, ::3], even) + even) / 2
    first, second = (np.interp(image, levels, random.random(knots)) for _ in range(2))
    share = np.clip(0.5 + smooth_noise(image.shape, 4, random), 0, 1) if random.random() < 0.5 else 1
    image = _unit_range((first * share + second * (1 - share)).astype(np.float32))
    if random.random() < 0.4:
        image *= np.clip(0.7 + smooth_noise(image.shape, 5, random), 0, 1)
    return _degraded(image, 0.5, 3, 0.7, random)


def with_wider_gaps(image: Grey, random: Generator) -> Grey:
    """Two views of one image must not be told by the outline of its data."""
    width = 2 * int(random.integers(1, 12)) + 1
    gaps = cv2.dilate(np.isnan(image).view(np.uint8), np.ones((width, width), np.uint8))
    return np.where(gaps, np.float32(math.nan), image)


def _unit_range(image: Grey) -> Grey:
    low = np.nanmin(image)
    return np.asarray((image - low) / (np.nanmax(image) - low + np.float32(1e-9)))


def _degraded(image: Grey, chance: float, most_blur: float, most_noise: float, random: Generator) -> Grey:
    if random.random() < chance:
        sigma, known = random.uniform(0.5, most_blur), np.isfinite(image)
        total, weight = (
            cv2.GaussianBlur(x, (0, 0), sigma) for x in (np.nan_to_num(image), known.astype("f"))
        )
        image = np.where(known, total / (weight + 1e-6), image)
    if random.random() < chance:
        size = np.float32(np.nanstd(image) * random.uniform(0, most_noise))
        image = image + size * random.standard_normal(image.shape, np.float32)
    return image

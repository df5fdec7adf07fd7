"""A scene as the moving image sees it, and the information in its pixels."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coalign._types import Floats
from coalign.bounds.bound import Information, Lattice, fisher
from coalign.bounds.chart import Chart
from coalign.bounds.checks import per_axis
from coalign.bounds.models import Values, model_named
from coalign.bounds.scene import STENCIL, Box, Indices, Scene

# Differences turn a gradient slightly, and so credit stripes with this share of their information along them.
_LEAK = 1e-4
_ROUGH_LEAK = 0.05


@dataclass(frozen=True, eq=False)
class View:
    """A scene as the moving image sees it."""

    scene: Scene
    chart: Chart
    shape: tuple[int, ...]
    sigma: float
    known: bool

    @classmethod
    def of(
        cls,
        scene: Scene,
        transform: str,
        degree: int | None,
        parameters: Values,
        shape: tuple[int, ...] | None,
        sigma: float,
        known: bool,
    ) -> "View":
        shape = tuple(shape or scene.shape)
        if len(shape) != len(scene.shape) or min(shape) < 1:
            raise ValueError(f"the moving shape must be {len(scene.shape)} positive sizes, not {shape}")
        model = model_named(transform, len(shape), degree)
        corner = ((np.array(shape) - 1) * scene.spacing)[::-1]
        chart = Chart(model, model.values(parameters), np.zeros(len(shape)), corner)
        return cls(scene, chart, shape, float(per_axis(sigma, "sigma", ())), known)

    @property
    def lattice(self) -> Lattice:
        return Lattice(self.shape, self.scene.spacing[::-1], self.scene.unit)

    def information(self, boxes: Iterable[Box], kernel: Floats | None = None) -> Information:
        """Sum the information in boxes of the moving image."""
        rows, terms, count = self.chart.modes.shape
        taps = 0 if kernel is None else kernel.size
        total, rough = np.zeros((2, rows * terms + taps, rows * terms + taps))
        for low, high in boxes:
            features, marked = self._plain(low, high) if kernel is None else self._filtered(low, high, kernel)
            total += fisher(features)
            if marked.any():
                rough += fisher(np.compress(marked.ravel(), features.reshape(len(features), -1), axis=1))
        basis = np.zeros((len(total), count + taps))
        basis[: rows * terms, :count] = self.chart.modes.reshape(-1, count)
        basis[rows * terms :, count:] = np.eye(taps)
        leak = (_LEAK * total + _ROUGH_LEAK * rough)[: rows * terms, : rows * terms]
        doubt = np.zeros_like(total)
        doubt[: rows * terms, : rows * terms] = np.kron(
            np.eye(rows),
            np.einsum("ambn,ab->mn", leak.reshape(rows, terms, rows, terms), self._in_pixels(rows)),
        ) / np.repeat(np.diag(self._in_pixels(rows)), terms)
        return Information(self.chart, *(basis.T @ part @ basis / self.sigma**2 for part in (total, doubt)))

    def _in_pixels(self, rows: int) -> Floats:
        """Weigh squared slopes along each axis so that they are per pixel, as the differences are."""
        return np.diag(np.resize(self.scene.spacing[::-1], rows) ** 2)

    def _points(self, low: Indices, high: Indices) -> list[Floats]:
        ticks = (np.arange(*ends) * pitch for *ends, pitch in zip(low, high, self.scene.spacing, strict=True))
        return list(np.ix_(*ticks))[::-1]

    @property
    def _unmoved(self) -> bool:
        return np.array_equal(self.chart.values, self.chart.model.identity)

    def _landing(self, points: list[Floats]) -> tuple[Floats, NDArray[np.bool_]]:
        """Find the fractional indices at which points land in the scene, and which of them are inside it."""
        with np.errstate(divide="ignore", invalid="ignore"):
            landed = np.broadcast_arrays(*self.chart.land(points))[::-1]
        at = np.stack([along / pitch for along, pitch in zip(landed, self.scene.spacing, strict=True)])
        inside = np.all(
            [(x >= -0.5) & (x < size - 0.5) for x, size in zip(at, self.scene.shape, strict=True)], axis=0
        )
        return at, inside

    def _reference_noise(self, points: list[Floats]) -> Floats:
        """Find the variance of the fixed image over one moving pixel, in units of sigma squared."""
        if self.known or self._unmoved:
            return np.array(float(not self.known))
        return np.asarray(1 / np.maximum(np.abs(np.linalg.det(self.chart.linear_part(points))), 1e-300))

    def _plain(self, low: Indices, high: Indices) -> tuple[Floats, NDArray[np.bool_]]:
        points = self._points(low, high)
        if self._unmoved:
            slopes, rough = self.scene.slopes(low, high)
        else:
            slopes, rough = self._nearest_slopes(points)
        missing = np.isnan(sum(slopes))
        for slope in slopes:
            np.copyto(slope, 0, where=missing)
            if not self.known:
                slope /= np.sqrt(1 + self._reference_noise(points))
        return self.chart.features(points, slopes), rough & ~missing

    def _nearest_slopes(self, points: list[Floats]) -> tuple[list[Floats], NDArray[np.bool_]]:
        """Take slopes from the nearest pixel: interpolation would smooth them, and so lose information."""
        at, inside = self._landing(points)
        slopes, rough = np.full(at.shape, np.nan), np.zeros(inside.shape, dtype=bool)
        if inside.any():
            nearest = np.floor(np.compress(inside.ravel(), at.reshape(len(at), -1), axis=1) + 0.5).astype(int)
            low = nearest.min(axis=1)
            found, marked = self.scene.slopes(low, nearest.max(axis=1) + 1)
            index = np.ravel_multi_index(tuple(nearest - low[:, None]), marked.shape)
            for target, source in zip([*slopes, rough], [*found, marked], strict=True):
                target[inside] = source.take(index)
        return list(slopes), rough

    def _filtered(self, low: Indices, high: Indices, kernel: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """Differentiate (2.17) by the coefficients and by the taps."""
        reach = np.array(kernel.shape) // 2
        points = self._points(low - reach, high + reach)
        values, *slopes = self._interpolated(points)
        unfiltered = self.chart.features(points, slopes)
        features = np.zeros((len(unfiltered) + kernel.size, *(high - low)))
        for tap, index in enumerate(np.ndindex(kernel.shape)):
            start = 2 * reach - index
            window = tuple(map(slice, start, start + high - low))
            features[: len(unfiltered)] += kernel[index] * unfiltered[(slice(None), *window)]
            features[len(unfiltered) + tap] = values[window]
        features[:, np.isnan(features).any(axis=0)] = 0
        if not self.known:  # The fixed image's noise passes through the filter too, which colours it.
            axes = tuple(range(-kernel.ndim, 0))
            size = tuple(high - low + 4 * reach)
            passed = np.abs(np.fft.rfftn(kernel, size, axes)) ** 2 * np.median(self._reference_noise(points))
            features = np.fft.irfftn(np.fft.rfftn(features, size, axes) / np.sqrt(1 + passed), size, axes)
        return features, np.zeros(0, dtype=bool)

    def _interpolated(self, points: list[Floats]) -> list[Floats]:
        """Sample the scene and its slopes by cubic splines; NaN wherever the slopes would be rough."""
        from scipy import ndimage

        at, inside = self._landing(points)
        samples = [np.full(inside.shape, np.nan) for _ in range(1 + len(at))]
        if not inside.any():
            return samples
        at = at[:, inside]
        low, high = at.min(axis=1).astype(int) - 2 * STENCIL, at.max(axis=1).astype(int) + 2 * STENCIL
        at -= low[:, None]
        slopes, rough = self.scene.slopes(low, high)
        missing = np.isnan(sum(slopes))
        if missing.all():
            return samples
        nearest = tuple(ndimage.distance_transform_edt(missing, return_distances=False, return_indices=True))
        usable = ndimage.map_coordinates(rough.astype(float), at, order=1) < 1e-6
        for sample, plane in zip(samples, [self.scene.box(low, high), *slopes], strict=True):
            sample[inside] = np.where(
                usable, ndimage.map_coordinates(plane[nearest], at, mode="nearest"), np.nan
            )
        return samples

"""Aligning a time series, or the bands of one image, to a reference."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coalign._core.pipeline import DEFAULT_TRANSFORM
from coalign._core.refine import parameter_names
from coalign._types import DEFAULT_INTERPOLATION, FilePath, Interpolation, TransformName
from coalign.arguments import thread_count
from coalign.ensemble import AnyEnsemble, as_ensemble
from coalign.estimates import carried
from coalign.executors import completed, core_count, open_executor, progress_bar
from coalign.geometry import Prior, check_prior, invert
from coalign.io.atomic import protect_inputs
from coalign.io.frames import Frames, Series, list_frames
from coalign.io.grid import Grid
from coalign.io.images import AnyImage, Image, as_image, decoded_once, open_raster
from coalign.io.rasters.base import Bands, OneBand, Raster, Tile, assemble
from coalign.io.writing import can_write, write_image, write_pages
from coalign.pipeline import Alignment
from coalign.registration import register
from coalign.result import NoMatch, Result
from coalign.warping import Warp

_NOWHERE = np.array([[1, 0, -1e12], [0, 1, -1e12], [0, 0, 1]])
"""Resampling through this gives a blank frame of the right kind."""
_REACH = 5
"""The furthest neighbour, in frames, through which a frame is placed."""


@dataclass(frozen=True, eq=False)
class Stack:
    """Frames aligned to one reference.

    Attributes
    ----------
    names : list of str
        Of each frame: its file, or such as ``"page 3"``.
    results : list of Result or None
        From each frame to the reference; None where the frame could not be placed.
    unplaced : dict of int to str
        For each such frame's index, the reason.
    """

    names: list[str]
    results: list[Result | None] = field(repr=False)
    unplaced: dict[int, str]
    _frames: Frames = field(repr=False)
    _reference: Image = field(repr=False)
    _grid: Grid = field(repr=False)

    def warp(
        self, *, interpolation: Interpolation = DEFAULT_INTERPOLATION, fill: float | None = None
    ) -> NDArray[Any]:
        """Resample the frames onto the reference's grid; those that are not placed are no data.

        Frames lie along the first axis, and the bands of one image along its channel axis.
        """
        pages = [assemble(self._grid.window, *page).planes for page in self._pages(interpolation, fill)]
        whole = self._frames.whole
        axis = 0 if whole is None else -1 if whole.channel_axis is None else whole.channel_axis
        return np.stack([page[0] if len(page) == 1 else np.moveaxis(page, 0, -1) for page in pages], axis)

    def write(
        self,
        path: FilePath,
        *,
        interpolation: Interpolation = DEFAULT_INTERPOLATION,
        fill: float | None = None,
    ) -> None:
        """Write what `warp` gives: bands as the bands of one image, other frames as the pages of a TIFF.

        A path with no suffix is a folder, which gets one file for each frame that was placed.
        """
        inputs = {file for image in (*self._frames.images, self._reference) for file in image.files}
        protect_inputs([path], inputs)
        if Path(path).is_dir() or not Path(path).suffix:
            self._write_folder(Path(path), inputs, interpolation, fill)
        elif self._frames.whole is not None:
            self._write_bands(path, self._frames.whole, interpolation, fill)
        else:
            write_pages(path, self._grid, len(self.names), self._pages(interpolation, fill))

    def _placed(self) -> dict[int, Result]:
        placed = {index: result for index, result in enumerate(self.results) if result is not None}
        if not placed:
            raise ValueError("no frame was placed, so there is nothing to resample")
        return placed

    def _warp_of(self, raster: Raster, index: int, interpolation: Interpolation, fill: float | None) -> Warp:
        if self._frames.whole is not None:
            raster = OneBand(raster, self._frames.images[index].band or 0)
        result = self.results[index]
        return Warp(raster, _NOWHERE if result is None else result.matrix, interpolation, fill)

    def _pages(
        self, interpolation: Interpolation, fill: float | None
    ) -> Iterator[tuple[Bands, Iterator[Tile]]]:
        stand_in = min(self._placed())  # an unplaced frame may be unreadable
        for index in progress_bar(range(len(self.names)), label="resampling"):
            with open_raster(self._frames.images[stand_in if index in self.unplaced else index]) as raster:
                warp = self._warp_of(raster, index, interpolation, fill)
                yield warp.bands, warp.tiles(self._grid)

    def _write_bands(
        self, path: FilePath, whole: Image, interpolation: Interpolation, fill: float | None
    ) -> None:
        placed = self._placed()
        with open_raster(whole) as raster:
            warps = [self._warp_of(raster, index, interpolation, fill) for index in range(len(self.names))]
            bands = replace(raster.bands, nodata=warps[0].bands.nodata)

            def joined(parts: tuple[Tile, ...]) -> Tile:
                planes = np.concatenate([part.planes for part in parts])
                valid = np.ones_like(planes[:1], dtype=bool)
                for index in placed:
                    valid &= True if parts[index].valid is None else parts[index].valid
                if bands.alpha is not None:
                    opaque = np.iinfo(bands.dtype).max if bands.dtype.kind in "iu" else 1
                    planes = np.insert(planes, bands.alpha, valid[0] * opaque, axis=0)
                return Tile(parts[0].window, planes, valid)

            tiles = zip(*(warp.tiles(self._grid) for warp in warps), strict=True)
            write_image(path, self._grid, bands, map(joined, tiles))

    def _write_folder(
        self, folder: Path, inputs: set[Path], interpolation: Interpolation, fill: float | None
    ) -> None:
        sources = [image.path for image in self._frames.images]
        names = [source.name for source in sources if source is not None]
        if len({name.lower() for name in names}) < len(sources):
            names = [f"{index:0{len(str(len(sources)))}}.tif" for index in range(len(sources))]
        paths = [folder / (name if can_write(name) else f"{name}.tif") for name in names]
        protect_inputs(paths, inputs)
        folder.mkdir(exist_ok=True)
        for index, (bands, tiles) in enumerate(self._pages(interpolation, fill)):
            if index not in self.unplaced:
                write_image(paths[index], self._grid, bands, tiles)


def stack(
    frames: Series,
    reference: int | AnyImage = 0,
    *,
    transform: TransformName = DEFAULT_TRANSFORM,
    prior: Prior | None = None,
    ensemble: AnyEnsemble = None,
    threads: int | None = None,
    progress: bool = True,
) -> Stack:
    """Align a time series, or the bands of one image, to a reference.

    A frame that does not match the reference is tried on the nearest frame that is placed, so a series may
    drift or change beyond recognition. One that still fails, or cannot be read, is named in `Stack.unplaced`.

    Parameters
    ----------
    frames : list of images, folder, file, array or Image
        Of one file, its pages, or else its bands. Of one array, its first axis, unless the last is channels.
        An `Image` with `band` or `mask` says what to compare in every frame.
    reference : int or image
        The index of a frame, or another image.
    transform, prior, ensemble, threads
        As for `register`; the prior holds for every frame.
    progress : bool
        Show a bar on standard error.
    """
    check_prior(prior)
    workers = thread_count(threads) or core_count()
    listed = list_frames(frames)
    count = len(listed.images)
    if count < 1 + isinstance(reference, Integral):
        raise ValueError(f"a stack needs two frames, pages or bands, but this has {count}")
    home = None
    if isinstance(reference, Integral):
        if not -count <= int(reference) < count:
            raise ValueError(f"the reference cannot be frame {reference}: they are 0 to {count - 1}")
        home = int(reference) % count
    fixed = as_image(reference) if home is None else listed.images[home]
    compared, grid = decoded_once(fixed, "the reference")
    results: list[Result | None] = [None] * count
    size = len(parameter_names(transform))
    if home is not None:
        exact = Alignment(np.eye(3), True, 1.0, "", transform, np.zeros((size, size)), 0.0, 0.0)
        results[home] = Result(**vars(exact), moving_grid=grid, fixed_grid=grid, moving=fixed, fixed=fixed)

    match = partial(register, transform=transform, ensemble=as_ensemble(ensemble))
    others = [index for index in range(count) if index != home]
    unplaced = {}
    threads_each = max(workers // len(others), 1)
    with open_executor(workers=workers) as executor:
        jobs = completed(
            lambda index: match(listed.images[index], compared, prior=prior, threads=threads_each),
            others,
            executor=executor,
            label="frames",
            progress=progress,
        )
        for index, job in jobs:
            try:
                results[index] = replace(job.result(), fixed=fixed)
            except (NoMatch, ValueError, OSError) as error:
                unplaced[index] = str(error)

    for index in progress_bar(
        sorted(unplaced, key=lambda n: (abs(n - (home or 0)), n)), label="second tries", show=progress
    ):
        near = (n for step in range(1, _REACH + 1) for n in (index - step, index + step) if 0 <= n < count)
        link = next(filter(None, (results[n] for n in near)), None)
        if link is None or link.moving is None or link.moving is fixed or prior is not None:
            continue
        with suppress(NoMatch, ValueError, OSError):
            results[index] = _chained(match(listed.images[index], link.moving, threads=threads), link)
            del unplaced[index]
    return Stack(listed.names, results, dict(sorted(unplaced.items())), listed, fixed, grid)


def _chained(step: Result, link: Result) -> Result:
    """Follow `step`, from a frame to its neighbour, by `link`, from there to the reference."""
    family = step.transform if step.transform == link.transform else "affine"
    first = carried(step, step.moving_grid.window, np.eye(3), link.matrix, family)
    second = carried(link, link.moving_grid.window, invert(step.matrix), np.eye(3), family)
    return replace(
        first,
        confidence=step.confidence * link.confidence,
        covariance=first.covariance + second.covariance,
        error=float(np.hypot(first.error, second.error)),
        misfit=float(np.hypot(first.misfit, second.misfit)),
        fixed=link.fixed,
        fixed_grid=link.fixed_grid,
    )

"""A model of how an object looks, learnt from one example."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from coalign._core import appearance as core
from coalign._types import EnergyName, FilePath, Grey
from coalign.appearance.location import Location
from coalign.appearance.masks import Mask, load_mask
from coalign.appearance.storage import read_model, write_model
from coalign.arguments import thread_count, whole_number
from coalign.geometry import as_matrix
from coalign.io.atomic import protect_inputs
from coalign.io.grid import Grid
from coalign.io.images import AnyImage, Image, as_image, load_grey, open_grey

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class AppearanceModel:
    """The texture and outline of an object, by which another of its kind is found and aligned.

    Make one with `learn` or `load`.
    """

    def __init__(
        self,
        examples: list[Grey],
        mask: Mask,
        energy: str,
        grid: Grid | None = None,
        files: Sequence[Path] = (),
    ) -> None:
        self._core = core.Model(examples, mask.astype(np.float32), energy)
        self._examples, self._mask, self._energy = examples, mask, energy
        self._grid = grid or Grid(mask.shape[1], mask.shape[0])
        self._files = files

    def __repr__(self) -> str:
        return f"<AppearanceModel of {len(self._examples)} example(s), with the energy {self._energy!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._examples, self._mask, self._energy, self._grid, self._files)

    @classmethod
    def learn(
        cls,
        prototype: AnyImage | Sequence[AnyImage],
        mask: AnyImage | Sequence[AnyImage],
        *,
        energy: EnergyName = core.DEFAULT_ENERGY,
    ) -> "AppearanceModel":
        """Learn from a picture of the object.

        Parameters
        ----------
        prototype : path, array_like or Image, or a list of them
            Several examples must be aligned with one another. The first is the prototype.
        mask : path or array_like, or a list of them
            Non-zero on the object, and of the prototype's size. Of several, what half or more cover is taken.
        energy : {"contrast", "paper"}
            "paper" is the energy and the search as published, for study: it often prefers a flat patch.

        Raises
        ------
        ValueError
            If the mask is empty, tiny or of another size, or the prototype is flat inside it.
        """
        images, mask_images = _several(prototype, "prototype"), _several(mask, "mask")
        masks = [load_mask(image) for image in mask_images]
        if len({each.shape for each in masks}) > 1:
            raise ValueError("the masks differ in size: the examples must be aligned with one another")
        read = [_read(image, "the prototype") for image in images]
        return cls(
            [np.array(pixels) for pixels, _ in read],
            2 * np.sum(masks, axis=0) >= len(masks),
            energy,
            read[0][1],
            [path.resolve() for image in (*images, *mask_images) for path in image.files],
        )

    def locate(self, image: AnyImage, *, threads: int | None = None, check: bool = True) -> Location:
        """Find the object in an image, at any place and rotation, and over a wide range of sizes.

        Parameters
        ----------
        image : path, array_like or Image
        threads : int, optional
            By default, one for each core. The answer does not depend on it.
        check : bool
            If false, return the best guess with ``ok == False`` in place of raising `NoMatch`.

        Returns
        -------
        Location
            A `Result` whose affine matrix maps the image's pixels to the prototype's.

        Raises
        ------
        NoMatch
            If nothing in the image is enough like the prototype.
        """
        pixels, grid = _read(image, "the image")
        found = self._core.locate(pixels, thread_count(threads))
        location = Location(
            matrix=np.array(found.matrix),
            ok=found.ok,
            confidence=found.confidence,
            reason=found.reason,
            transform="affine",
            covariance=np.array(found.covariance),
            error=found.error,
            misfit=found.misfit,
            moving_grid=grid,
            fixed_grid=self._grid,
            moving=as_image(image),
            fixed=Image(self._examples[0]),
            identical=found.identical,
            prototype_mask=self._mask,
            model_files=self._files,
        )
        if check:
            location.checked()
        return location

    def energy(self, image: AnyImage, matrix: ArrayLike | None = None) -> float:
        """Give the energy that the search climbs: higher is more like the prototype.

        Parameters
        ----------
        image : path, array_like or Image
        matrix : array_like, shape (3, 3) or (2, 3), optional
            Affine, from the image to the prototype. By default the identity.
        """
        return self._core.energies(load_grey(image), [np.eye(3) if matrix is None else as_matrix(matrix)])[0]

    def translation_map(self, image: AnyImage, step: int = 1) -> Grey:
        """Give the energy for each translation of the prototype, neither turned nor scaled.

        Entry ``[i, j]`` puts the object's centroid on the image's pixel ``(step * j, step * i)``.
        Each entry takes as long as an energy does, so a step of 1 takes minutes on a large image.
        """
        return self._core.translation_map(load_grey(image), whole_number(step, "the step"))[0]

    def save(self, path: FilePath) -> None:
        """Write the model as a NumPy archive (``.npz``), which holds the examples' pixels."""
        protect_inputs([path], self._files)
        write_model(path, self._examples, self._mask, self._energy)

    @classmethod
    def load(cls, path: FilePath) -> "AppearanceModel":
        """Read a model that any release's `save` wrote."""
        return cls(*read_model(path))

    def plot(self, path: FilePath | None = None) -> "Figure":
        """Draw the prototype, the interaction energies, the chosen neighbours and the pixel-wise energy."""
        from coalign.appearance.plots import plot_model

        protect_inputs([path], self._files)
        return plot_model(self._core, self._examples[0], self._mask, path)

    def plot_search(self, image: AnyImage, path: FilePath | None = None) -> "Figure":
        """Draw the energy over an image's translations, and beside mutual information along the search."""
        from coalign.appearance.plots import plot_search

        protect_inputs([path], [*self._files, *as_image(image).files])
        return plot_search(self._core, self._examples[0], self._mask, load_grey(image), path)


def _several(given: Any, name: str) -> list[Image]:
    """Tell a list of images from one image written as a list of rows."""
    if isinstance(given, list | tuple):
        if not given:
            raise ValueError(f"there is no {name}: the list is empty")
        if isinstance(given[0], str | os.PathLike | Image) or np.ndim(given[0]) >= 2:
            return [as_image(each) for each in given]
    return [as_image(given)]


def _read(image: AnyImage, name: str) -> tuple[Grey, Grid]:
    with open_grey(image, name) as reader:
        return reader.read(), reader.grid

"""Slices of NIfTI and DICOM files, laid out as ITK lays them out."""

import gzip
import math
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from coalign._types import Floats
from coalign.io.grid import Grid
from coalign.io.rasters.arrays import ArrayRaster
from coalign.io.rasters.base import MOST_PIXELS_AT_ONCE, Pages, Planes, choose_page, decoding

NIFTI_SUFFIXES = (".nii", ".nii.gz")

_NIFTI_MILLIMETRES = {"meter": 1e3, "micron": 1e-3}
_DICOM_SPACINGS = ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing")
_RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])


def is_nifti(path: Path) -> bool:
    """Tell by the name, as a compressed file's first bytes do not."""
    return path.name.lower().endswith(NIFTI_SUFFIXES)


def open_nifti(path: Path, wanted: Pages) -> list[ArrayRaster]:
    """Read slices along the third axis; x is the first axis. Later axes count further pages."""
    with decoding(path):
        require("nibabel")
        import nibabel

        volume = nibabel.load(path, keep_file_open=True)  # or each slice is unzipped from the start
        assert isinstance(volume, nibabel.Nifti1Pair), "it is not NIfTI"
        width, height, *others = volume.shape
        _check_size(width, height)
        pages = int(np.prod(others))
        unit = _NIFTI_MILLIMETRES.get(volume.header.get_xyzt_units()[0], 1.0)
        to_patient = unit * _RAS_TO_LPS @ volume.affine
        rasters = []
        for page in wanted:
            index = np.unravel_index(choose_page("it", page, pages), others, order="F") if others else ()
            pixels = np.asarray(volume.dataobj[:, :, *index]).T
            origin = to_patient[:3, 3] + to_patient[:3, 2] * (index[0] if index else 0)
            grid = _slice_grid(width, height, to_patient[:3, :2], origin)
            rasters.append(ArrayRaster(str(path), pixels[None], grid, pages))
        return rasters


def read_nifti_volume(path: Path) -> tuple[Planes, tuple[float, ...]]:
    """Read every slice, as [z, y, x], and the size of a voxel along x, y and z in millimetres."""
    with decoding(path):
        require("nibabel")
        import nibabel

        volume = nibabel.squeeze_image(nibabel.load(path))
        assert volume.ndim == 3, f"it has {volume.ndim} axes, and a volume has 3"
        assert math.prod(volume.shape) <= MOST_PIXELS_AT_ONCE, f"it has over {MOST_PIXELS_AT_ONCE} voxels"
        unit = _NIFTI_MILLIMETRES.get(volume.header.get_xyzt_units()[0], 1.0)
        return np.asarray(volume.dataobj).T, tuple(unit * float(size) for size in volume.header.get_zooms())


def encode_nifti(pixels: Planes, grid: Grid, compressed: bool) -> bytes:
    """Give the file of one slice that lies where `grid` does."""
    import nibabel

    to_patient = np.eye(4)
    to_patient[:2, [0, 1, 3]] = grid.physical[:2]
    image = nibabel.Nifti1Image(pixels.T, _RAS_TO_LPS @ to_patient)
    image.header.set_xyzt_units("mm")
    return gzip.compress(image.to_bytes(), compresslevel=1) if compressed else bytes(image.to_bytes())


def open_dicom(path: Path, wanted: Pages) -> list[ArrayRaster]:
    """Read frames, in the modality's units, such as Hounsfield's."""
    with decoding(path):
        require("pydicom")
        import pydicom
        from pydicom.pixels.processing import apply_modality_lut
        from pydicom.pixels.utils import iter_pixels

        header = pydicom.dcmread(path, stop_before_pixels=True)
        width, height = header.Columns, header.Rows
        _check_size(width, height)
        pages = int(header.get("NumberOfFrames") or 1)
        padding = header.get("PixelPaddingValue")
        nodata = None if padding is None else float(apply_modality_lut(np.array([padding]), header)[0])
        grid = Grid(width, height)
        # Multi-frame files keep their geometry in nested sequences; the outermost or first value wins.
        fields = {item.keyword: item.value for item in (*reversed(list(header.iterall())), *header)}
        if spacing := next(filter(None, map(fields.get, _DICOM_SPACINGS)), None):
            directions = np.array(fields.get("ImageOrientationPatient") or [1, 0, 0, 0, 1, 0], dtype=float)
            steps = directions.reshape(2, 3).T * [float(spacing[1]), float(spacing[0])]
            origin = np.array(fields.get("ImagePositionPatient") or [0, 0, 0], dtype=float)
            grid = _slice_grid(width, height, steps, origin)
        rasters = []
        for stored in iter_pixels(path, indices=[choose_page("it", page, pages) for page in wanted]):
            pixels = apply_modality_lut(stored, header)
            if pixels.dtype.kind == "f" and np.array_equal(whole := pixels.astype(np.int16), pixels):
                pixels = whole
            planes = np.moveaxis(np.atleast_3d(pixels), -1, 0)
            rasters.append(ArrayRaster(str(path), planes, grid, pages, nodata=nodata))
        return rasters


def require(package: str) -> None:
    """Raise ValueError unless a package of the extra `medical` is installed."""
    if find_spec(package) is None:
        raise ValueError("this format needs an extra: pip install 'coalign[medical]'")


def _check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS_AT_ONCE // 4:
        raise ValueError(f"it claims slices of {width} x {height} pixels")


def _slice_grid(width: int, height: int, steps: Floats, origin: Floats) -> Grid:
    """Place a slice, given the 3-D steps of its x and y. One that is not axial keeps only its spacing."""
    x, y = np.linalg.norm(steps, axis=0)
    if not min(x, y) > 0:
        return Grid(width, height)
    physical = np.diag([x, y, 1.0])
    if abs(np.linalg.det(steps[:2])) > 0.5 * x * y:
        physical[:2] = np.column_stack([steps[:2], origin[:2]])
    return Grid(width, height, pixel_size=(float(x), float(y)), physical=physical)

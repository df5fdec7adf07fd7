"""The live tracker: one frame in, one fix out."""

import math
from typing import Self

from coalign.ensemble import AnyEnsemble
from coalign.io.images import AnyImage
from coalign.telemetry.record import Record
from coalign.tracking.fix import Fix
from coalign.tracking.follower import Follower
from coalign.tracking.frames import load_frame


class Tracker:
    """Places frames on a map as they arrive, using nothing later. For files, `track` is more accurate.

    Parameters
    ----------
    map : path or Image
        A georeferenced raster. It stays open until `close`, or the end of a ``with`` block.
    ensemble : Ensemble or path, optional
    threads : int, optional
        By default, one for each core.
    """

    def __init__(self, map: AnyImage, *, ensemble: AnyEnsemble = None, threads: int | None = None) -> None:
        self._follower = Follower(map, ensemble, threads)
        self._count = 0

    def update(self, image: AnyImage, time: float | None = None, telemetry: Record | None = None) -> Fix:
        """Place the next frame.

        Parameters
        ----------
        image : array_like or path
        time : float, optional
            In seconds. Of frames that have times, about two a second are matched to the map and the others
            are carried; a frame with none is always matched.
        telemetry : Record, optional
            The latest reading.
        """
        if time is not None and not math.isfinite(time):
            raise ValueError(f"a frame's time must be a finite number of seconds, not {time}")
        if not isinstance(telemetry, Record | None):
            raise ValueError(f"a frame's telemetry is a coalign.Record, not a {type(telemetry).__name__}")
        sighting = self._follower.follow(load_frame(image), self._count, time, telemetry, still=False)
        self._count += 1
        return self._follower.fix_of(sighting, self._follower.anchor)

    def close(self) -> None:
        """Release the map."""
        self._follower.ground.reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

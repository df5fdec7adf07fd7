"""A whole flight, from its files to a fix for each frame."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from coalign._types import FilePath
from coalign.ensemble import AnyEnsemble
from coalign.executors import progress_bar
from coalign.io.images import AnyImage
from coalign.tracking.camera import POSITION
from coalign.tracking.fix import Fix
from coalign.tracking.flight import PhotoFlight, TelemetrySource, VideoFlight, files_of, open_flight
from coalign.tracking.follower import Follower
from coalign.tracking.smoother import Smoother


def track(
    source: FilePath,
    map: AnyImage,
    telemetry: TelemetrySource = None,
    *,
    smooth: bool = True,
    ensemble: AnyEnsemble = None,
    threads: int | None = None,
    progress: bool = True,
) -> Generator[Fix, None, None]:
    """Place every frame of a flight on a map.

    Parameters
    ----------
    source : path
        A video, or a folder of photos.
    map : path or Image
        A georeferenced raster, in any coordinate system.
    telemetry : path, sequence of Record or False, optional
        By default it is looked for beside and inside `source`. False uses none, not even the photos' tags.
    smooth : bool
        Whether later frames improve earlier ones. Fixes then come in batches, up to a minute of video behind.
    ensemble : Ensemble or path, optional
    threads : int, optional
        By default, one for each core.
    progress : bool
        Whether to show a bar on standard error.

    Returns
    -------
    iterator of Fix
        One for each frame. On an error or Ctrl-C, it gives those of the frames so far, then raises.
    """
    follower = Follower(map, ensemble, threads)
    try:
        flight = open_flight(source, telemetry, follower.ground)
        follower.inputs += files_of(Path(source), telemetry)
    except BaseException:
        follower.ground.reader.close()
        raise
    return _fixes(flight, follower, smooth, threads, progress)


def _fixes(
    flight: VideoFlight | PhotoFlight, follower: Follower, smooth: bool, threads: int | None, progress: bool
) -> Generator[Fix, None, None]:
    smoother = Smoother(follower)
    bar = progress_bar(total=flight.length, label="frames", show=progress)
    with follower.ground.reader, closing(flight.shots(threads)) as shots, bar:
        try:
            for shot in shots:
                sighting = follower.follow(*shot, still=isinstance(flight, PhotoFlight))
                anchor = follower.anchor
                if smooth:
                    smoother.add(sighting)
                    yield from smoother.release()
                else:
                    yield follower.fix_of(sighting, anchor)
                on_map = sighting is anchor.sighting and anchor.estimate.matched and shot.time is not None
                if on_map and flight.timeline.resynchronise(shot.time or 0, anchor.state[POSITION]):
                    follower.navigator.model.trusted.clear()
                bar.update()
        except (Exception, KeyboardInterrupt):
            yield from smoother.release(everything=True)
            raise
        yield from smoother.release(everything=True)

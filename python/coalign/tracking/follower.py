"""Choosing the frames that are matched to the map."""

import os

from coalign._types import FilePath
from coalign.arguments import thread_count
from coalign.ensemble import AnyEnsemble, as_ensemble
from coalign.io.images import AnyImage
from coalign.telemetry.record import Record
from coalign.tracking.fix import Fix
from coalign.tracking.frames import Frame
from coalign.tracking.ground import Ground
from coalign.tracking.matching import MapMatcher
from coalign.tracking.model import Reading
from coalign.tracking.motion import Flow
from coalign.tracking.navigator import Keyframe, Navigator
from coalign.tracking.placing import Anchor, Sighting, place

_KEY_SECONDS = 0.5  # between the frames of a video that are matched to the map
_KEY_MOVEMENT = 0.4  # half widths of the frame, after which the next comes sooner
_FLOW_SECONDS = 0.26  # the longest gap over which corners can be followed


class Follower:
    """Picks keyframes for the navigator, and links the other frames to them."""

    def __init__(self, map: AnyImage, ensemble: AnyEnsemble, threads: int | None) -> None:
        thread_count(threads)
        chosen = as_ensemble(ensemble)
        self.ground = Ground(map)
        self.navigator = Navigator(MapMatcher(self.ground, chosen, threads))
        self.inputs: list[FilePath] = [*self.ground.map.files]
        if isinstance(ensemble, str | os.PathLike):
            self.inputs.append(ensemble)
        self.key: Keyframe
        self.anchor: Anchor
        self._flow: Flow | None = None
        self._time: float | None = None

    def follow(
        self, frame: Frame, name: str | int, time: float | None, record: Record | None, still: bool
    ) -> Sighting:
        """Take in the next frame. If it becomes a keyframe, as a `still` does, `key` and `anchor` are its."""
        last, self._time, link = self._time, time, None
        if self._flow is not None and not still and time is not None and last is not None and time > last:
            if time - last < _FLOW_SECONDS:
                link = self._flow.follow(frame)
            since_key = time - (self.key.time or 0)
            if (
                since_key < _KEY_SECONDS - 1e-6
                and time - last < _FLOW_SECONDS
                and not (link and link.movement > _KEY_MOVEMENT)
            ):
                return Sighting(name, time, frame.geometry, record, since_key, link)
        self.key = Keyframe(frame, time, Reading.of(record, self.ground, frame.geometry), link)
        estimate = self.navigator.advance(self.key)
        self.anchor = Anchor(Sighting(name, time, frame.geometry, record, None, self.key.link), estimate)
        self._flow = Flow(frame)
        return self.anchor.sighting

    def fix_of(self, sighting: Sighting, anchor: Anchor, following: Anchor | None = None) -> Fix:
        """Place a frame by the keyframe before it and, if that is known, the one after."""
        return place(sighting, anchor, following, self.ground, self.inputs)

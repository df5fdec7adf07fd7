"""Holding fixes back until later frames have had their say."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from coalign.tracking.camera import straightened
from coalign.tracking.fix import Fix
from coalign.tracking.follower import Follower
from coalign.tracking.kalman import Belief, Step
from coalign.tracking.navigator import Keyframe
from coalign.tracking.placing import Anchor, Sighting

_LAG = 60  # keyframes: each is smoothed by at least this many later ones, and held for twice as many at most


@dataclass(eq=False)
class _Leg:
    """A keyframe and the frames up to the next."""

    anchor: Anchor
    key: Keyframe | None
    """Kept, with its pixels, until a match has shown whether going back over it could help."""
    sightings: list[Sighting] = field(default_factory=list)


class Smoother:
    """A fixed-lag smoother over what a follower has seen, so its memory does not grow with the flight."""

    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._legs: deque[_Leg] = deque()

    def add(self, sighting: Sighting) -> None:
        """Take the follower's latest frame."""
        if sighting.since_key is not None:
            self._legs[-1].sightings.append(sighting)
            return
        self._legs.append(_Leg(self._follower.anchor, self._follower.key, [sighting]))
        if self._follower.anchor.estimate.matched:
            self._retrace()

    def release(self, everything: bool = False) -> Iterator[Fix]:
        """Give the fixes that are final."""
        if not everything and len(self._legs) < 2 * _LAG:
            return
        anchors = self._smoothed()
        for anchor, following in zip(
            anchors[: None if everything else _LAG], [*anchors[1:], None], strict=False
        ):
            sightings = self._legs[0].sightings
            while sightings:
                fix = self._follower.fix_of(sightings[0], anchor, following)
                del sightings[0]
                yield fix
            self._legs.popleft()

    def _smoothed(self) -> list[Anchor]:
        anchors: list[Anchor] = []
        belief: Belief | None = None
        step: Step | None = None
        for leg in reversed(self._legs):
            estimate = leg.anchor.estimate
            belief = step.smooth(belief) if step and belief else estimate.belief
            mean = straightened(belief.mean, leg.anchor.state) if estimate.matched else belief.mean
            anchors.append(Anchor(leg.anchor.sighting, replace(estimate, belief=replace(belief, mean=mean))))
            step = estimate.step
        return anchors[::-1]

    def _retrace(self) -> None:
        """Go back from a match over the unmatched keyframes before it, if the smoother cannot reach them.

        The smoother is linear, so it cannot mend a keyframe whose heading or place was quite unknown.
        """
        run = []
        for leg in reversed(self._legs):
            if leg.key is None:
                break
            run.append((leg, leg.key))
            leg.key = None
        if all(
            leg.anchor.estimate.step and leg.anchor.is_oriented and not leg.anchor.is_lost for leg, _ in run
        ):
            return
        navigator = self._follower.navigator.retracing()
        for (later, later_key), (leg, key) in pairwise(run):
            link = later_key.link and later_key.link.reversed()
            estimate = navigator.advance(Keyframe(key.frame, key.time, key.reading, link))
            back = Anchor(leg.anchor.sighting, replace(estimate, step=leg.anchor.estimate.step))
            if estimate.matched or back.deviations[1] < leg.anchor.deviations[1] or not leg.anchor.has_place:
                leg.anchor = back
                later.anchor.estimate = replace(later.anchor.estimate, step=None)

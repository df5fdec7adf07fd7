"""Trains the network both to find the shift between two true views and to tell true overlays from false."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from coalign._core import network
from model import Network
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from examples import SIDE, Example

_BATCH = 16  # true examples, and as many false ones
_CELLS = 24  # across a crop
_REACH = 3  # cells by which the two crops may be offset
_BLOCK = 3  # cells across a block that is matched
_POOLING_GAIN = 3
_LEAST_LIKELIHOOD = -3.0  # the logarithm: some blocks show different things at the true pose too
_MATCHING_WEIGHT = 0.3
_REPORTS = 20


def _window(cells: Tensor, top: int, left: int, side: int) -> Tensor:
    return cells[..., top : top + side, left : left + side]


class Batches:
    """Crops of examples, true ones first."""

    def __init__(self, examples: Sequence[Example], random: Generator) -> None:
        self._random = random
        self._true = [example for example in examples if example.true]
        self._false = [example for example in examples if not example.true]
        weights = np.exp(0.7 * np.clip([example.evidence for example in self._false], 2, 6))
        self._thresholds = np.cumsum(weights / weights.sum())[:-1]

    def draw(self) -> tuple[Tensor, list[int]]:
        """Cues of the first images and then of the second, whose crops lie further by so many cells.

        Were the crops not offset, the network would match cells by their distance from the border.
        """
        random, side, reach = self._random, _CELLS * network.CELL, _REACH * network.CELL
        chosen = [self._true[i] for i in random.integers(len(self._true), size=_BATCH)]
        chosen += [self._false[i] for i in np.searchsorted(self._thresholds, random.random(_BATCH))]
        offset = random.integers(-_REACH, _REACH + 1, 2)
        cues = np.empty((2, len(chosen), side, side * network.CUES), np.float32)
        for i, example in enumerate(chosen):
            pixels = torch.from_numpy(example.pixels).float().numpy()
            pixels = np.rot90(pixels[:: random.choice([-1, 1]), :: random.choice([-1, 1])], i, (1, 2))
            corner = random.integers(reach, SIDE - side - reach + 1, 2)
            for role, (y, x) in enumerate((corner, corner + network.CELL * offset)):
                cues[role, i] = network.cues_of(pixels[role, y : y + side, x : x + side])
        return torch.from_numpy(cues).view(-1, side, side, network.CUES).permute(0, 3, 1, 2), offset.tolist()


def losses(model: Network, cues: Tensor, offset: list[int]) -> Tensor:
    """Of whole crops' verdicts, of single cells' verdicts, and of matching."""
    known = (cues[:, network.CONTRAST_CUE, 1 :: network.CELL, 1 :: network.CELL] > 0).float()
    side = _CELLS - _REACH
    corners = [(max(0, offset[0]), max(0, offset[1])), (max(0, -offset[0]), max(0, -offset[1]))]

    def shared(both: Tensor) -> list[Tensor]:
        return [_window(cells, *corner, side) for cells, corner in zip(both.chunk(2), corners, strict=True)]

    def pooled(cells: Tensor, weights: Tensor) -> Tensor:
        return (cells * weights).sum((1, 2)) / (side * (weights.sum((1, 2)) + 1).sqrt())

    with torch.autocast("cpu", torch.bfloat16):
        descriptors, traits = model.describe(cues)
        first, second = shared(traits)
        seconds = torch.cat([second, second.roll(network.DECOY_SHIFT, (2, 3))])
        odds = model.compare(torch.cat([first, first]), seconds).view(2, 2, _BATCH, side, side)
    odds, decoy = (odds * torch.tensor([1, -1])[:, None, None, None]).flatten(1, 2)
    first, second = shared(known)
    weights = first * second
    decoy_weights = first * second.roll(network.DECOY_SHIFT, (1, 2))
    opinions = pooled(odds, weights) - network.DECOY_SHARE * pooled(decoy, decoy_weights)
    true = [[cells[:_BATCH] for cells in both.chunk(2)] for both in (descriptors * known[:, None], known)]
    return torch.stack(
        [
            functional.softplus(-_POOLING_GAIN * opinions).mean(),
            (functional.softplus(-odds) * weights).sum() / weights.sum(),
            _matching_loss(*true, offset),
        ]
    )


def _matching_loss(descriptors: list[Tensor], known: list[Tensor], offset: list[int]) -> Tensor:
    """Minus the log-likelihood of each block's true shift, against all shifts being alike."""
    inner, places, shifts = _CELLS - 2 * _REACH, _CELLS - _BLOCK + 1, 2 * _REACH + 1
    blocks = functional.unfold(_window(descriptors[0], _REACH, _REACH, inner), _BLOCK, stride=_BLOCK)
    targets = descriptors[1].permute(0, 2, 3, 1).unfold(1, _BLOCK, 1).unfold(2, _BLOCK, 1)
    scores = blocks.mT @ targets.reshape(_BATCH, places**2, -1).mT
    along = torch.arange(0, inner, _BLOCK)[:, None] + torch.arange(shifts)
    tried = (along[:, None, :, None] * places + along[None, :, None, :]).reshape(-1, shifts**2)
    possible = functional.avg_pool2d(known[1], _BLOCK, 1).flatten(1)[:, tried] > 0.5
    scores = scores.gather(2, tried.expand(_BATCH, -1, -1)) - 30 * ~possible
    truth = (_REACH - offset[0]) * shifts + _REACH - offset[1]
    cover = functional.avg_pool2d(_window(known[0], _REACH, _REACH, inner), _BLOCK).flatten(1)
    weights = (cover > 0.5) & possible[..., truth]
    gain = scores.log_softmax(2)[..., truth] + (possible.sum(2) + 1e-3).log()
    return -(gain.logaddexp(torch.tensor(_LEAST_LIKELIHOOD)) * weights).sum() / (weights.sum() + 1)


def fit(model: Network, batches: Batches, held: Batches | None, steps: int, rate: float) -> Iterator[str]:
    """Train, and now and then pause, in evaluation mode, with a line of progress."""
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, steps, pct_start=0.03, anneal_strategy="linear"
    )
    checks = [held.draw() for _ in range(40)] if held else []
    start, recent = time.monotonic(), []
    for step in range(1, steps + 1):
        parts = losses(model.train(), *batches.draw())
        optimiser.zero_grad()
        (parts @ torch.tensor([1, 1, _MATCHING_WEIGHT])).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 2)
        optimiser.step()
        schedule.step()
        recent.append(parts.detach())
        if step % max(1, steps // _REPORTS) == 0 or step == steps:
            with torch.no_grad():
                unseen = [losses(model.eval(), *batch) for batch in checks]
            means = [torch.stack(rows).mean(0).numpy().round(3) for rows in (recent, unseen) if rows]
            model.eval()
            yield f"step {step}, {time.monotonic() - start:.0f} s, losses " + ", held out ".join(
                map(str, means)
            )
            recent = []

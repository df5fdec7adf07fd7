"""The network as it is trained. cpp/src/members/network/network.cpp runs the same layers in this order."""

import textwrap
from collections.abc import Iterator

import torch
from coalign._core import network
from torch import Tensor, nn

_WIDTH = 48
_DESCRIPTOR = 16
_HEAD = 32
_DILATIONS = (1, 2, 4, 1)
_UNIT = 1024  # the stored integer that stands for a weight of 1


def _layer(inputs: int, outputs: int, side: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    padding = (side - 1) // 2 * dilation
    convolution = nn.Conv2d(inputs, outputs, side, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Network(nn.Module):
    """Describes each image alone, and then compares the two cell by cell."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(_layer(network.CUES, 16, 4, stride=2), _layer(16, _WIDTH, 4, stride=2))
        self.residuals = nn.ModuleList(_layer(_WIDTH, _WIDTH, 3, dilation=step) for step in _DILATIONS)
        self.descriptor = nn.Conv2d(_WIDTH, _DESCRIPTOR, 1)
        self.traits = nn.Conv2d(_WIDTH, _HEAD, 1)
        self.head = nn.Sequential(
            _layer(2 * _HEAD, _HEAD, 1), _layer(_HEAD, _HEAD, 3), nn.Conv2d(_HEAD, 1, 1)
        )

    def describe(self, cues: Tensor) -> tuple[Tensor, Tensor]:
        """Descriptors whose products find a shift, and the traits that `compare` takes.

        The core has no use for the descriptors, but matching them teaches the layers below much faster.
        """
        features = self.stem(cues)
        for layer in self.residuals:
            features = features + layer(features)
        descriptor = self.descriptor(features).float()
        return descriptor * torch.rsqrt(1 + descriptor.square().sum(1, keepdim=True)), self.traits(features)

    def compare(self, first: Tensor, second: Tensor) -> Tensor:
        """For each cell, the log-odds that the pose is true; the same whichever image is first."""
        return self.head(torch.cat([first * second, first + second], 1)).float()[:, 0]

    def as_source(self) -> str:
        """The weights as a C++ initialiser."""
        numbers = (torch.cat([part.flatten() for part in self._parts()]) * _UNIT).round().int().tolist()
        lines = textwrap.wrap(", ".join(map(str, numbers)), 140)
        return "\n".join(["// Written by scripts/network.", *(line.replace(" ", "") for line in lines), ""])

    def _parts(self) -> Iterator[Tensor]:
        """Each layer's weights as [y][x][input][output], then its biases, with normalisation folded in."""
        for layer in (*self.stem, *self.residuals, self.traits, *self.head):
            folded = nn.utils.fuse_conv_bn_eval(*layer[:2]) if isinstance(layer, nn.Sequential) else layer
            yield folded.weight.permute(2, 3, 1, 0)
            yield folded.bias

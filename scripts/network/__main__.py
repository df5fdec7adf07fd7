"""Train the network that gives a second opinion on doubtful poses, and write its weights into the core."""

import argparse
from pathlib import Path

import numpy as np
import torch
from coalign.io.pairs import read_pairs
from fitting import Batches, fit
from model import Network
from sources import from_pair, single_scenes

from examples import examples_from

WEIGHTS = Path(__file__).parents[2] / "cpp/src/members/network/weights.inc"


def main() -> None:
    """Make examples with the core as it is built now, and train on them."""
    parser = argparse.ArgumentParser(prog="python scripts/network", description=__doc__)
    parser.add_argument("pairs", type=Path, help="a table of pairs with their truth")
    parser.add_argument("checkpoint", type=Path, help="training goes on from this file, if it exists")
    parser.add_argument("--scenes", type=Path, nargs="*", default=[], help="images for simulated sensors")
    parser.add_argument("--cases", type=int, default=16000, help="searches to make examples from")
    parser.add_argument("--steps", type=int, default=14000)
    parser.add_argument("--rate", type=float, default=5e-3, help="the highest learning rate")
    parser.add_argument("--hold-out", action="store_true", help="leave out every third pair, to test on")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    random = np.random.default_rng(options.steps)

    sources = [from_pair(pair) for pair in read_pairs(options.pairs, need_truth=True)]
    held = None
    if options.hold_out:
        held = Batches(list(examples_from(sources[1::3], options.cases // 16, random)), random)
        del sources[1::3]
    sources += single_scenes(options.scenes, random)
    batches = Batches(list(examples_from(sources, options.cases, random)), random)

    model = Network().to(memory_format=torch.channels_last)
    if options.checkpoint.exists():
        model.load_state_dict(torch.load(options.checkpoint, weights_only=True))
    for line in fit(model, batches, held, options.steps, options.rate):
        print(line, flush=True)
        torch.save(model.state_dict(), options.checkpoint)
    WEIGHTS.write_text(model.as_source())


main()

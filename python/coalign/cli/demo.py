"""`coalign demo`."""

import time
from pathlib import Path

import click
import numpy as np
from matplotlib import colormaps

from coalign import demo
from coalign.cli.options import FIGURE, FILE
from coalign.geometry import Window
from coalign.plots.alignment import plot_alignment
from coalign.plots.overlays import Preview
from coalign.registration import register
from coalign.scoring import Truth


@click.command()
@click.option(
    "-o", "--output", type=FIGURE, default="coalign-demo.png", show_default=True, help="The picture to write."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Each seed draws another place.")
@click.option(
    "--pairs", type=FILE, metavar="FOLDER", help="Also write drawn pairs, to try the other commands on."
)
def command(output: Path, seed: int, pairs: Path | None) -> None:
    """Draw a thermal image and a photograph, align them with no starting guess, and write a picture."""
    if pairs is not None:
        click.echo(f"Wrote {demo.write_pairs(pairs)} and its images")
    scene = demo.scene(seed)
    start = time.perf_counter()
    result = register(scene.moving, scene.fixed)
    elapsed = time.perf_counter() - start
    miss = Truth(scene.matrix).error(result.matrix, scene.moving.shape, scene.fixed.shape)
    click.echo(f"Aligned a drawn thermal image to a photograph in {1000 * elapsed:.0f} ms.")
    click.echo(np.array2string(result.matrix, precision=4, suppress_small=True))
    click.echo(
        f"Confidence {result.confidence:.3f}; expected error {result.error:.2f} px; "
        f"{miss:.2f} px from the truth."
    )

    colours = colormaps["inferno"](scene.moving)[..., :3], scene.fixed / 255
    moving, fixed = (
        Preview(image.astype(np.float32), Window(0, 0, *image.shape[1::-1])) for image in colours
    )
    plot_alignment(moving, fixed, result.matrix, covariance_at=result.covariance_at, path=output)
    click.echo(f"Wrote {output}")

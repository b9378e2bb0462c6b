"""Train one of the shipped networks: ``python -m deblur.training --help``."""

from pathlib import Path

import click
import torch

from deblur.learned.runtime import WEIGHTS
from deblur.training import edges, prior
from deblur.training.loop import fit
from deblur.training.scenes import Scenes

COURSES = {"prior": prior.Course, "edges": edges.Course}


@click.command()
@click.argument("name", type=click.Choice(list(COURSES)))
@click.option("--share", type=Path, default="/usr/share", help="Holds the Debian pictures.")
@click.option("--steps", type=click.IntRange(1), required=True, help="Steps in all.")
@click.option("--seed", default=0)
@click.option("--device", default="cpu", help="cpu or cuda.")
@click.option("--checkpoints", type=Path, default="checkpoints", help="Resumes from here.")
def main(name: str, share: Path, steps: int, seed: int, device: str, checkpoints: Path) -> None:
    """Train the network NAME and write its weights into the package."""
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    checkpoints.mkdir(exist_ok=True)
    course = COURSES[name](Scenes(share, seed))
    course.network.to(device, memory_format=torch.channels_last)
    fit(course.network, course.loss, course.rate, steps, seed, checkpoints / f"{name}.pt")
    course.export(WEIGHTS)


if __name__ == "__main__":
    main()

"""Train one of the shipped networks: ``python -m deblur.training --help``."""

import importlib
import math
from pathlib import Path

import click

from deblur.assessment.model import SHIPPED
from deblur.networks.runtime import WEIGHTS
from deblur.training import classifier
from deblur.training.pictures import load_pictures
from deblur.training.scenes import Scenes

# In the order to train them: the critic learns from what the others produce.
STEPS = {
    "prior": 25_000,
    "edges": 27_000,
    "tone": 19_000,
    "overlays": 6_000,
    "blur_map": 16_000,
    "assess": 32_000,
    "critic": 27_000,
}
WITH_WORKERS = ("prior", "edges", "critic")


@click.command()
@click.argument("name", type=click.Choice(list(STEPS)))
@click.option("--share", type=Path, default="/usr/share", help="Holds the Debian pictures.")
@click.option("--photos", type=Path, required=True, help="A folder of more sharp JPEGs.")
@click.option("--steps", type=click.IntRange(1), help="Steps in all; for assess, examples.")
@click.option("--minutes", default=math.inf, help="Cool down and stop by then, if that is sooner.")
@click.option("--seed", default=0)
@click.option("--device", default="cpu", help="cpu or cuda.")
@click.option("--workers", default=0, help=f"Simulating processes, for {', '.join(WITH_WORKERS)}.")
@click.option("--checkpoints", type=Path, default="checkpoints", help="Resumes from here.")
def main(
    name: str,
    share: Path,
    photos: Path,
    steps: int | None,
    minutes: float,
    seed: int,
    device: str,
    workers: int,
    checkpoints: Path,
) -> None:
    """Train the network NAME and write its weights into the package."""
    scenes, steps = Scenes(load_pictures(share, photos), seed), steps or STEPS[name]
    if name == "assess":
        classifier.train(classifier.made_examples(scenes, steps, seed), seed, SHIPPED)
        return
    import torch  # assess trains without it

    from deblur.training.loop import fit

    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    checkpoints.mkdir(exist_ok=True)
    options = {"workers": workers} if name in WITH_WORKERS else {}
    task = importlib.import_module(f"deblur.training.{name}").Task(scenes, **options)
    task.network.to(device, memory_format=torch.channels_last)
    fit(task.network, task.loss, task.rate, steps, seed, checkpoints / f"{name}.pt", 60 * minutes)
    task.export(WEIGHTS)


if __name__ == "__main__":
    main()

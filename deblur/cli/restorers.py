"""The commands that turn pictures into pictures."""

from typing import TYPE_CHECKING, Any

import click

from deblur.cli import options
from deblur.cli.options import Number

if TYPE_CHECKING:
    from deblur.batch.processing import Function

ITERATIONS = click.IntRange(1)
METHOD_SETTINGS = (
    "method",
    "psf_size",
    "init",
    "iterations",
    "family",
    "strength",
    "prior",
    "only",
    "everywhere",
    "uniform",
)


def _process(function: Function, given: dict[str, Any]) -> int:
    from deblur.cli.runner import process

    return process(function, **given)


@click.command()
@options.psf
@click.option("--noise", type=Number(0), help="Gaussian noise; 0.01 is 1% of full scale.")
@click.option("--poisson", type=Number(0, 1e15), help="Photon noise, for so many at full scale.")
@click.option("--speckle", type=Number(0), help="The deviation of a random factor on each value.")
@click.option("--salt-and-pepper", type=Number(0, 1), help="The share turned black or white.")
@click.option("--seed", "rng", type=click.IntRange(0), help="Gives the same noise every time.")
@click.option(
    "--boundary",
    type=click.Choice(["circular", "symmetric", "replicate", "zero"]),
    help="What lies beyond the frame; circular by default.",
)
@options.files
def blur(**given: Any) -> int:
    """Blur pictures and add noise, to make test cases.

    \b
    Example:
      deblur blur sharp.png --psf motion:15,30 --noise 0.01 --seed 0 -o blurred.png
    """
    return _process("blur", given)


@click.command()
@options.psf
@click.option("--nsr", type=Number(0, 1e12), help="Noise-to-signal ratio; fitted if left out.")
@options.boundary
@options.files
def wiener(**given: Any) -> int:
    """Restore with a known PSF, fastest: the Wiener filter.

    \b
    Example:
      deblur wiener blurred.png --psf motion:15,30
    """
    return _process("wiener", given)


@click.command()
@options.psf
@click.option("--iterations", type=ITERATIONS, help="Chosen from the image if left out.")
@click.option("--accelerate/--no-accelerate", default=None, help="Biggs-Andrews; on by default.")
@click.option(
    "--offset",
    type=Number(0),
    multiple=True,
    help="What the camera reads in the dark, or one per channel; measured if left out.",
)
@options.boundary
@options.files
def lucy(**given: Any) -> int:
    """Restore photon-limited images and volumes: Richardson-Lucy.

    \b
    Examples:
      deblur lucy stack.ome.tif --psf widefield --float
      deblur lucy m42.fits --psf stars --float
      deblur lucy stack.tif --psf gaussian:sigma=3x1x1 --offset 100 --iterations 20
    """
    if offsets := given["offset"]:
        given["offset"] = list(offsets) if len(offsets) > 1 else offsets[0]
    return _process("lucy", given)


@click.command()
@options.psf
@options.only
@options.prior
@options.boundary
@options.files
def restore(**given: Any) -> int:
    """Restore with a known PSF, at the best quality.

    \b
    Example:
      deblur restore photos/ --psf disk:5 -o restored/
    """
    return _process("restore", given)


@click.command()
@click.option(
    "--psf-size",
    type=options.Integers(1, range(1, 4), "31, or 9x15x15 for a volume"),
    metavar="N",
    help="The most that the blur can span; with --method rl, its size.",
)
@click.option(
    "--family",
    type=click.Choice(["shake", "motion", "defocus", "gaussian"]),
    help="Consider only this kind of blur.",
)
@click.option(
    "--save-psf",
    type=options.PATH,
    help="Write the PSF here; a folder for many. Only .npz keeps a blur that varies.",
)
@options.only
@click.option("--everywhere", is_flag=True, default=None, help="Sharpen depth of field too.")
@click.option("--uniform", is_flag=True, default=None, help="Insist on one PSF for the frame.")
@click.option("--skip-sharp", is_flag=True, help="Write nothing for pictures that are sharp.")
@click.option("--method", type=click.Choice(["auto", "rl"]), help="rl is MATLAB's deconvblind.")
@click.option("--init", multiple=True, metavar="PSF", help="Run --method rl from this PSF.")
@click.option("--iterations", type=ITERATIONS, help="For --method rl; 10 by default.")
@options.prior
@options.boundary
@options.files
def blind(**given: Any) -> int:
    """Find the blur and remove it; needs only the picture.

    A sharp picture, or one whose blur cannot be found reliably, is copied unchanged. Here --crop
    picks the region that the blur is read from, and the whole picture is restored. With
    --method rl, --crop cuts the picture and the boundary is circular by default.

    \b
    Examples:
      deblur blind photo.jpg
      deblur blind blurred.png --method rl --psf-size 7 --save-psf psf.npy
    """
    from deblur.api.blind import checked_method
    from deblur.cli.messages import as_usage

    settings = {name: given[name] or None for name in METHOD_SETTINGS}
    with as_usage():
        if checked_method(**settings) == "auto":
            given["region"], given["crop"] = given["crop"], None
        elif given["skip_sharp"]:
            raise click.UsageError("--skip-sharp does not apply to the rl method.")
    return _process("blind", given)


COMMANDS = [blind, restore, wiener, lucy, blur]

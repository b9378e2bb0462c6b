"""`deblur.assess`."""

import os
from dataclasses import replace
from typing import Any, Unpack

from deblur.analysis.grey import GreyImage
from deblur.assessment.model import Model
from deblur.assessment.verdict import Verdict, classify, with_blurred_part
from deblur.core import threads
from deblur.pipeline.blind import brightness_of
from deblur.pipeline.layout import as_image
from deblur.pipeline.options import Options, check_options
from deblur.pipeline.pictures import takes_pictures


@threads.limited_opencv()
@takes_pictures
def assess(
    image: Any, model: Model | str | os.PathLike[str] | None = None, **options: Unpack[Options]
) -> Verdict:
    """Tell whether the image is blurred, how and how much, and how noisy it is.

    It is judged by its sharpest parts, and a stack by its sharpest plane.

    Parameters
    ----------
    model
        A file from ``deblur train``, in place of the shipped model.

    Examples
    --------
    >>> import deblur
    >>> sharp = deblur.read("sample_images/camera.png").pixels
    >>> blurred = deblur.blur(sharp, deblur.psf.disk(4), noise=0.005, rng=0)
    >>> deblur.assess(blurred).kind
    'defocus'
    """
    check_options(options)
    if not isinstance(model, Model | None):
        model = Model.load(model)
    # A user's model was trained on whole pictures, and its verdicts must not change.
    seen = brightness_of(as_image(image), options, keep_overlays=model is not None)
    verdict = replace(classify(seen.grey, seen.noise(), model), is_stack=seen.is_stack)
    return verdict if seen.is_stack else with_blurred_part(verdict, seen.grey)


@threads.limited_opencv()
@takes_pictures
def as_assessed(image: Any, **options: Unpack[Options]) -> GreyImage:
    """The image as a user's model sees it, for training."""
    return brightness_of(as_image(image), options, keep_overlays=True).grey

"""How pictures and restorations show in Jupyter."""

import base64
import html
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from deblur.core import display
from deblur.core.display import Stretch

if TYPE_CHECKING:
    from deblur.core.picture import Picture

LONGEST_ALONE, LONGEST_IN_PAIR = 1024, 640  # pixels, which a notebook's file has to hold
DETAIL = 320
PSF_SIDE = 120
PNG_EFFORT = 6


def _fitted(picture: Picture, stretch: Stretch, longest: int) -> Image.Image:
    return display.rendered(picture, stretch, display.fitted(picture.plane_size, longest))


def _centre(picture: Picture) -> Picture:
    columns, rows = picture.plane_size
    width, height = min(columns, DETAIL), min(rows, DETAIL)
    return picture.cropped((columns - width) // 2, (rows - height) // 2, width, height)


def _figure(image: Image.Image, caption: str, style: str = "") -> str:
    source = "data:image/png;base64," + base64.b64encode(display.png(image, PNG_EFFORT)).decode()
    return (
        '<figure style="margin:0;min-width:0">'
        f'<img src="{source}" alt="{caption}" style="max-width:100%;{style}">'
        f"<figcaption>{caption}</figcaption></figure>"
    )


def _row(figures: list[str]) -> str:
    return f'<div style="display:flex;gap:8px">{"".join(figures)}</div>'


def picture_png(picture: Picture) -> bytes:
    return display.png(_fitted(picture, Stretch.of(picture), LONGEST_ALONE), PNG_EFFORT)


def restoration_html(pictures: dict[str, Picture], psf: np.ndarray, summary: str) -> str:
    """Pictures by their captions, all at the first one's stretch, and large ones also at 100%."""
    first = next(iter(pictures.values()))
    stretch = Stretch.of(first)
    overviews = [_figure(_fitted(x, stretch, LONGEST_IN_PAIR), k) for k, x in pictures.items()]
    psf_style = f"width:{PSF_SIDE}px;height:{PSF_SIDE}px;object-fit:contain;background:#000"
    drawn_psf = display.rendered_psf(psf, first.bottom_up)
    rows = [_row([*overviews, _figure(drawn_psf, "PSF", f"{psf_style};image-rendering:pixelated")])]
    if max(first.plane_size) > LONGEST_IN_PAIR:
        details = {
            f"{k}, centre": _fitted(_centre(x), stretch, DETAIL) for k, x in pictures.items()
        }
        rows.append(_row([_figure(image, caption) for caption, image in details.items()]))
    return f"<div>{''.join(rows)}<p>{html.escape(summary)}</p></div>"

"""An image together with everything else that its file held."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from deblur.core.acquisition import Acquisition
from deblur.core.errors import DeblurError

Mode = Literal["grey", "rgb", "cmyk"]
Alpha = Literal["straight", "premultiplied"]
Size = tuple[int, int]  # width and height


class Cicp(NamedTuple):
    """Colour primaries and transfer function, as ITU-T H.273 numbers them."""

    primaries: int
    transfer: int


@dataclass(frozen=True)
class Edits:
    """What was done to a picture since it was read, which its maps and clips must follow."""

    file_size: Size
    kept_size: Size
    psf: np.ndarray | None = None  # what `blur` applied

    @property
    def conceals(self) -> bool:
        """Whether the file showed something that the picture no longer does."""
        return self.kept_size != self.file_size or self.psf is not None


def shifted_bayer(pattern: str, x: int, y: int) -> str:
    """The 2 x 2 pattern of a colour filter array, as seen from another pixel."""
    return "".join(
        pattern[(row + y) % 2 * 2 + (column + x) % 2] for row, column in np.ndindex(2, 2)
    )


@dataclass(frozen=True)
class Picture:
    """What `deblur.read` returns and `deblur.write` takes. NumPy sees it as its pixels.

    Attributes
    ----------
    pixels
        Upright, as a viewer shows them, with colour samples and then alpha on the last axis.
    axes
        A letter per axis: Y, X, S (colour samples), Z (depth), T (time), C (channel), P (stage
        position), Q (pages of no declared meaning). None where the file declares nothing, as in
        ``.npy``.
    mode
        ``"grey"``, ``"rgb"`` or ``"cmyk"``.
    alpha
        None, ``"straight"`` or ``"premultiplied"``.
    voxel_size
        Micrometres along each calibrated axis.
    orientation
        The EXIF orientation that was applied on reading.
    origin
        The column and row of the file at which a cropped picture starts.
    no_data
        The value that marks missing pixels, if the file declares one. It may be NaN.
    format, suffix, extras
        The file's true format, the ending of its name, and what only that format can store.
    mask
        True at the rows and columns that a mask in the file declares missing.
    linear
        Whether the values are linear light or counts, with no tone curve.
    white
        The value of white, where the file declares fewer bits than its type has.
    cicp
        The colour space, where the file names it by code.
    bayer
        The colours of the first 2 x 2 pixels of a mosaic, such as ``"RGGB"``.
    bottom_up
        Whether viewers show the first row at the bottom, as they do for FITS.
    others
        The file's further images, where they differ too much to share an array with the first.
    sky_scale
        Arcseconds along X and Y.
    acquisition
        A microscope's objective and dyes.
    history
        What was done to it since it was read, which FITS and OME files record.
    permissions, group
        The file's mode bits and group, which bound who may read an output.
    """

    pixels: np.ndarray
    axes: str | None = None
    mode: Mode = "grey"
    alpha: Alpha | None = None
    icc: bytes | None = field(default=None, repr=False)
    exif: bytes | None = field(default=None, repr=False)
    xmp: bytes | None = field(default=None, repr=False)
    dpi: tuple[float, float] | None = None
    voxel_size: dict[str, float] = field(default_factory=dict)
    orientation: int = 1
    origin: tuple[int, int] = (0, 0)
    no_data: float | None = None
    format: str | None = None
    suffix: str = ""
    extras: dict[str, Any] = field(default_factory=dict, repr=False)
    mask: np.ndarray | None = field(default=None, repr=False)
    linear: bool = False
    white: int | None = None
    cicp: Cicp | None = None
    bayer: str | None = None
    bottom_up: bool = False
    others: tuple[Picture, ...] = field(default=(), repr=False)
    permissions: int | None = field(default=None, repr=False)
    group: int | None = field(default=None, repr=False)
    edits: Edits | None = field(default=None, repr=False)
    sky_scale: dict[str, float] = field(default_factory=dict)
    acquisition: Acquisition = field(default_factory=Acquisition, repr=False)
    history: tuple[str, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, pixels: np.ndarray, **metadata: Any) -> Picture:
        """Describe a bare array: a last axis of at most 4 is grey or RGB, perhaps with alpha."""
        samples = pixels.shape[-1] if pixels.ndim > 2 and pixels.shape[-1] <= 4 else 0
        described: dict[str, Any] = {
            "axes": ("YXS" if samples else "YX").rjust(pixels.ndim, "Q"),
            "mode": "rgb" if samples > 2 else "grey",
            "alpha": "straight" if samples in (2, 4) else None,
        }
        return cls(pixels, **(described | metadata))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape

    @property
    def ndim(self) -> int:
        return self.pixels.ndim

    @property
    def dtype(self) -> np.dtype:
        return self.pixels.dtype

    @property
    def letters(self) -> str:
        """The axes, as declared or else as for a bare array."""
        return self.axes or str(Picture.of(self.pixels).axes)

    @property
    def plane_size(self) -> Size:
        shape = np.atleast_2d(self.pixels).shape
        return shape[self.letters.index("X")], shape[self.letters.index("Y")]

    @property
    def is_volume(self) -> bool:
        return any(axis in self.letters for axis in "ZQ")

    @property
    def colours(self) -> np.ndarray:
        """The pixels without their alpha."""
        return self.pixels[..., :-1] if self.alpha else self.pixels

    def missing(self) -> np.ndarray | None:
        """Which values of `colours` the file declares missing; None if there are none."""
        if self.no_data is None and self.mask is None:
            return None
        colours = self.colours
        found = np.zeros(colours.shape, bool)
        if self.no_data is not None:
            found |= (colours == self.no_data) | np.isnan(colours)
        if self.mask is not None:
            found |= self.mask[..., None] if "S" in self.letters else self.mask
        return found if found.any() else None

    def cropped(self, x: int, y: int, width: int, height: int) -> Picture:
        """A region of the upright picture, measured from its top left corner."""
        columns, rows = self.plane_size
        if not (0 <= x < x + width <= columns and 0 <= y < y + height <= rows):
            raise DeblurError(
                f"The region {x},{y},{width},{height} does not lie within the {columns} x {rows} "
                "picture; give X,Y,WIDTH,HEIGHT in pixels."
            )
        parts = {"X": slice(x, x + width), "Y": slice(y, y + height)}
        index = tuple(parts.get(axis, slice(None)) for axis in self.letters)
        return replace(
            self,
            pixels=np.atleast_2d(self.pixels)[index],
            origin=(self.origin[0] + x, self.origin[1] + y),
            mask=None if self.mask is None else self.mask[..., parts["Y"], parts["X"]],
            bayer=self.bayer and shifted_bayer(self.bayer, x, y),
            others=tuple(other.cropped(x, y, width, height) for other in self.others),
            edits=self.edits and replace(self.edits, kept_size=(width, height)),
        )

    def _repr_png_(self) -> bytes | None:
        from deblur.core import arrays, notebook

        return None if arrays.is_lazy(self.pixels) else notebook.picture_png(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.pixels, dtype, copy=copy)

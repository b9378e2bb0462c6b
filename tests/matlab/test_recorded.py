"""Against outputs of real MATLAB, in the folder that DEBLUR_MATLAB_DATA names."""

import json
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from PIL import Image

import deblur
from deblur import matlab

DATA = Path(os.environ.get("DEBLUR_MATLAB_DATA", "")).absolute()
pytestmark = pytest.mark.skipif("DEBLUR_MATLAB_DATA" not in os.environ, reason="no MATLAB data")


def variables(folder, count):
    paths = sorted((DATA / folder).glob("*.mat"))
    assert len(paths) == count
    for path in paths:
        with h5py.File(path) as file:
            yield {name: file[name][()].T for name in file if not name.startswith("#")}


def text_or_number(value):
    return "".join(map(chr, value.ravel())) if value.dtype == np.uint16 else value.item()


def test_deconvblind():
    given, expected = (
        np.asarray(Image.open(DATA / f"deconvblind/image_{end}_deconvblind.bmp"))
        for end in ("in", "out")
    )
    np.testing.assert_array_equal(matlab.deconvblind(given, np.ones((12, 12)))[0], expected)
    np.testing.assert_array_equal(deblur.blind(given, 12, "rl").image, expected)


def test_deconvlucy():
    image, psf, expected = (
        tifffile.imread(DATA / f"deconvlucy/{name}.tif")
        for name in ("image", "psf", "decon_matlab")
    )
    np.testing.assert_allclose(matlab.deconvlucy(image, psf, 10), expected, rtol=2**-23)


def test_imfilter():
    for case in variables("imfilter", 16):
        options = [text_or_number(case[name]) for name in ("pad", "conv_or_corr")]
        error = matlab.imfilter(case["image"], case["kernel"], *options) - case["image_filtered"]
        assert abs(error).max() <= 1e-14 * abs(case["image_filtered"]).max()


def test_disk():
    for case in variables("disk", 5):
        np.testing.assert_allclose(
            matlab.fspecial("disk", case["SE_sz"].item()), case["SE"], 0, 1e-14
        )


def checkerboard(side):
    board = np.kron(np.indices((8, 8)).sum(0) % 2, np.ones((side, side)))
    return board * np.repeat([1, 0.7], 4 * side)


def test_printed_numbers():
    entries = json.loads((DATA / "printed.json").read_text())
    names = {name: getattr(matlab, name) for name in matlab.__all__}
    names |= {"checkerboard": checkerboard, "uint8": np.uint8, "ones": lambda n: np.ones((n, n))}
    assert len(entries) == 27
    for entry in entries:
        # These calls read the same in both languages.
        result = eval(entry["call"], {"__builtins__": {}}, names | entry.get("inputs", {}))
        result, multiplier = result if isinstance(result, tuple) else (result, None)
        assert list(result.shape) == entry.get("shape", list(result.shape))
        if "at_row_col_1based" in entry:
            result = result[tuple(np.transpose(entry["at_row_col_1based"]) - 1)]
        tolerance = entry["print_precision"]
        np.testing.assert_allclose(result, entry["values"], 0, tolerance, err_msg=entry["call"])
        if "second_output" in entry:
            assert multiplier == pytest.approx(entry["second_output"], rel=1e-9)

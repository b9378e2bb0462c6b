import csv
import io
import shlex
from pathlib import Path

import numpy as np
import pytest
import skimage.data
from PIL import Image
from scipy import ndimage
from support import as_bytes, colour, grey, photograph

import deblur

BLURS = {
    "gaussian": ("gaussian:sigma=2", 10),
    "defocus": ("disk:6", 12),
    "motion": ("motion:20,65", 20),
    "shake": ("shake:21,2", 21),
}


@pytest.mark.parametrize("scene", [grey, colour])
@pytest.mark.parametrize("kind", BLURS)
def test_kind_size_and_noise(scene, kind):
    spec, size = BLURS[kind]
    verdict = deblur.assess(as_bytes(photograph(scene(340), deblur.psf.parse(spec), 0.008)[0]))
    assert (verdict.kind, verdict.blur_probability > 0.9) == (kind, True)
    assert verdict.size == pytest.approx(size, rel=0.35)
    assert verdict.noise == pytest.approx(0.008, rel=0.2)


def test_noise_is_not_sharpness_nor_a_soft_background_blur():
    assert deblur.assess(photograph(grey(340), deblur.psf.disk(5), 0.05)[0]).is_blurred
    portrait = ndimage.gaussian_filter(np.tile(grey(340), (3, 3)), 5)
    portrait[340:500, 340:500] = grey()
    assert deblur.assess(portrait).kind == "sharp"


@pytest.mark.parametrize(
    "image",
    [
        np.zeros((99, 99)),
        np.random.default_rng(0).random((300, 300)),
        np.indices((99, 99))[0],
        grey(5),
    ],
)
def test_no_structure(image):
    assert deblur.assess(image).kind == "featureless"


def test_worst_first_and_names_stay_text(run):
    names = ["sharp.png", "=1+1;$(x) 'a'\x1b.png"]
    for name, image in zip(names, (grey(300), photograph(grey(300))[0]), strict=True):
        Image.fromarray(as_bytes(image)).save(name)
    records = run("assess --json", *names).json()
    assert [record["input"] for record in records] == names[::-1]
    assert shlex.split(records[0]["next"]) == ["deblur", "blind", names[1]]
    rows = list(csv.DictReader(io.StringIO(run("assess --csv", *names).out)))
    assert [row["input"][:6] for row in rows] == ["./=1+1", "sharp."]
    assert "\x1b" not in run("assess", *names).out


def save_crops(folder, psf=((1,),), count=8):
    Path(folder).mkdir(parents=True)
    pictures = skimage.data.camera()[100:], skimage.data.coffee()
    for index in range(count):
        crop = pictures[index % 2][20 * index :, 30 * index :][:200, :200]
        Image.fromarray(deblur.blur(crop, psf, boundary="symmetric")).save(f"{folder}/{index}.png")


def test_training_from_sharp_pictures(run):
    save_crops("mine")
    figures = run("train mine -o m.npz --examples 400 --report cost.png --json").json()
    assert (figures["training_images"], figures["test_images"]) == (6, 2)
    assert figures["test_accuracy"] > 0.6
    assert Image.open("cost.png").width > 500
    assert run("assess mine/0.png --model m.npz --json").json()[0]["kind"] == "sharp"


def test_training_from_classes_is_seeded(run):
    save_crops("mine/sharp")
    save_crops("mine/smeared", deblur.psf.disk(4))
    assert "test accuracy 100.0%" in run("train mine -o m.npz --hidden 0").out
    assert run("train mine -o again.npz --hidden 0").status == 0
    np.testing.assert_array_equal(np.load("m.npz")["layer0"], np.load("again.npz")["layer0"])
    assert deblur.assess(deblur.read("mine/smeared/1.png"), "m.npz").kind == "smeared"


def test_training_and_models_that_cannot_work(run):
    save_crops("few", count=2)
    save_crops("one/sharp")
    run("train few -o m.npz").refused(1, "2 images")
    run("train one -o m.npz").refused(1, "one class")
    shipped = Path(deblur.__file__).parent / "assessment/models/kind.npz"
    Path("cut.npz").write_bytes(shipped.read_bytes()[:999])
    np.savez("pickled.npz", **dict(np.load(shipped)) | {"classes": np.array([None] * 5)})
    np.savez("later.npz", **dict(np.load(shipped)) | {"version": 99})
    for name, cause in ("cut", "damaged"), ("pickled", "damaged"), ("later", "upgrade"):
        run(f"assess few --model {name}.npz").refused(1, cause)


def test_a_frame_or_hot_pixels_do_not_pass_for_sharpness():
    seen = photograph(grey(300), deblur.psf.gaussian(sigma=3), 0.003)[0]
    dim = (seen * 1000 + 100).astype("u2")
    dim[20::70, 30::70] = 60000
    assert deblur.assess(np.pad(seen, 20)).is_blurred
    assert deblur.assess(dim).is_blurred

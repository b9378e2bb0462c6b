"""A trained classifier, and its file: a ``.npz`` with a format version and no pickle."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from deblur.assessment import features
from deblur.assessment.perceptron import ACTIVATIONS, Perceptron
from deblur.core.errors import DeblurError
from deblur.io import atomic

VERSION = 1
SHIPPED = Path(__file__).parent / "models"
MOST_BYTES = 200_000_000


@dataclass(frozen=True)
class Model:
    """`mean` and `scale` standardise the features."""

    classes: list[str]
    mean: np.ndarray
    scale: np.ndarray
    network: Perceptron

    def standardised(self, rows: np.ndarray) -> np.ndarray:
        return ((rows - self.mean) / self.scale).clip(-6, 6)

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        return self.network.probabilities(self.standardised(rows))

    def save(self, path: str | os.PathLike[str]) -> None:
        layers = {f"layer{index}": layer for index, layer in enumerate(self.network.layers)}
        arrays = {"mean": self.mean, "scale": self.scale, **layers}
        described = {"classes": self.classes, "activation": self.network.activation}
        with atomic.replacing(Path(path)) as partial, partial.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, version=VERSION, **described, **arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        try:
            with Path(path).open("rb") as handle, np.load(handle, allow_pickle=False) as file:
                if sum(entry.file_size for entry in file.zip.infolist()) > MOST_BYTES:
                    raise ValueError("too large")
                if int(file["version"]) > VERSION:
                    raise DeblurError(f"The model {path} is from a later deblur; upgrade it.")
                count = sum(name.startswith("layer") for name in file)
                layers = [file[f"layer{index}"].astype(np.float32) for index in range(count)]
                network = Perceptron(layers, str(file["activation"]))
                model = cls(list(map(str, file["classes"])), file["mean"], file["scale"], network)
            model._check()
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise DeblurError(f"The model {path}: {error.strerror}; check its path.") from None
        except DeblurError:
            raise
        except Exception as error:  # zipfile, zlib and NumPy each have their own
            raise DeblurError(
                f"The model {path} is damaged or not from deblur train; train it again."
            ) from error
        return model

    def _check(self) -> None:
        with np.errstate(all="raise", under="ignore"):
            trial = self.probabilities(np.ones((1, features.COUNT), np.float32))
        whole = trial.shape == (1, len(self.classes)) and self.network.activation in ACTIVATIONS
        if not (whole and np.isfinite(trial).all()):
            raise ValueError("inconsistent arrays")


@cache
def shipped(name: str) -> Model:
    return Model.load(SHIPPED / f"{name}.npz")

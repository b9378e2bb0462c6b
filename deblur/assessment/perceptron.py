"""A multilayer perceptron with a softmax output, its backpropagation, and two optimisers."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

# Each unit's function, and its slope in terms of its output.
ACTIVATIONS: dict[str, tuple[Callable, Callable]] = {
    "relu": (lambda x: np.maximum(x, 0), lambda y: y > 0),
    "sigmoid": (lambda x: 0.5 + 0.5 * np.tanh(x / 2), lambda y: y * (1 - y)),
}


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


@dataclass
class Perceptron:
    """Each layer is a matrix whose last row is the bias. One layer is logistic regression."""

    layers: list[np.ndarray]
    activation: str = "relu"

    @classmethod
    def random(cls, widths: list[int], activation: str, rng: np.random.Generator) -> Perceptron:
        layers = [
            np.vstack([rng.normal(0, fan_in**-0.5, (fan_in, fan_out)), np.zeros(fan_out)])
            for fan_in, fan_out in pairwise(widths)
        ]
        return cls([layer.astype(np.float32) for layer in layers], activation)

    def _outputs(self, inputs: np.ndarray) -> list[np.ndarray]:
        outputs = [inputs]
        for layer in self.layers:
            unit = softmax if layer is self.layers[-1] else ACTIVATIONS[self.activation][0]
            outputs.append(unit(outputs[-1] @ layer[:-1] + layer[-1]))
        return outputs

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        return self._outputs(inputs)[-1]

    def cost(self, inputs: np.ndarray, targets: np.ndarray) -> float:
        """The mean cross-entropy; `targets` holds a row of class probabilities per input."""
        return float(-(targets * np.log(self.probabilities(inputs) + 1e-30)).sum(1).mean())

    def gradients(self, inputs: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
        """The cost's gradient for each layer, by backpropagation."""
        *outputs, predicted = self._outputs(inputs)
        error, gradients = (predicted - targets) / len(inputs), []
        for layer, below in zip(self.layers[::-1], outputs[::-1], strict=True):
            gradients.append(np.vstack([below.T @ error, error.sum(0)]))
            if below is not inputs:
                error = error @ layer[:-1].T * ACTIVATIONS[self.activation][1](below)
        return gradients[::-1]


class Sgd:
    usual_rate = 0.1

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        return gradient


class Adam:
    """Kingma and Ba (2015), for one layer."""

    usual_rate = 0.002

    def __init__(self) -> None:
        self.steps = 0
        self.mean: np.ndarray = np.zeros((), np.float32)
        self.square: np.ndarray = np.zeros((), np.float32)

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        self.steps += 1
        self.mean = 0.9 * self.mean + 0.1 * gradient
        self.square = 0.999 * self.square + (0.001 * gradient**2 + 1e-24)
        scale = np.sqrt(self.square / (1 - 0.999**self.steps)) + 1e-8
        return self.mean / (1 - 0.9**self.steps) / scale


OPTIMISERS: dict[str, type[Adam | Sgd]] = {"adam": Adam, "sgd": Sgd}

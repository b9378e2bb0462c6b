import numpy as np
import pytest

from deblur.assessment.examples import Example
from deblur.assessment.fitting import Recipe, fit, split
from deblur.assessment.perceptron import Perceptron


@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
@pytest.mark.parametrize("hidden", [[], [5], [6, 4]])
def test_gradients_match_finite_differences(activation, hidden):
    rng = np.random.default_rng(0)
    layers = Perceptron.random([4, *hidden, 3], activation, rng).layers
    network = Perceptron([x + rng.normal(0, 0.1, x.shape) for x in layers], activation)
    batch = rng.normal(size=(7, 4)), np.eye(3)[rng.integers(3, size=7)]
    for layer, gradient in zip(network.layers, network.gradients(*batch), strict=True):
        for index in np.ndindex(layer.shape):
            layer[index] += 1e-6
            above = network.cost(*batch)
            layer[index] -= 2e-6
            below = network.cost(*batch)
            layer[index] += 1e-6
            assert gradient[index] == pytest.approx((above - below) / 2e-6, abs=1e-7)


def exclusive_or():
    points = np.random.default_rng(0).normal(size=(600, 2)).astype(np.float32)
    return [[Example(point, "same" if point.prod() > 0 else "unlike")] for point in points]


@pytest.mark.parametrize("optimiser", ["adam", "sgd"])
def test_a_hidden_layer_learns_what_logistic_regression_cannot(optimiser):
    linear, layered = (
        fit(exclusive_or(), Recipe(hidden, optimiser=optimiser, batch_size=16)).figures()
        for hidden in ((), (16,))
    )
    assert linear["test_accuracy"] < 0.7 < 0.92 < layered["test_accuracy"]


def test_the_split_keeps_each_source_image_on_one_side():
    images = [[Example(np.array([n]), kind, 3) for kind in ("sharp", "shake")] for n in range(10)]
    parts = split(images, np.random.default_rng(0))
    training, test = ({x.features[0] for image in part for x in image} for part in parts)
    assert (len(training), len(test), training & test) == (8, 2, set())

"""A few steps on tiny data: each network learns, resumes, and runs in deblur as it trained."""

import importlib
import shutil

import cv2
import numpy as np
import pytest
import skimage.data

from deblur.assessment.model import Model
from deblur.core import colour
from deblur.core.tone import ToneCurve
from deblur.networks import prior, runtime
from deblur.operators.periodic import PeriodicModel
from deblur.solvers.learned_prior import learned_prior
from deblur.solvers.loop import iterate
from deblur.training import classifier, prior_examples
from deblur.training.scenes import Scenes

torch = pytest.importorskip("torch")
loop = importlib.import_module("deblur.training.loop")
NETWORKS = ["prior", "edges", "tone", "overlays", "critic"]


@pytest.fixture(scope="module")
def scenes():
    return Scenes([skimage.data.astronaut() / np.float32(255)], seed=0, variety=0)


@pytest.fixture
def task_of(scenes, monkeypatch):
    def make(name):
        module = importlib.import_module(f"deblur.training.{name}")
        small = {"BATCH": 2, "CASES_PER_BATCH": 2, "KNOWN_CASES": (3, 1), "BLIND_CASES": (0, 1)}
        for key in set(small) & set(vars(module)):
            monkeypatch.setattr(module, key, small[key])
        torch.manual_seed(0)
        return module.Task(scenes)

    return make


@pytest.fixture
def own_weights(tmp_path, monkeypatch):
    shutil.copytree(runtime.WEIGHTS, tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(runtime, "WEIGHTS", tmp_path)
    runtime.forget()
    yield tmp_path
    runtime.forget()


@pytest.mark.parametrize("name", NETWORKS)
def test_the_loss_on_one_batch_falls(name, task_of, tmp_path, monkeypatch):
    task, losses = task_of(name), []
    monkeypatch.setattr(loop, "WARM_UP", 3)
    task.loss(np.random.default_rng(1), 0)  # the critic makes its pictures

    def same_batch(_rng, _step):
        getattr(task, "pool", []).clear()
        losses.append(task.loss(np.random.default_rng(0), 0))
        return losses[-1]

    loop.fit(task.network, same_batch, task.rate, 12, 0, tmp_path / "state.pt")
    assert losses[-1].item() < losses[0].item() - 0.01


def test_a_later_round_of_the_critic_learns_from_blind_itself(task_of, own_weights):
    task = task_of("critic")
    assert task.loss(np.random.default_rng(0), 10**4).isfinite()
    assert [case.is_blind for case in task.cases] == [False, True]
    assert len(task.cases[1].attempts) > 3


def test_a_stopped_run_resumes_to_the_same_weights(task_of, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY", 2)
    whole, stopped, resumed = (task_of("overlays") for _ in range(3))
    loop.fit(whole.network, whole.loss, whole.rate, 4, 0, tmp_path / "whole.pt")

    def stopping(rng, step):
        if step == 3:
            raise KeyboardInterrupt
        return stopped.loss(rng, step)

    with pytest.raises(KeyboardInterrupt):
        loop.fit(stopped.network, stopping, stopped.rate, 4, 0, tmp_path / "parts.pt")
    loop.fit(resumed.network, resumed.loss, resumed.rate, 4, 0, tmp_path / "parts.pt")
    torch.testing.assert_close(resumed.network.state_dict(), whole.network.state_dict())


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("curved", [False, True])
def test_restore_runs_the_prior_as_training_does(curved, task_of, scenes, own_weights, monkeypatch):
    task = task_of("prior")
    task.network.half().float()  # as the weights are stored
    task.export(own_weights)
    monkeypatch.setattr(prior_examples, "separate_saturation", lambda *_: None)
    one = prior_examples.example(scenes, np.random.default_rng(3), True, curved)
    curve, mean = ToneCurve(one.exponent.item()), float(one.light.mean())
    model = PeriodicModel((one.light - mean).astype("f4"), np.fft.fftshift(one.psf[0]), "circular")
    told = prior.Degradation(0.02, 0.01, 0.05, motion_doubt=0.3)
    inferred = iterate(learned_prior(model, mean, curve, told), prior.STAGES).scene

    stored = colour.to_opponent(curve.to_stored(one.light))
    local_mean = np.stack([cv2.blur(x, (129, 129)) for x in stored])
    one = one._replace(
        local_mean=local_mean,
        noise=np.full((1, 1, 1), told.noise),
        features=np.array(told.features()),
    )
    with torch.no_grad():
        trained = task.network.eval()(type(one)(*loop.batched([one], task.network)), curve)[-1][0]
    np.testing.assert_allclose(inferred, trained, atol=2e-3)
    assert abs(trained.numpy() - stored).max() > 0.05


def test_workers_make_what_one_process_would():
    supply = importlib.import_module("deblur.training.supply").Supply
    shared, alone = (
        supply(lambda x: x.random(), n).several(np.random.default_rng(0), 5) for n in (2, 0)
    )
    assert shared == alone
    assert len(set(shared)) == 5


def test_the_classifier_learns_and_is_stored(scenes, tmp_path):
    made = classifier.made_examples(scenes, 200, 0)
    classifier.train(made, 0, tmp_path)
    model = Model.load(tmp_path / "kind.npz")
    guesses = model.probabilities(np.array([x.features for x in made])).argmax(1)
    assert np.mean([model.classes[i] == x.label for i, x in zip(guesses, made, strict=True)]) > 0.7

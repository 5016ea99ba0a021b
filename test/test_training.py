import itertools

import numpy as np
import pytest

from rgbd_segmentation.gmm.realtime.architecture import JOINS_RIGHT, OBJECTNESS
from rgbd_segmentation.simulation.clutter.materials import Materials
from training.examples import GENERAL, examples
from training.lessons import lesson
from training.logistic import fit_logistic


def first_examples():
    course = GENERAL._replace(first_seed=1, scenes_per_collage=100)
    return np.array(list(itertools.islice(examples(course, Materials(variety=2), []), 8)))


def test_examples_and_lessons_follow_from_their_seeds():
    first, again = first_examples(), first_examples()
    assert first.tobytes() == again.tobytes()
    a, b = (lesson(each[0], np.random.default_rng(0)) for each in (first, again))
    assert all(map(np.array_equal, a, b))


def test_a_lesson_teaches_where_objects_are_and_where_they_meet():
    example = first_examples()[0]
    example["objects"] = 0
    example["objects"][40:80, 104:144], example["objects"][40:80, 144:184] = 1, 2
    taught = lesson(example, np.random.default_rng(0))
    assert taught.cell_targets[OBJECTNESS].sum() == 20 * 40
    assert np.flatnonzero(taught.cell_targets[JOINS_RIGHT, 30] == 0).tolist() == [51, 71, 91]


def test_training_is_repeatable():
    pytest.importorskip("torch")
    from training.unet import TorchLayers, train

    runs = [TorchLayers(), TorchLayers()]
    losses = [list(train(layers, first_examples(), [0.3] * 4)) for layers in runs]
    assert losses[0] == losses[1]
    assert losses[0][-1] < losses[0][0]
    assert all(map(np.array_equal, *(layers.arrays().values() for layers in runs)))


def test_logistic_regression_recovers_its_weights():
    random = np.random.default_rng(0)
    cues = random.normal(size=(20_000, 2))
    answers = random.logistic(size=len(cues)) < cues @ (2, -1) + 0.5
    assert fit_logistic(cues, answers) == pytest.approx([2, -1, 0.5], abs=0.1)

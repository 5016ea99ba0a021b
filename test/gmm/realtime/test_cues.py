import numpy as np
import pytest

from rgbd_segmentation import Camera
from rgbd_segmentation.gmm.realtime.cues import Cue, CueMaker
from rgbd_segmentation.gmm.realtime.sampling import Sampler
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.sensor.frame import Frame

TABLE = np.array([0.0, -0.6, -0.8, 0.7])
TAN = (180, 150, 110)
PATCH, INSIDE = np.s_[200:280, 280:360], np.s_[52:68, 72:88]  # pixels, and the cells well within
DEPTH_CUES = list(Cue)[Cue.MEASURED :]


def cues_of(height=0.0, color=TAN, fy=500.0, has_depth=True):
    """A tan table with a patch of this height and colour."""
    camera = Camera(640, 480, 500.0, fy, 319.5, 239.5)
    offsets, picture = np.full(camera.shape, TABLE[3]), np.full((480, 640, 3), TAN, np.uint8)
    offsets[PATCH], picture[PATCH] = (TABLE[3] - height) * has_depth, color
    depth = -offsets / (camera.rays @ TABLE[:2] + TABLE[2])
    sampler = Sampler(camera)
    maker = CueMaker(sampler)
    maker.pool(sampler.sample(Frame(camera, Parameters(), depth, picture)))
    return maker.relate(TABLE).images


@pytest.mark.parametrize("fy", [500.0, -500.0])
def test_the_support_itself_is_upright_flat_and_of_its_own_colour(fy):
    cues = cues_of(fy=fy)[:, 1:-1, 1:-1]
    assert cues[Cue.UPRIGHTNESS] == pytest.approx(1, abs=1e-3)
    for cue in (Cue.LIGHTER, Cue.REDDER, Cue.YELLOWER, Cue.CONTRAST, Cue.CONVEXITY, Cue.JUMP):
        assert np.abs(cues[cue]).max() < 0.01, cue
    assert np.abs(cues[Cue.HEIGHT]).max() < 0.02


@pytest.mark.parametrize("height", [0.012, 0.2])
def test_heights_are_measured_from_the_support(height):
    raised, bare = (cues_of(each)[(slice(None), *INSIDE)] for each in (height, 0))
    assert raised[Cue.HEIGHT] == pytest.approx(2 * height / (height + 0.2), abs=0.02)
    assert raised[Cue.LOW_HEIGHT].min() > bare[Cue.LOW_HEIGHT].max() + 0.7


def test_a_shadow_changes_lightness_and_hardly_the_hue():
    shadow = cues_of(color=np.multiply(TAN, 0.6))[(slice(None), *INSIDE)]
    assert shadow[Cue.LIGHTER].max() < -0.5
    assert np.abs(shadow[[Cue.REDDER, Cue.YELLOWER]]).max() < 0.15


def test_a_hole_has_no_cues_of_depth():
    cues = cues_of(has_depth=False)
    assert not cues[DEPTH_CUES][(slice(None), *INSIDE)].any()
    assert np.abs(cues).max() < 3

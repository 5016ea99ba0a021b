import numpy as np
import pytest

from rgbd_segmentation.gmm.realtime.architecture import LINKS, unet
from rgbd_segmentation.gmm.realtime.cues import Cue
from rgbd_segmentation.gmm.realtime.detector import Detector, shipped_weights
from rgbd_segmentation.gmm.realtime.feature_maps import FeatureMaps
from rgbd_segmentation.runtime.threads import Helpers


class SlowLayers:
    def convolve(self, name, maps, width, side, is_linear=False, stride=1):
        layer = shipped_weights()[name]
        assert len(layer) == width
        padded = np.pad(
            maps,
            [(0, 0), *[((side - 1) // 2, side // 2)] * 2],
            "constant" if stride == 1 else "edge",
        )
        windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side), (1, 2))
        kernel = layer[:, :-1].reshape(width, len(maps), side, side)
        sums = np.einsum("iyxab,oiab->oyx", windows[:, ::stride, ::stride], kernel, optimize=True)
        sums += layer[:, -1, None, None]
        return sums if is_linear else np.maximum(sums, 0)

    def halve(self, name, maps, width):
        return self.convolve(name, maps, width, 2, stride=2)

    def add_doubled(self, fine, coarse):
        return fine + coarse.repeat(2, 1).repeat(2, 2)[:, : fine.shape[1], : fine.shape[2]]


@pytest.mark.parametrize(
    ("shape", "helpers"),
    [((2, 2), 0), ((32, 48), 0), ((37, 63), 0), ((3, 131), 0), ((121, 159), 1)],
)
def test_the_kernels_match_plain_convolutions_frame_after_frame(shape, helpers):
    cues, random = FeatureMaps(len(Cue), shape), np.random.default_rng(0)
    detector = Detector(cues, shipped_weights(), Helpers(helpers))
    for _ in range(2):
        cues.images[:] = random.uniform(-1, 1, cues.images.shape)
        cells, links = unet(SlowLayers(), cues.images.astype(float))
        evidence = detector.detect()
        np.testing.assert_allclose([evidence.objectness, *evidence.joins], cells, atol=2e-3)
        np.testing.assert_allclose(evidence.links, links, atol=2e-3)
        assert len(links) == len(LINKS)

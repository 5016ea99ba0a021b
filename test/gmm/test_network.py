import numpy as np
import pytest

from rgbd_segmentation.gmm.network import WEIGHTS, Network, save_networks, shipped_networks


@pytest.mark.parametrize("samples", [0, 1, 300])
def test_it_matches_matrix_products(samples):
    random = np.random.default_rng(0)
    first, second = random.normal(size=(6, 12)), random.normal(size=(1, 7))
    cues = random.normal(size=(11, samples)).astype(np.float32)
    hidden = np.maximum(first[:, :-1] @ cues + first[:, -1:], 0)
    assert Network([first, second])(cues) == pytest.approx(
        second[0, :-1] @ hidden + second[0, -1], abs=1e-4
    )


def test_the_shipped_weights_are_a_few_plain_arrays(tmp_path):
    save_networks(shipped_networks(), tmp_path / "again.npz")
    with np.load(WEIGHTS, allow_pickle=False) as shipped, np.load(tmp_path / "again.npz") as again:
        assert sorted(shipped) == sorted(again)
        assert all(np.array_equal(shipped[name], again[name]) for name in shipped)
        assert sum(shipped[name].size for name in shipped) < 10_000

"""The published methods through the real node."""

from rgbd_segmentation.streams.images import decode_depth
from test.ros.live.bench import frame_fields


def test_both_published_methods_answer(start):
    bench = start(parameters={"profile": "paper", "pipeline": "gmm"})
    assert decode_depth(bench.answer()).any()
    # Only the published method labels structure and holes too.
    assert decode_depth(bench.answer(topic="objects/labels")).all()
    fields = frame_fields()
    del fields["color/image"]
    bench.complaint("paper profile needs colour", sending=fields)
    assert "bug" not in bench.log

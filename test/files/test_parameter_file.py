import pytest

from rgbd_segmentation.files.parameter_file import read_parameter_file

TWO_CAMERAS = """
/**:
  ros__parameters: {threads: 2, max_depth: 3.0}
left:
  rgbd_segmentation:
    ros__parameters: {max_depth: 4.0}
/right/*:
  ros__parameters: {max_depth: 5.0}
planner:
  ros__parameters: {speed: 1}
"""


@pytest.fixture
def read(tmp_path):
    def read(text, node=None):
        (tmp_path / "robot.yaml").write_bytes(text.encode())
        return read_parameter_file(tmp_path / "robot.yaml", node)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "rgbd_segmentation:\n  ros__parameters:\n    min_depth: 0.2\n",
        "/**:\n  ros__parameters:\n    min_depth: 2e-1  # metres\n",
        "/robot/rgbd_segmentation:\n  ros__parameters: {min_depth: .2}",
        "\ufeff# für den Tisch\r\nmin_depth: 0.2\r\n",
    ],
)
def test_the_ways_to_write_a_value_agree(read, text):
    assert read(text) == {"min_depth": 0.2}


@pytest.mark.parametrize(
    ("node", "max_depth"),
    [(None, 4), ("/left/rgbd_segmentation", 4), ("/right/planes", 5), ("/rgbd_segmentation", 3)],
)
def test_a_node_takes_the_sections_that_match_it(read, node, max_depth):
    assert read(TWO_CAMERAS, node) == {"threads": 2, "max_depth": max_depth}


def test_nested_names_are_joined(read):
    assert read("/**:\n ros__parameters:\n  qos_overrides:\n   /a: {depth: 1}") == {
        "qos_overrides./a.depth": 1
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("planner:\n  ros__parameters: {speed: 1}", "no section for the node /rgbd_segmentation"),
        (TWO_CAMERAS + "/top/rgbd_segmentation:\n  ros__parameters: {}", "/left/.* and /top/"),
        ("/**:\n  ros__parameters:\n  threads: 2", "threads must be indented"),
        ("threads: 2\n\tmin_depth: 1", "line 2 is not valid YAML"),
        ("- threads", "must hold names with values"),
    ],
)
def test_a_file_that_would_be_ignored_or_misread_is_refused(read, text, message):
    with pytest.raises(ValueError, match=f"robot.yaml: .*{message}"):
        read(text)

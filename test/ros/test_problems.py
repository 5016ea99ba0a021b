import pytest

from rgbd_segmentation.ros.problems import Level, Problems


@pytest.fixture
def timeline():
    """Report (second, level, text) in turn; returns the log lines and what stands at the end."""

    def play(events):
        lines, now = [], 0.0
        problems = Problems(lambda _, text: lines.append(text), lambda: now)
        for now, level, text in events:  # noqa: B007
            problems.report("test", level, text)
        return lines, [problem.text for problem in problems.current()]

    return play


def test_a_lasting_problem_is_logged_once_a_minute_whatever_its_numbers(timeline):
    lines, standing = timeline((t, Level.ERROR, f"step is {t}") for t in range(130))
    assert lines == ["step is 0", "step is 60", "step is 120"]
    assert standing == ["step is 129"]


def test_a_problem_ends_and_is_news_when_it_returns(timeline):
    lines, standing = timeline(
        [(0, Level.ERROR, "a"), (9, Level.WARN, "b"), (10, Level.ERROR, "a")]
    )
    assert lines == ["a", "b", "a"]
    assert standing == ["a", "b"]


def test_ever_new_texts_cannot_flood_the_log(timeline):
    lines, _ = timeline((i / 1000, Level.ERROR, "x" * i) for i in range(1000))
    assert len(lines) == 16

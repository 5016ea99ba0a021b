"""The report, in a real browser."""

import shutil

import pytest

from rgbd_segmentation.recordings.results import report
from test.cli.scenes import CAMERA, lengthen, records

webdriver = pytest.importorskip("selenium.webdriver")


@pytest.fixture(scope="module")
def browser():
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    # Chromium's sandbox cannot start as root, which containers often are.
    for flag in (
        "--headless",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--window-size=1400,1000",
    ):
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


@pytest.fixture
def page(browser, rgbd_seg, out, tmp_path):
    """Run the command, and open the report away from its folder."""

    def open_report(*arguments):
        assert rgbd_seg("run", *arguments, "--out", out).status == 0
        browser.get((out / "report.html").rename(tmp_path / "alone.html").as_uri())
        return lambda selector: browser.find_element("css selector", selector)

    yield open_report
    assert browser.get_log("browser") == []


def ids_in(table):
    return [int(cell.text) for cell in table.find_elements("css selector", "td:first-child")]


def test_the_scrubber_moves_the_picture_and_the_tables(page, scene, out):
    find = page(scene, "--pipeline", "gmm")
    first_picture = find("#overlay").get_attribute("src")

    find("#scrubber").send_keys(2 * webdriver.Keys.RIGHT)

    assert find("#caption").text.startswith("Frame 2 · 0002")
    assert find("#overlay").get_attribute("src") != first_picture
    assert find("#overlay").get_property("naturalWidth") == CAMERA.width
    for kind in ("planes", "objects"):
        assert ids_in(find(f"#{kind}")) == [region["id"] for region in records(out)[2][kind]]
        assert find(f"#counts path.{kind}").get_attribute("d").count("L") == 3


def test_pointing_at_the_box_lights_its_row(page, scene, browser):
    find = page(scene, "--pipeline", "gmm")

    webdriver.ActionChains(browser).move_to_element(find("#shapes .box")).perform()

    assert find("#objects tr.lit").is_displayed()


def test_a_long_recording_plots_every_frame_and_shows_some(page, scene, monkeypatch):
    monkeypatch.setattr(report, "MAX_PICTURES", 5)
    lengthen(scene, 41)
    find = page(scene)

    find("#times svg").click()

    assert "one in 9 shown" in find("#summary").text
    assert find("#caption").text.startswith("Frame 18")
    assert find("#times path.milliseconds").get_attribute("d").count("L") == 40


def test_names_stay_text(page, scene):
    name = "<img src=x onerror=alert(1)> <!--data--> <!--<script> \"é&amp;'"
    (scene / "depth/0000.png").rename(scene / f"{name}.png")

    find = page(scene / f"{name}.png")

    assert find("h1").text == f"{name}.png"
    assert name in find("#caption").text

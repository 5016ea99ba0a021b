"""The report, in a real browser."""

import itertools
import json
import shutil
from importlib import metadata
from unittest import mock

import cv2
import numpy as np
import pytest

from rgbd_segmentation import Segmenter
from rgbd_segmentation.cli.main import main
from rgbd_segmentation.recordings import playback
from rgbd_segmentation.recordings.images import read_labels, write_image
from rgbd_segmentation.recordings.results import report
from rgbd_segmentation.simulation import terrain
from rgbd_segmentation.simulation.simulator import Simulator
from test.cli.scenes import CAMERA, frames, lengthen, records, write_scene

webdriver = pytest.importorskip("selenium.webdriver")
from test.cli.browser import Page  # noqa: E402

Keys = webdriver.Keys
LAPTOP, TABLET, PHONE = (1280, 720), (800, 900), (390, 760)
BOX = np.argwhere(frames()[0].objects).mean(axis=0).round()[::-1]  # the pixel at its middle
TABLE = (60, 150)


@pytest.fixture(scope="module")
def browser():
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    # Chromium's sandbox cannot start as root, which containers often are.
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage"):
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


@pytest.fixture(scope="module")
def boxed(tmp_path_factory):
    """The results for a box on a table. In frame 2 the box has no depth, and so is not found."""
    folder = tmp_path_factory.mktemp("boxed")
    scene, hidden = write_scene(folder / "scene"), frames()[2]
    is_far = cv2.dilate((hidden.objects > 0).view(np.uint8), np.ones((41, 41))) == 0
    write_image(scene / "depth/0002.png", hidden.depth * is_far)
    write_image(scene / "color/0002.png", np.full_like(hidden.color, 128))
    assert main(["run", str(scene), "--out", str(folder / "out"), "--pipeline", "gmm"]) == 0
    return folder / "out"


@pytest.fixture
def show(browser, tmp_path):
    """Open the report of a run, away from its folder."""

    def open_report(out, size=LAPTOP, link="", shape=CAMERA.shape):
        alone = shutil.copy(out / "report.html", tmp_path)
        return Page(browser, tmp_path / alone, shape, size, link)

    yield open_report
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def labels(out, name="0000", shape=CAMERA.shape):
    return [read_labels(out / kind / f"{name}.png", shape) for kind in ("planes", "objects")]


def name_at(planes, objects, pixel):
    plane, found = (image[int(pixel[1]), int(pixel[0])] for image in (planes, objects))
    return f"Object {found}" if found else f"Plane {plane}" if plane else "No region"


def assert_answers_equal(page, planes, objects):
    """At pixels on either side of every kind of border, where a slip of one pixel would show."""
    both = planes + 1000.0 * objects
    borders = np.argwhere(cv2.morphologyEx(both, cv2.MORPH_GRADIENT, np.ones((3, 3))))[:, ::-1]
    pixels = np.random.default_rng(0).permutation(borders)[:250]
    assert page.answers(pixels) == [name_at(planes, objects, pixel) for pixel in pixels]


def drawn_with(page, layer):
    """The colours of the labels with this layer switched on, and where there are any."""
    page.find(f"[name={layer}]").click()
    drawn = page.drawn()
    page.find(f"[name={layer}]").click()
    return drawn[..., :3], drawn[..., 3] > 0


def is_in_window(box, size):
    return (
        min(box["left"], box["top"]) >= 0 and box["right"] <= size[0] and box["bottom"] <= size[1]
    )


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_the_pointers_answer_equals_the_label_images_at_any_zoom(show, boxed, size):
    page, (planes, objects) = show(boxed, size), labels(boxed)
    assert_answers_equal(page, planes, objects)

    width, position = page.box("#sheet")["width"], page.position_of(BOX)
    page.turn_wheel(position, -600)
    page.wait(lambda: page.box("#sheet")["width"] > 3 * width)

    assert page.position_of(BOX) == pytest.approx(position, abs=4)
    assert_answers_equal(page, planes, objects)
    page.find("[name=objects]").click()
    assert_answers_equal(page, planes, 0 * objects)


def test_the_pointers_answer_equals_the_labels_of_a_large_real_frame(show, rgbd_seg, data, out):
    depth = min((data / "realsense_720p/depth").iterdir())
    color = next((data / "realsense_720p/color").glob(f"{depth.stem}.*"))
    assert rgbd_seg("run", depth, "--color", color, "--out", out, "--pipeline", "gmm").status == 0

    page = show(out, shape=(720, 1280))

    assert page.find("#backdrop").get_property("naturalWidth") == 1280
    assert_answers_equal(page, *labels(out, depth.stem, page.shape))


@pytest.mark.parametrize("size", [LAPTOP, TABLET, PHONE])
def test_values_appear_beside_the_pointer_and_scrolling_keeps_the_picture(show, boxed, size):
    page, table = show(boxed, size), records(boxed)[0]["planes"][0]
    page.browser.execute_script("document.getElementById('about').scrollIntoView()")
    x, y = page.position_of(TABLE)

    page.move_to((x, y))

    text, box = page.wait(lambda: page.text("#tooltip")), page.box("#tooltip")
    assert text.startswith(f"Plane {table['id']}\n")
    assert f"{table['offset']:.3f} m" in text
    assert is_in_window(box, size)
    assert is_in_window(page.box("#sheet"), size)
    assert max(box["left"] - x, x - box["right"], box["top"] - y, y - box["bottom"]) < 20
    assert page.browser.execute_script("return document.documentElement.scrollWidth") <= size[0]


def test_each_layer_can_be_switched_and_the_photo_is_untinted(show, boxed):
    page, (planes, objects) = show(boxed), labels(boxed)
    for name in ("planes", "objects", "trueObjects"):
        page.find(f"[name={name}]").click()

    for kind, image in (("planes", planes), ("objects", objects)):
        colors, is_drawn = drawn_with(page, kind)
        np.testing.assert_array_equal(is_drawn, image > 0)
        for region in records(boxed)[0][kind]:
            assert np.abs(colors[image == region["id"]] - region["color"]).max() <= 1
    outline, true = drawn_with(page, "trueObjects")[1], (frames()[0].objects > 0).view(np.uint8)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    np.testing.assert_array_equal(outline, true > cv2.erode(true, cross))

    page.find("[name=planes]").click()
    page.find("[name=opacity]").send_keys(Keys.HOME)
    assert not page.drawn().any()
    assert not page.shows("#boxes path")
    shot = cv2.imdecode(np.frombuffer(page.find("#sheet").screenshot_as_png, np.uint8), 1)
    photo = cv2.resize(shot, CAMERA.shape[::-1], interpolation=cv2.INTER_AREA)[..., ::-1]
    assert np.median(np.abs(photo - frames()[0].color.astype(int))) < 5


def test_ground_obstacles_and_drops_are_drawn_at_their_points(show, rgbd_seg, scene, out):
    pose, image = terrain.mounted(0, -1.2, 0.6, pitch=15), scene / "depth/0000.png"
    write_image(image, depth := Simulator(CAMERA).render(terrain.stairs(-0.17), pose).depth)
    assert rgbd_seg("run", image, "--out", out, "--camera-height", 0.6).status == 0
    result = Segmenter(CAMERA, camera_height=0.6).process(depth)
    page = show(out)
    page.find("[name=planes]").click()

    for layer, points in (("ground", result.ground), ("drops", result.drop_offs)):
        columns, rows = np.rint(CAMERA.pixels_at(points[:, :2] / points[:, 2:])).astype(int).T
        is_inside = (columns >= 0) & (columns < CAMERA.width)
        expected = np.zeros(CAMERA.shape, np.uint8)
        expected[rows[is_inside], columns[is_inside]] = 1
        is_drawn = drawn_with(page, layer)[1]
        assert is_drawn[expected > 0].mean() > 0.95  # A drop may cover a point of the ground.
        assert cv2.dilate(expected, np.ones((3, 3)))[is_drawn].all()
    assert drawn_with(page, "obstacles")[1][: CAMERA.height // 8].sum() > 500  # the far wall


def test_a_box_is_drawn_where_the_camera_sees_its_corners(show, boxed):
    page, box = show(boxed), records(boxed)[0]["objects"][0]
    signs = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
    corners = box["center"] + (signs * box["size"]) @ np.transpose(box["rotation"])
    expected = np.array(page.position_of(CAMERA.pixels_at(corners[:, :2] / corners[:, 2:])))

    drawn = page.box("#boxes path")

    assert [drawn["left"], drawn["top"]] == pytest.approx(expected.min(axis=0), abs=3)
    assert [drawn["right"], drawn["bottom"]] == pytest.approx(expected.max(axis=0), abs=3)


def test_a_selection_stays_through_frames_and_says_where_it_exists(show, boxed):
    page, label = show(boxed), records(boxed)[0]["objects"][0]["id"]

    page.click_at(page.position_of(BOX))
    assert page.text("#selection h2") == f"Object {label}"
    assert page.text("#selected-frames") == "In 3 of 4 frames: 0–1, 3"  # noqa: RUF001
    page.press(2 * Keys.RIGHT)
    page.wait_for_frame(2)
    assert page.text("#selection h2") == f"Object {label} is not in frame 2"
    page.press(Keys.RIGHT)
    page.wait_for_frame(3)

    assert page.text("#objects .selected button") == str(label)
    page.press(Keys.ESCAPE)
    assert page.text("#selection h2") == "Nothing is selected"


def test_rows_stay_in_place_under_the_pointer(show, boxed):
    page = show(boxed)
    before, box = page.ids("planes"), page.box("#planes tbody tr")
    assert before == sorted(plane["id"] for plane in records(boxed)[0]["planes"])
    page.move_to((box["x"] + 100, box["y"] + 5))

    page.press(2 * Keys.RIGHT)
    page.wait_for_frame(2)

    assert page.shows("#planes .absent")
    assert page.ids("planes")[: len(before)] == before
    assert page.box("#planes tbody tr")["y"] == box["y"]
    page.move_to((0, 0))
    page.wait(lambda: page.ids("planes") == sorted(p["id"] for p in records(boxed)[2]["planes"]))


def test_arrow_keys_work_after_a_click_on_a_plot_or_on_play(show, boxed):
    page = show(boxed)
    plot = page.box("#plots svg")

    page.click_at((plot["right"] - 10, plot["y"] + 20))
    page.wait_for_frame(3)
    page.press(Keys.LEFT)
    page.wait_for_frame(2)
    page.find("#play").click()
    page.wait(lambda: page.text("#link") != "Frame 2")
    page.press(9 * Keys.LEFT, Keys.RIGHT)

    page.wait_for_frame(1)
    assert page.text("#play") == "Play"


def test_the_slider_goes_to_a_frame(show, boxed):
    page = show(boxed)
    first, slider = page.find("#backdrop").get_attribute("src"), page.box("#scrubber")

    page.click_at((slider["right"] - 5, slider["y"] + slider["height"] / 2))

    page.wait_for_frame(3)
    assert page.find("#backdrop").get_attribute("src") != first


def test_the_keyboard_alone_chooses_every_region(show, boxed):
    page, record, chosen = show(boxed), records(boxed)[0], set()

    for _ in range(40):
        page.press(Keys.TAB)
        if page.browser.switch_to.active_element.get_attribute("aria-pressed"):
            page.press(Keys.ENTER)
            chosen.add(page.text("#selection h2"))
        if page.browser.switch_to.active_element.tag_name == "summary":
            break

    names = {"planes": "Plane", "objects": "Object"}
    assert chosen == {f"{names[kind]} {r['id']}" for kind in names for r in record[kind]}


def test_a_tap_chooses_the_object_and_then_its_face_and_a_pinch_zooms(show, boxed):
    page, (planes, objects) = show(boxed, PHONE), labels(boxed)
    face = np.argwhere(cv2.erode(((planes > 0) & (objects > 0)).view(np.uint8), np.ones((7, 7))))
    pixel = face[len(face) // 2, ::-1]
    (x, y), width = page.position_of(pixel), page.box("#sheet")["width"]

    for name in (name_at(planes, objects, pixel), name_at(planes, 0 * objects, pixel)):
        page.touch([(x, y)])
        page.wait(lambda name=name: page.text("#selection h2") == name)
    page.touch(*([(x - reach, y), (x + reach, y)] for reach in (20, 30, 45, 60)))

    page.wait(lambda: page.box("#sheet")["width"] > 2 * width)
    assert page.text("#selection h2") == name


def test_a_link_opens_its_frame_and_selection(show, boxed):
    page = show(boxed)
    page.press(Keys.RIGHT)
    page.wait_for_frame(1)
    page.click_at(page.position_of(TABLE))
    name = page.text("#selection h2")
    link = f"#frame=1&plane={name.split()[1]}"
    page.wait(lambda: page.browser.current_url.endswith(link))

    page = show(boxed, link=link)

    assert (page.text("#link"), page.text("#selection h2")) == ("Frame 1", name)
    assert show(boxed, link="#frame=99&object=constructor").text("#link") == "Frame 3"


def test_the_scores_are_those_of_evaluate(show, boxed, rgbd_seg):
    flags = "--pipeline", "gmm", "--poses", "on", "--json"
    printed = rgbd_seg("evaluate", boxed.parent / "scene", *flags).out
    planes, objects = (json.loads(printed)[kind] for kind in ("planes", "objects"))

    page = show(boxed)

    assert f"{planes['correct']} of {planes['true']} true planes correct" in page.text("#summary")
    shares = (f"{100 * objects[name]:.1f}" for name in ("overlap_f", "boundary_f", "share_75"))
    assert f"All frames {' '.join(shares)}" in page.text("#scores")


def test_a_click_on_a_peak_gives_that_frame_in_a_long_recording(
    show, rgbd_seg, scene, out, monkeypatch
):
    peaks = {301: 30, 437: 40, 440: 12}
    times = itertools.chain.from_iterable((0, peaks.get(n, 2) / 1000) for n in itertools.count())
    monkeypatch.setattr(playback, "fair_clock", lambda _: times.__next__)
    monkeypatch.setattr(report, "MAX_PICTURES", 9)
    lengthen(scene, 900)
    write_image(scene / "depth/0000.png", np.full(CAMERA.shape, 1000, np.uint16))
    assert rgbd_seg("run", scene, "--out", out).status == 0
    page = show(out)
    line = page.box("#plots path.series-milliseconds")

    page.click_at((line["x"] + line["width"] * 437 / 899 + 2, line["y"] + 3))

    page.wait_for_frame(437)
    assert page.text("#tooltip") == "Frame 437\nSegmenting time\n40.0 ms"
    assert not page.shows("#notice")
    page.press(Keys.RIGHT)
    page.wait_for_frame(438)
    assert page.text("#plots .series-milliseconds") == "Segmenting time: 2.0 ms"
    assert page.text("#notice").startswith("Frame 438 has no picture")


@pytest.mark.parametrize("room", [1, 100_000, 400_000])
def test_pictures_keep_to_their_bytes(show, rgbd_seg, scene, out, room):
    lengthen(scene, 60)
    with mock.patch.object(report, "MAX_PICTURE_BYTES", room):
        assert rgbd_seg("run", scene, "--out", out).status == 0

    script = "return [...document.querySelectorAll('.picture')].map((e) => e.textContent.length)"
    sizes = show(out).browser.execute_script(script)

    assert room / 3 < sum(sizes) <= max(room, sizes[0])


def test_a_single_empty_frame_gets_a_page_that_fits_and_explains_it(show, rgbd_seg, scene, out):
    image = scene / "depth/0000.png"
    assert rgbd_seg("run", image, "--out", out, "--max-depth", 0.2, "--fx", 300).status == 0

    page = show(out)

    assert not any(map(page.shows, ("#play", "#plots", "#objects", "#scores", "table")))
    assert "None of its pixels has depth from 0.1 to 0.2 m" in page.text("#planes")
    assert page.text("#summary").endswith("max_depth 0.2, fx 300")
    for fact in (str(image), metadata.version("rgbd_segmentation"), "max_depth 0.2 (default: 10)"):
        assert fact in page.text("#about")


def test_names_stay_text(show, rgbd_seg, scene, out):
    name = "<img src=x onerror=alert(1)> <!--data--> <!--<script> \"é&amp;'"
    image = (scene / "depth/0000.png").rename(scene / f"{name}.png")
    assert rgbd_seg("run", image, "--out", out).status == 0

    page = show(out)

    assert page.text("h1") == image.name
    assert name in page.text("#caption")
    assert str(image) in page.text("#about")

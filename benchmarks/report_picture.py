"""Redraw docs/images/report.jpg from the simulated room. Needs Chromium and chromedriver."""

import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np
from selenium import webdriver

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.cli.main import main as rgbd_seg
from rgbd_segmentation.recordings.folder import write_frame_folder
from rgbd_segmentation.recordings.recording import RecordedFrame
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import Simulator

PICTURE = Path(__file__).parents[1] / "docs/images/report.jpg"
CAMERA = Camera(width=640, height=480, fx=525, fy=525, cx=319.5, cy=239.5)
FRAME_COUNT, SHOWN_FRAME = 45, 20
WINDOW = {"width": 1440, "height": 900, "deviceScaleFactor": 1, "mobile": False}


def screenshot(report: Path) -> np.ndarray:
    """The page at one frame, with the pointer on the middle of the picture."""
    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage"):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as chrome:
        chrome.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", WINDOW)
        chrome.implicitly_wait(30)
        chrome.get(f"{report.as_uri()}#frame={SHOWN_FRAME}")
        chrome.find_element("css selector", "#objects tbody tr")
        chrome.find_element("name", "trueObjects").click()
        sheet = chrome.find_element("id", "sheet")
        webdriver.ActionChains(chrome).move_to_element(sheet).perform()
        return cv2.imdecode(np.frombuffer(chrome.get_screenshot_as_png(), np.uint8), 1)


def main() -> None:
    parts = ("depth", "color", "planes", "objects", "stamp")
    frames = (
        RecordedFrame(f"{number:04}", CAMERA, **{part: getattr(frame, part) for part in parts})
        for number, frame in enumerate(Simulator(CAMERA).frames(SCENES["room"], FRAME_COUNT))
    )
    with tempfile.TemporaryDirectory() as folder:
        room, out = Path(folder, "simulated_room"), Path(folder, "results")
        write_frame_folder(room, frames)
        rgbd_seg(["run", str(room), "--out", str(out), "--pipeline", "gmm"])
        cv2.imwrite(str(PICTURE), screenshot(out / "report.html"), [cv2.IMWRITE_JPEG_QUALITY, 85])


if __name__ == "__main__":
    main()

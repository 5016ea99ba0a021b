"""A report in a real browser, worked as a person works it."""

import numpy as np
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

_TIMEOUT = 30  # seconds
# Real mouse events take a round trip each, so these cover many pixels and a few real ones follow.
_ANSWERS = """
const sheet = document.getElementById("sheet");
return arguments[0].map(([clientX, clientY]) => {
  sheet.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY, pointerType: "mouse" }));
  return document.querySelector("#tooltip h2").textContent;
});
"""
_DRAWN = """
const canvas = document.getElementById("labels");
return [...canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data].join();
"""


class Page:
    def __init__(self, browser, path, shape, size, link=""):
        self.browser, self.shape = browser, shape
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.move_to((0, 0))
        browser.get("about:blank")
        browser.get(path.as_uri() + link)
        self.wait(lambda: self.text("#link"))

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def text(self, selector):
        return self.find(selector).text

    def shows(self, selector):
        return any(e.is_displayed() for e in self.browser.find_elements("css selector", selector))

    def box(self, selector):
        script = "return arguments[0].getBoundingClientRect().toJSON()"
        return self.browser.execute_script(script, self.find(selector))

    def ids(self, kind):
        script = "return [...document.querySelectorAll(arguments[0])].map((b) => +b.textContent)"
        return self.browser.execute_script(script, f"#{kind} tbody button")

    def wait(self, condition):
        return WebDriverWait(self.browser, _TIMEOUT, 0.02).until(lambda _: condition())

    def wait_for_frame(self, number):
        self.wait(lambda: self.text("#link") == f"Frame {number}")

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def position_of(self, pixels):
        """Where the centres of pixels (column, row) are in the window."""
        box = self.box("#sheet")
        scale = np.divide((box["width"], box["height"]), self.shape[::-1])
        return (np.add(pixels, 0.5) * scale + (box["x"], box["y"])).tolist()

    def move_to(self, position):
        self._mouse("mouseMoved", position)

    def click_at(self, position):
        self.move_to(position)
        for kind in ("mousePressed", "mouseReleased"):
            self._mouse(kind, position, button="left", clickCount=1)

    def turn_wheel(self, position, distance):
        self._mouse("mouseWheel", position, deltaX=0, deltaY=distance)

    def touch(self, *stages):
        """Put fingers down at the first stage's positions, move them through the rest, and lift."""
        kinds = ["touchStart", *["touchMove"] * (len(stages) - 1), "touchEnd"]
        for kind, positions in zip(kinds, [*stages, []], strict=True):
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(positions)]
            event = {"type": kind, "touchPoints": points}
            self.browser.execute_cdp_cmd("Input.dispatchTouchEvent", event)

    def answers(self, pixels):
        """The tooltip's heading at each pixel."""
        return self.browser.execute_script(_ANSWERS, self.position_of(pixels))

    def drawn(self):
        """The layer of labels, as HxWx4 RGBA."""
        return np.array(self.browser.execute_script(_DRAWN).split(","), int).reshape(*self.shape, 4)

    def _mouse(self, kind, position, **more):
        event = {"type": kind, "x": position[0], "y": position[1], **more}
        self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", event)

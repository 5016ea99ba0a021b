"""The thread that turns the newest frame into messages."""

import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np
from rclpy.node import Node

from rgbd_segmentation.ros.freshness import Moment
from rgbd_segmentation.ros.inputs.color_watch import ColorWatch
from rgbd_segmentation.ros.inputs.inbox import Delivery, Inbox
from rgbd_segmentation.ros.inputs.sources import Demand, Sources
from rgbd_segmentation.ros.mistakes import find_mistakes, unusable_depth
from rgbd_segmentation.ros.outputs.answer import Answer
from rgbd_segmentation.ros.outputs.publishers import GROUND_TOPICS, Outputs, shows_picture
from rgbd_segmentation.ros.parameters import Settings
from rgbd_segmentation.ros.problems import Level, Problems
from rgbd_segmentation.ros.requests import Outcome, Request, Requests
from rgbd_segmentation.ros.segmenters import Segmenters, Setup
from rgbd_segmentation.streams import Message
from rgbd_segmentation.streams.assembly import Assembler, Images
from rgbd_segmentation.streams.images import decode_mask

_LATENCIES_KEPT = 1000


class _UnusableFrameError(Exception):
    """The input is at fault. Any other exception is a bug."""


class Worker(threading.Thread):
    """Other threads replace `settings` and `paused`; each frame reads them once."""

    def __init__(
        self,
        node: Node,
        settings: Settings,
        problems: Problems,
        requests: Requests,
        on_compiled: Callable[[], None],
    ) -> None:
        super().__init__(name="worker", daemon=True)
        self.settings = settings
        self.paused = False
        self.resumed: Moment | None = None  # until a frame newer than that has come
        self.ready = False
        self.busy_since: float | None = None
        self.published = self.refused = 0
        self.latencies: deque[float] = deque(maxlen=_LATENCIES_KEPT)
        self.inbox = Inbox()
        self.outputs = Outputs(node, settings.node.plane_slots)
        self.segmenters = Segmenters(problems, on_compiled)
        self.color = ColorWatch()
        self._assembler = Assembler(settings.stream)
        self.sources = Sources(node, self.inbox, self._assembler)
        self._problems, self._requests = problems, requests

    def demand(self, wanted: set[str]) -> Demand:
        """What must be listened to, for these topics."""
        settings = self.settings
        return Demand(
            settings,
            color=settings.needs_color or shows_picture(wanted, settings),
            ground=not GROUND_TOPICS.isdisjoint(wanted),
            waits_for_color=settings.needs_color and not self.color.is_lasting(time.monotonic()),
        )

    def run(self) -> None:
        self.segmenters.compile(self.settings.segmenter)
        # Drivers stream only while someone subscribes, so none is woken for frames to be dropped.
        self.sources.serve(self.demand(self.outputs.wanted()))
        self.ready = True
        while self.inbox.wait():
            now, wanted = time.monotonic(), self.outputs.wanted()
            if not self._requests and (self.paused or not wanted):
                self.inbox.discard(before=now)
                continue
            demand = self.demand(wanted)
            if not self.sources.is_serving(demand):
                self.sources.serve(demand)
            locator = self.sources.locator(demand)
            if delivery := self.inbox.take(partial(self.sources.ready_at, locator)):
                self._handle(delivery, demand, wanted)

    def _handle(self, delivery: Delivery, demand: Demand, wanted: set[str]) -> None:
        if (resumed := self.resumed) and resumed.precedes(delivery.pair):
            self.resumed = None
        requests = self._requests.claim(delivery.pair)
        if (self.paused or self.resumed) and not any(request.publishes for request in requests):
            wanted = set()
        if not (wanted or requests):
            return
        self.busy_since = time.monotonic()
        try:
            if answer := self._segment(delivery, demand):
                self._send(answer, wanted, requests)
                self.latencies.append(time.monotonic() - delivery.pair.arrival)
        except _UnusableFrameError as error:
            self._refuse(str(error))
        except Exception:  # A robot is better served by the next frame than by a dead node.
            self.segmenters.discard()
            self._refuse(f"this is a bug; please report it:\n{traceback.format_exc()}")
        self.busy_since = None
        self._requests.release(requests)

    def _segment(self, delivery: Delivery, demand: Demand) -> Answer | None:
        """None if the frame had better give way to the next one."""
        pair, settings = delivery.pair, demand.settings
        header = pair.depth.header
        try:
            images = self._assemble(delivery, demand)
            ignore = None if delivery.mask is None else _ignored(delivery.mask, images)
            setup = Setup(
                images.camera, settings.segmenter, header.frame_id, settings.node.world_frame
            )
            segmenter = self.segmenters.current(setup, pair.epoch)
        except ValueError as error:
            raise _UnusableFrameError(error) from error
        # Objects would flicker if single frames were segmented without their colour.
        if demand.waits_for_color and self.color.is_interrupted(time.monotonic()):
            self.refused += 1
            return None
        location = self.sources.locator(demand).locate(pair.depth, images.optical_pose)
        result = segmenter.process(images.depth, images.color, ignore=ignore, **location.keywords())
        if mistake := unusable_depth(images, result, settings.segmenter):
            self._problems.report("range", Level.WARN, mistake)
        return Answer(result, header, settings, delivery.depth_info, location, images.optical_pose)

    def _assemble(self, delivery: Delivery, demand: Demand) -> Images:
        pair, assembler = delivery.pair, self._assembler
        assembler.parameters = demand.settings.stream
        assembler.depth_info, assembler.color_info = delivery.depth_info, delivery.color_info
        images = assembler.assemble(pair.depth, pair.color, with_color=demand.color)
        if pair.color is not None or self.sources.color.is_published:
            self.color.observe(images.color_problem, pair.arrival)
        else:
            self.color.forget()
        if images.color is None and demand.settings.fails_without_color:
            raise ValueError("gmm's paper profile needs colour; supply it, or use profile realtime")
        return images

    def _send(self, answer: Answer, wanted: set[str], requests: list[Request]) -> None:
        for source, level, text in find_mistakes(answer, wanted):
            self._problems.report(source, level, text)
        if answer.lacks_pose and (self.paused or self.resumed):
            return  # A request is answered whole, from a later frame, or not at all.
        self.outputs.publish(wanted, answer)
        self.published += 1
        if not answer.lacks_pose:
            for request in requests:
                request.outcome = Outcome(request.reply(answer))

    def _refuse(self, reason: str) -> None:
        self.refused += 1
        self._problems.report("frame", Level.ERROR, f"Frame refused: {reason}")


def _ignored(message: Message, images: Images) -> np.ndarray:
    mask = decode_mask(message)
    if mask.shape != images.depth.shape:
        (height, width), camera = mask.shape, images.camera
        raise ValueError(
            f"the ignore mask is {width}x{height}, but depth is {camera.width}x{camera.height}; "
            "make the mask from the depth image that this node reads"
        )
    return mask

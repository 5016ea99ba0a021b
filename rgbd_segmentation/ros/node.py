"""The segmentation node: it wires subscriptions, a worker thread, parameters and services."""

import cv2
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool, Trigger

from rgbd_segmentation.ros.compiling import trial_segmenter
from rgbd_segmentation.ros.declarations import declare, given_values, unknown_names
from rgbd_segmentation.ros.inbox import Inbox
from rgbd_segmentation.ros.inputs import Input
from rgbd_segmentation.ros.launching import NAME
from rgbd_segmentation.ros.monitor import PAUSED, CameraInputs, Monitor
from rgbd_segmentation.ros.outputs.publishers import Outputs
from rgbd_segmentation.ros.parameters import DECLARED, Settings
from rgbd_segmentation.ros.problems import Level, Problems
from rgbd_segmentation.ros.transforms import TransformListener
from rgbd_segmentation.ros.worker import Worker

_TICK = 0.2  # seconds
_DEPTH_LIKE, _COLOR_LIKE = "depth|stereo", "rgb|color|^(?!.*depth)"


class SegmentationNode(Node):
    """Spin it on a single-threaded executor. Raises ValueError for a bad parameter."""

    def __init__(self, cli_args: list[str] | None = None) -> None:
        super().__init__(NAME, cli_args=cli_args)
        cv2.setNumThreads(1)  # Its pool would spin on cores that the robot needs.
        settings = _checked(Settings(), given_values(self))
        declare(self, DECLARED.values(), settings.flat())
        self._problems = Problems(self._log)
        self._inbox = Inbox()
        self._outputs = Outputs(self, settings.node.plane_slots)
        self.worker = Worker(settings, self._inbox, self._outputs, self._problems, self._announce)
        self._inputs = self._create_inputs()
        self._transforms = TransformListener(self, self.worker.assembler.transforms)
        self._monitor = Monitor(self, self._inputs, self._inbox, self.worker, self._problems)
        self._apply(settings)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.create_service(Trigger, "~/reset", self._on_reset)
        self.create_service(SetBool, "~/pause", self._on_pause)
        # Not the node's clock, which under use_sim_time may stand still.
        self.create_timer(_TICK, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self.worker.on_ready = self.create_guard_condition(self._tick).trigger
        self.worker.start()

    def stop(self, timeout: float) -> bool:
        """Whether the worker ended in time. Compiling cannot be interrupted."""
        self._inbox.close()
        self.worker.join(timeout)
        return not self.worker.is_alive()

    def _create_inputs(self) -> CameraInputs:
        inbox = self._inbox
        return CameraInputs(
            Input(self, "depth/camera_info", inbox.add_depth_info, _DEPTH_LIKE),
            Input(self, "color/camera_info", inbox.add_color_info, _COLOR_LIKE),
            Input(self, "color/image", inbox.add_color, _COLOR_LIKE),
            Input(self, "depth/image", inbox.add_depth, _DEPTH_LIKE),
        )

    def _tick(self) -> None:
        settings, assembler = self.worker.settings, self.worker.assembler
        # Drivers stream only while someone subscribes, so none is woken for frames to be dropped.
        if ready := self.worker.ready:
            for source in self._inputs:
                source.match(settings.node.reliability)
        assembler.depth_topic = self._inputs.depth.topic
        assembler.color_topic = self._inputs.color.topic
        try:
            self._transforms.listen(bool(settings.node.gravity_frame) or assembler.asked_transforms)
        except ImportError:
            self._problems.report("tf", Level.WARN, "TF cannot be read; install tf2_msgs")
        for sentence in unknown_names(self):
            # QoS overrides are declared with the subscriptions.
            if ready or not sentence.startswith("qos_overrides."):
                self._problems.report("names", Level.WARN, sentence)
        self._monitor.check(wanted=bool(self._outputs.wanted()))

    def _apply(self, settings: Settings) -> None:
        self._inbox.configure(needs_color=settings.needs_color, max_rate=settings.node.max_rate)
        with self.worker.outputs_lock:
            self._outputs.set_plane_slots(settings.node.plane_slots)
            self._outputs.photo = settings.node.cloud_colors == "photo"
        self.worker.settings = settings

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            settings = _checked(self.worker.settings, {p.name: p.value for p in parameters})
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if settings != self.worker.settings:
            self._apply(settings)
        return SetParametersResult(successful=True)

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.worker.resets += 1
        response.success, response.message = True, "Earlier frames are forgotten"
        self._announce(response.message)
        return response

    def _on_pause(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self.worker.paused = request.data
        response.success, response.message = True, PAUSED if request.data else "Going on"
        self._announce(response.message)
        return response

    def _announce(self, text: str) -> None:
        self.get_logger().info(text)

    def _log(self, level: Level, text: str) -> None:
        # rclpy ties a severity to each line that logs.
        if level == Level.ERROR:
            self.get_logger().error(text)
        elif level == Level.WARN:
            self.get_logger().warning(text)
        else:
            self._announce(text)


def _checked(settings: Settings, changes: dict[str, object]) -> Settings:
    settings = settings.updated(changes)
    try:
        trial_segmenter(settings.segmenter)
    except ImportError as error:
        raise ValueError(str(error)) from error
    return settings

"""The segmentation node: it wires a worker thread, parameters and services."""

from collections.abc import Callable
from importlib.util import find_spec

from rcl_interfaces.msg import SetParametersResult
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool, Trigger

from rgbd_segmentation.ros.compiling import trial_segmenter
from rgbd_segmentation.ros.declarations import declare, given_values, unknown_names
from rgbd_segmentation.ros.freshness import Moment
from rgbd_segmentation.ros.launching import NAME
from rgbd_segmentation.ros.monitor import PAUSED, Monitor
from rgbd_segmentation.ros.outputs.answer import Answer
from rgbd_segmentation.ros.parameters import DECLARED, Settings
from rgbd_segmentation.ros.problems import Level, Problems
from rgbd_segmentation.ros.requests import Requests
from rgbd_segmentation.ros.worker import Worker

_TICK = 0.5  # seconds
_LAST_FRAME = 5.0  # seconds that the worker may take to finish, when the node is destroyed


class SegmentationNode(Node):
    """Spin it on a single-threaded executor. It receives and segments in threads of its own.

    It changes no setting of the process. `on_compiled` is called whenever kernels were loaded.
    Raises ValueError for a bad parameter.
    """

    def __init__(
        self, cli_args: list[str] | None = None, on_compiled: Callable[[], None] = lambda: None
    ) -> None:
        super().__init__(NAME, cli_args=cli_args)
        settings = _checked(Settings(), given_values(self))
        declare(self, DECLARED.values(), settings.flat())
        self._problems = Problems(self._log)
        self._requests = Requests(self, self._listen)
        self.worker = Worker(self, settings, self._problems, self._requests, on_compiled)
        self._monitor = Monitor(self, self.worker, self._problems)
        self._unknown_names = unknown_names(self, self.worker.sources.owns_override)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.create_service(Trigger, "~/reset", self._on_reset)
        self.create_service(SetBool, "~/pause", self._on_pause)
        waiting = ReentrantCallbackGroup()
        self.create_service(Trigger, "~/segment", self._on_segment, callback_group=waiting)
        if find_spec("grasping_msgs"):
            from rgbd_segmentation.ros.find_objects import FindObjects

            FindObjects(self, self._requests, lambda: self.worker.settings, waiting)
        # Not the node's clock, which under use_sim_time may stand still.
        self.create_timer(_TICK, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self.worker.inbox.limit_rate(settings.node.max_rate)
        self.worker.sources.receiver.start()
        self.worker.start()

    def is_alive(self) -> bool:
        """Whether its threads are running."""
        return self.worker.is_alive() and self.worker.sources.receiver.is_alive()

    def stop(self, timeout: float) -> bool:
        """Whether the worker ended in time. Compiling cannot be interrupted."""
        self.worker.inbox.close()
        self.worker.join(timeout)
        self.worker.sources.receiver.stop()
        return not self.worker.is_alive()

    def destroy_node(self) -> None:
        """Stop the threads first, since they use the node."""
        self.stop(_LAST_FRAME)
        super().destroy_node()

    def _tick(self) -> None:
        wanted = self._listen()
        for sentence in self._unknown_names:
            self._problems.report("names", Level.WARN, sentence)
        frames = self.worker.settings.node
        if (
            frames.world_frame or frames.gravity_frame
        ) and not self.worker.sources.transforms.is_installed:
            self._problems.report("tf", Level.WARN, "TF cannot be read; install tf2_msgs")
        self._monitor.check(wanted=bool(wanted), on_request=self._requests.were_made)
        self._requests.expire(self._monitor.explain)

    def _listen(self) -> set[str]:
        """Adapt the subscriptions to the present demand, and return the wanted topics."""
        worker = self.worker
        wanted = worker.outputs.wanted()
        worker.inbox.limit_rate(0.0 if self._requests else worker.settings.node.max_rate)
        if worker.ready:
            worker.sources.serve(worker.demand(wanted))
        return wanted

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {p.name: p.value for p in parameters if p.name in DECLARED}
        if not changes:  # such as the QoS overrides that a new subscription declares
            return SetParametersResult(successful=True)
        try:
            settings = _checked(self.worker.settings, changes)
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.worker.outputs.set_plane_slots(settings.node.plane_slots)
        self.worker.settings = settings
        self._listen()
        return SetParametersResult(successful=True)

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.worker.segmenters.reset()
        response.success, response.message = True, "Earlier frames are forgotten"
        self._log(Level.OK, response.message)
        return response

    def _on_pause(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if self.worker.paused and not request.data:
            self.worker.resumed = Moment.now(self.get_clock())
        self.worker.paused = request.data
        response.success, response.message = True, PAUSED if request.data else "Going on"
        self._log(Level.OK, response.message)
        return response

    async def _on_segment(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        timeout = self.worker.settings.node.request_timeout
        outcome = await self._requests.ask(_summary, timeout, publishes=True)
        response.success, response.message = not outcome.failure, outcome.failure or outcome.value
        return response

    def _log(self, level: Level, text: str) -> None:
        # rclpy ties a severity to each line that logs.
        if level == Level.ERROR:
            self.get_logger().error(text)
        elif level == Level.WARN:
            self.get_logger().warning(text)
        else:
            self.get_logger().info(text)


def _summary(answer: Answer) -> str:
    """It gives the stamp, by which a client tells this answer's messages from others."""
    result, stamp = answer.result, answer.header.stamp
    found = f"{len(result.planes)} planes and {len(result.objects)} objects"
    return f"Found {found} in the frame stamped {stamp.sec}.{stamp.nanosec:09}"


def _checked(settings: Settings, changes: dict[str, object]) -> Settings:
    settings = settings.updated(changes)
    try:
        trial_segmenter(settings.segmenter)
    except ImportError as error:
        raise ValueError(str(error)) from error
    return settings

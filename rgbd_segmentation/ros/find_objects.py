"""The action ~/find_objects. Importable only where grasping_msgs is installed."""

from collections.abc import Callable

from grasping_msgs.action import FindGraspableObjects
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node

from rgbd_segmentation.ros.outputs.grasping import found_objects
from rgbd_segmentation.ros.parameters import Settings
from rgbd_segmentation.ros.requests import Outcome, Requests

_NO_GRASPS = "plan_grasps was set, but this node plans no grasps; the objects come without any"
_NO_OBJECTS = "The planar pipeline finds no objects; set pipeline to gmm"


class FindObjects:
    """Answers each goal from one new frame. A result has no room for reasons; they are logged."""

    def __init__(
        self,
        node: Node,
        requests: Requests,
        settings: Callable[[], Settings],
        group: CallbackGroup,
    ) -> None:
        self._logger, self._requests, self._settings = node.get_logger(), requests, settings
        # The node keeps its servers alive.
        ActionServer(
            node,
            FindGraspableObjects,
            "~/find_objects",
            self._execute,
            callback_group=group,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    async def _execute(self, goal: ServerGoalHandle) -> FindGraspableObjects.Result:
        settings, outcome = self._settings(), Outcome(failure=_NO_OBJECTS)
        if goal.request.plan_grasps:
            self._logger.warning(_NO_GRASPS)
        if settings.segmenter.pipeline == "gmm":
            timeout = settings.node.request_timeout
            outcome = await self._requests.ask(found_objects, timeout, publishes=False)
        if goal.is_cancel_requested:
            goal.canceled()
        elif outcome.failure:
            self._logger.error(f"~/find_objects failed: {outcome.failure}")
            goal.abort()
        else:
            goal.succeed()
            return outcome.value
        return FindGraspableObjects.Result()

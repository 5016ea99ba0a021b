"""The thread that takes messages from the camera's topics and from TF."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription, SubscriptionEventCallbacks

from rgbd_segmentation.streams import Message

_FOREVER = -1


class _NotForTheExecutor(CallbackGroup):
    def can_execute(self, _: Any) -> bool:
        return False

    def beginning_execution(self, _: Any) -> bool:
        return False

    def ending_execution(self, _: Any) -> None:
        pass


class Receiver(threading.Thread):
    """Waits on its subscriptions as `rclpy.wait_for_message` does, and calls their callbacks.

    An executor builds a wait set of everything in the node, twice for each message. For a
    camera's four topics, that costs more than finding the planes does.
    """

    def __init__(self, node: Node) -> None:
        super().__init__(name="receiver", daemon=True)
        self._node, self._group = node, _NotForTheExecutor()
        self._changed = node.create_guard_condition(lambda: None, self._group)
        self._lock = threading.Lock()
        self._subscriptions: tuple[Subscription, ...] = ()
        self._retired: list[Subscription] = []
        self._stopping = False

    def subscribe(
        self,
        message_type: type,
        topic: str,
        callback: Callable[[Message], None],
        qos: QoSProfile,
        **options: Any,
    ) -> Subscription:
        """As `Node.create_subscription`. Messages that wait together are taken in this order."""
        subscription = self._node.create_subscription(
            message_type,
            topic,
            callback,
            qos,
            callback_group=self._group,
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            **options,
        )
        with self._lock:
            self._subscriptions += (subscription,)
        self._changed.trigger()
        return subscription

    def unsubscribe(self, subscription: Subscription) -> None:
        """It is destroyed once this thread has let go of it."""
        with self._lock:
            self._subscriptions = tuple(s for s in self._subscriptions if s is not subscription)
            self._retired.append(subscription)
        self._changed.trigger()

    def stop(self) -> None:
        """Return when no callback will be called again."""
        if self.is_alive():
            self._stopping = True
            self._changed.trigger()
            self.join()

    def run(self) -> None:
        while not self._stopping:
            with self._lock:
                subscriptions, retired, self._retired = self._subscriptions, self._retired, []
            for subscription in retired:
                self._node.destroy_subscription(subscription)
            self._receive_until_changed(subscriptions)

    def _receive_until_changed(self, subscriptions: tuple[Subscription, ...]) -> None:
        context: Any = self._node.context.handle
        changed: Any = self._changed.handle
        by_pointer = {subscription.handle.pointer: subscription for subscription in subscriptions}
        with ExitStack() as in_use:
            for handle in (context, changed, *(s.handle for s in subscriptions)):
                in_use.enter_context(handle)
            wait_set = rclpy_implementation.WaitSet(len(subscriptions), 1, 0, 0, 0, 0, context)
            while subscriptions is self._subscriptions and not (self._stopping or self._retired):
                wait_set.clear_entities()
                wait_set.add_guard_condition(changed)
                for subscription in subscriptions:
                    wait_set.add_subscription(subscription.handle)
                wait_set.wait(_FOREVER)
                for pointer in wait_set.get_ready_entities("subscription"):
                    if pointer in by_pointer:
                        _deliver(by_pointer[pointer])


def _deliver(subscription: Any) -> None:
    if taken := subscription.handle.take_message(subscription.msg_type, subscription.raw):
        message, _ = taken
        subscription.callback(message)

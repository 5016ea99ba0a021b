"""Subscriptions that adapt to their publishers, and can say why nothing arrives."""

import re
import time
from collections import deque
from collections.abc import Callable

from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import Subscription, SubscriptionEventCallbacks
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from rgbd_segmentation.ros.declarations import given_values
from rgbd_segmentation.ros.launching import TOPIC_ARGUMENTS, TRANSPORTS
from rgbd_segmentation.streams import Message

SILENCE = 2.0  # seconds without a message before it is a problem
_COMPRESSED = tuple(TRANSPORTS.values())
_TOPICS_LISTED = 6
_HISTORY = 3
_ARRIVALS_KEPT = 256
_FEWEST_TO_COMPARE = 8  # messages within SILENCE
_LOSS = (
    "Fast DDS's defaults lose best-effort images, so start the driver with this package's "
    "config/fastdds.xml (see Large messages in docs/node.md)"
)


class Input:
    """One of the camera's topics.

    An image is taken compressed when only that is published, as in many bags.
    `looks_like` matches the names of topics worth suggesting in its place.
    """

    def __init__(
        self,
        node: Node,
        name: str,
        callback: Callable[[Message], None],
        looks_like: str,
    ) -> None:
        self.topic = node.resolve_topic_name(name)
        self.arrivals: deque[float] = deque(maxlen=_ARRIVALS_KEPT)
        self.flowing_since = 0.0
        self._node, self._name, self._callback = node, name, callback
        self._looks_like = looks_like
        transport = TRANSPORTS.get(name)
        self._plain_type = Image if transport else CameraInfo
        self._candidates = [self.topic]
        if transport and not self.topic.endswith(_COMPRESSED):
            self._candidates.append(self.topic + transport)
        self._publishers: list = []
        self._subscription: Subscription | None = None
        self._choice: tuple = ()
        self._failure = ""

    def match(self, reliability: str) -> None:
        """Subscribe, or subscribe anew if the publishers call for another topic or QoS."""
        for topic in self._candidates:
            self._publishers = self._node.get_publishers_info_by_topic(topic)
            if self._publishers:
                self.topic = topic
                break
        qos = self._qos(reliability)
        choice = self.topic, qos.reliability, qos.durability
        if choice == self._choice:
            return
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._choice, self._subscription, self._failure = choice, None, ""
        try:
            self._subscription = self._node.create_subscription(
                self._type(),
                self.topic,
                self._receive,
                qos,
                event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
                qos_overriding_options=QoSOverridingOptions(self._overridden_policies()),
            )
        except (RuntimeError, ParameterException) as error:
            # One topic named as both an image and a CameraInfo, or a bad QoS override.
            self._failure = str(error)

    def is_silent(self, now: float) -> bool:
        """Whether nothing has arrived lately, by `time.monotonic`."""
        return not self.arrivals or now - self.arrivals[-1] > SILENCE

    def explain_loss(self, info: "Input", now: float) -> str:
        """What to change if far fewer images arrive than their small CameraInfo, else nothing."""
        since = max(now - SILENCE, self.flowing_since)
        images, infos = (sum(t >= since for t in source.arrivals) for source in (self, info))
        if not self._is_lossy() or infos < _FEWEST_TO_COMPARE or 2 * images >= infos:
            return ""
        return f"{images} images came on {self.topic} with {infos} CameraInfo; {_LOSS}"

    def explain_silence(self) -> str:
        """What was expected, what is there, and what to change."""
        expected = f"expected {self._type().__name__} on {self.topic}, but"
        change = f"set {TOPIC_ARGUMENTS[self._name]}:= (or remap {self._name})"
        if not self._publishers:
            return (
                f"{expected} nobody publishes it; start the driver, or {change}. {self._others()}"
            )
        types = {publisher.topic_type for publisher in self._publishers}
        if _type_name(self._type()) not in types:
            return f"{expected} it carries {', '.join(types)}; {change}. {self._others()}"
        if not self._subscription:
            return (
                f"{expected} subscribing failed ({self._failure}); fix qos_overrides, or {change}"
            )
        if self._is_stricter(self._subscription.qos_profile):
            return (
                f"{expected} its publisher offers less QoS than was asked for; "
                "set reliability to auto, and remove qos_overrides"
            )
        publisher = self._publishers[0].node_name
        return (
            f"{expected} its publisher {publisher} delivers nothing; check the camera and its "
            "driver, and over a network set compressed:=true"
        ) + (f". {_LOSS}" if self._is_lossy() else "")

    def _receive(self, message: Message) -> None:
        now = time.monotonic()
        if self.is_silent(now):
            self.flowing_since = now
        self.arrivals.append(now)
        self._callback(message)

    def _is_lossy(self) -> bool:
        if not self._subscription or self._type() is not Image:
            return False
        return self._subscription.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT

    def _type(self) -> type:
        return CompressedImage if self.topic.endswith(_COMPRESSED) else self._plain_type

    def _qos(self, reliability: str) -> QoSProfile:
        offers = [publisher.qos_profile for publisher in self._publishers]
        if reliability == "auto":
            lossy = any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers)
            reliability = "best_effort" if lossy else "reliable"
        # A latched CameraInfo may have been sent just once. A latched image is only stale.
        latched = {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        durability = "TRANSIENT_LOCAL" if latched and self._type() is CameraInfo else "VOLATILE"
        return QoSProfile(
            depth=_HISTORY,
            reliability=ReliabilityPolicy[reliability.upper()],
            durability=DurabilityPolicy[durability],
        )

    def _overridden_policies(self) -> list[QoSPolicyKind]:
        """Only those the user gave: a declared override would pin its policy for good."""
        given = given_values(self._node)
        prefix = f"qos_overrides.{self.topic}.subscription."
        return [kind for kind in QoSPolicyKind if prefix + kind.name.lower() in given]

    def _is_stricter(self, asked: QoSProfile) -> bool:
        return all(
            (asked.reliability, publisher.qos_profile.reliability)
            == (ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT)
            or (asked.durability, publisher.qos_profile.durability)
            == (DurabilityPolicy.TRANSIENT_LOCAL, DurabilityPolicy.VOLATILE)
            for publisher in self._publishers
        )

    def _others(self) -> str:
        """Published topics that could serve instead, the likeliest first."""
        types = [self._plain_type] if self._plain_type is CameraInfo else [Image, CompressedImage]
        own = self._node.get_publisher_names_and_types_by_node(
            self._node.get_name(), self._node.get_namespace()
        )
        topics = sorted(
            topic
            for topic, carried in self._node.get_topic_names_and_types()
            if set(carried) & set(map(_type_name, types))
            and topic not in dict(own)
            and self._node.count_publishers(topic)
        )
        likely = [topic for topic in topics if re.search(self._looks_like, topic)] or topics
        likely.sort(key=lambda topic: topic.endswith(_COMPRESSED))
        if not likely:
            return "No such topic is in sight; is ROS_DOMAIN_ID the driver's?"
        return f"These exist: {', '.join(likely[:_TOPICS_LISTED])}"


def _type_name(message_type: type) -> str:
    return f"sensor_msgs/msg/{message_type.__name__}"

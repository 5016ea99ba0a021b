"""Subscriptions that adapt to their publishers, and can say why nothing arrives."""

import itertools
import re
import time
from collections import deque
from collections.abc import Callable

from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from rgbd_segmentation.ros.declarations import given_values
from rgbd_segmentation.ros.inputs.receiver import Receiver
from rgbd_segmentation.ros.inputs.serialised import read_image
from rgbd_segmentation.ros.launching import OTHER_COLOR, TOPIC_ARGUMENTS, TRANSPORTS
from rgbd_segmentation.streams import Message

SILENCE = 2.0  # seconds without a message before it is a problem
CONNECTING = 1.0  # seconds that a new subscription may take to deliver its first message
_COMPRESSED = tuple(TRANSPORTS.values())
_TOPICS_LISTED = 6
_HISTORY = 3
_ARRIVALS_KEPT = 256
_FEWEST_TO_COMPARE = 8  # messages within SILENCE
_FEWEST_OF_A_STREAM = 10  # messages with no silence between them; a triggered camera sends fewer
_LOSS = (
    "Fast DDS's defaults lose best-effort images, so start the driver with this package's "
    "config/fastdds.xml (see Large messages in docs/node.md)"
)


class Input:
    """One of the camera's topics. All times are on `time.monotonic`.

    An image is taken compressed when only that is published, as in many bags.
    `looks_like` matches the names of topics worth suggesting in its place. The callback of a
    CameraInfo topic gets its serialised bytes.
    """

    def __init__(
        self,
        node: Node,
        receiver: Receiver,
        name: str,
        message_type: type,
        callback: Callable[[Message], None],
        looks_like: str,
    ) -> None:
        self.topic = node.resolve_topic_name(name)
        self.is_remapped = self.topic != node.resolve_topic_name(name, only_expand=True)
        self.arrivals: deque[float] = deque(maxlen=_ARRIVALS_KEPT)
        self.flowing_since = 0.0
        self.connected_by = 0.0  # when the first message of a new connection should have come
        self._node, self._receiver, self._name, self._callback = node, receiver, name, callback
        self._plain_type, self._looks_like = message_type, looks_like
        self._candidates = _candidates(node, name)
        self._publishers: list = []
        self._subscription: Subscription | None = None
        self._seen: tuple = ()
        self._choice: tuple = ()
        self._failure = ""

    @property
    def is_on(self) -> bool:
        """Whether it is being listened to."""
        return bool(self._choice)

    @property
    def is_published(self) -> bool:
        """Whether it is on, and has a publisher."""
        return bool(self._publishers)

    def has_publisher(self) -> bool:
        """Whether it has one now, be it on or off."""
        return any(map(self._node.count_publishers, self._candidates))

    def match(self, reliability: str) -> None:
        """Subscribe, or subscribe anew if the publishers call for another topic or QoS."""
        counts = [self._node.count_publishers(topic) for topic in self._candidates]
        # A driver may restart with another QoS between two calls, but then it falls silent.
        if (counts, reliability) == self._seen and not (
            any(counts) and self.is_silent(time.monotonic())
        ):
            return
        self._seen, was_published = (counts, reliability), self.is_published
        self.topic = next(itertools.compress(self._candidates, counts), self.topic)
        self._publishers = self._node.get_publishers_info_by_topic(self.topic)
        qos = self._qos(reliability)
        choice = self.topic, qos.reliability, qos.durability
        if self._publishers and not (was_published and choice == self._choice):
            self.connected_by = time.monotonic() + CONNECTING
        if choice != self._choice:
            self._unsubscribe()
            self._choice = choice
            self._subscribe(qos)

    def turn_off(self) -> None:
        """Stop listening until the next `match`."""
        self._unsubscribe()
        self._publishers, self._seen, self._choice, self.connected_by = [], (), (), 0.0

    def was_streaming(self) -> bool:
        """Whether the last messages came as a stream, and not one by one."""
        count = _FEWEST_OF_A_STREAM
        return len(self.arrivals) >= count and self.arrivals[-count] >= self.flowing_since

    def is_connectable(self) -> bool:
        """Whether a publisher's messages would reach the subscription."""
        types = {publisher.topic_type for publisher in self._publishers}
        if not self._subscription or _type_name(self._type()) not in types:
            return False
        return not self._is_stricter(self._subscription.qos_profile)

    def is_silent(self, now: float) -> bool:
        """Whether nothing has arrived lately."""
        return not self.arrivals or now - self.arrivals[-1] > SILENCE

    def explain_loss(self, info: "Input", now: float) -> str:
        """What to change if far fewer images arrive than their small CameraInfo, else nothing."""
        if not self._is_lossy():
            return ""
        since = max(now - SILENCE, self.flowing_since)
        # Copies, since the receiver may add to them meanwhile.
        images, infos = (sum(t >= since for t in each.arrivals.copy()) for each in (self, info))
        if infos < _FEWEST_TO_COMPARE or 2 * images >= infos:
            return ""
        return f"{images} images came on {self.topic} with {infos} CameraInfo; {_LOSS}"

    def owns_override(self, parameter: str) -> bool:
        """Whether a parameter is a QoS override that this input declares when it subscribes."""
        prefixes = (f"qos_overrides.{topic}.subscription." for topic in self._candidates)
        return any(parameter == p + kind.name.lower() for p in prefixes for kind in QoSPolicyKind)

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

    def _subscribe(self, qos: QoSProfile) -> None:
        overrides = QoSOverridingOptions(self._overridden_policies())
        try:
            self._subscription = self._receiver.subscribe(
                self._type(),
                self.topic,
                self._receive_image if self._type() is Image else self._receive,
                qos,
                qos_overriding_options=overrides,
                raw=self._type() in (CameraInfo, Image),
            )
        except (RuntimeError, ParameterException) as error:
            # One topic named as both an image and a CameraInfo, or a bad QoS override.
            self._failure = str(error)

    def _unsubscribe(self) -> None:
        if self._subscription:
            self._receiver.unsubscribe(self._subscription)
        self._subscription, self._failure = None, ""

    def _receive_image(self, data: bytes) -> None:
        self._receive(read_image(data))

    def _receive(self, message: Message) -> None:
        now = time.monotonic()
        if self.is_silent(now):
            self.flowing_since = now
        self.arrivals.append(now)
        self._callback(message)

    def _is_lossy(self) -> bool:
        if not self._subscription or self._type() in (CameraInfo, CompressedImage):
            return False
        return self._subscription.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT

    def _type(self) -> type:
        return CompressedImage if self.topic.endswith(_COMPRESSED) else self._plain_type

    def _qos(self, reliability: str) -> QoSProfile:
        offers = [publisher.qos_profile for publisher in self._publishers]
        if reliability == "auto":
            lossy = any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers)
            reliability = "best_effort" if lossy else "reliable"
        # A latched CameraInfo or mask may have been sent just once. A latched image is only stale.
        lasts = self._plain_type is CameraInfo or self._name == "ignore"
        latched = {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        durability = "TRANSIENT_LOCAL" if latched and lasts else "VOLATILE"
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
        topics = self._alike()
        likely = [topic for topic in topics if re.search(self._looks_like, topic)] or topics
        likely.sort(key=lambda topic: topic.endswith(_COMPRESSED))
        if not likely:
            return "No such topic is in sight; is ROS_DOMAIN_ID the driver's?"
        return f"These exist: {', '.join(likely[:_TOPICS_LISTED])}"

    def _alike(self) -> list[str]:
        """The topics of this one's type that other nodes publish."""
        types = [Image, CompressedImage] if self._name in TRANSPORTS else [self._plain_type]
        own = self._node.get_publisher_names_and_types_by_node(
            self._node.get_name(), self._node.get_namespace()
        )
        return sorted(
            topic
            for topic, carried in self._node.get_topic_names_and_types()
            if set(carried) & set(map(_type_name, types))
            and topic not in dict(own)
            and self._node.count_publishers(topic)
        )


def _candidates(node: Node, name: str) -> list[str]:
    """The topics that may carry an input, the preferred one first."""
    topics = []
    for each in (name, OTHER_COLOR) if name == "color/image" else (name,):
        topics.append(topic := node.resolve_topic_name(each))
        if name in TRANSPORTS and not topic.endswith(_COMPRESSED):
            topics.append(topic + TRANSPORTS[name])
    return topics


def _type_name(message_type: type) -> str:
    return f"sensor_msgs/msg/{message_type.__name__}"

"""An answer as simple_grasping gives it. Importable only where grasping_msgs is installed."""

import numpy as np
from grasping_msgs.action import FindGraspableObjects
from grasping_msgs.msg import GraspableObject, ObjectProperty
from grasping_msgs.msg import Object as ObjectMessage
from shape_msgs.msg import SolidPrimitive

from rgbd_segmentation.result import Object, Plane
from rgbd_segmentation.ros.outputs.answer import Answer

_SLAB = 0.01  # metres; a support's box reaches this far under its surface


def found_objects(answer: Answer) -> FindGraspableObjects.Result:
    """Every object, and every plane that carries one or could."""
    objects, planes = answer.result.objects, answer.result.planes
    faces = {label for found in objects for label in found.plane_ids}
    free = {plane.id for plane in planes if plane.kind in ("floor", "support")} - faces
    supports = free | {found.support_id for found in objects}
    return FindGraspableObjects.Result(
        objects=[GraspableObject(object=_object(answer, found)) for found in objects],
        support_surfaces=[_support(answer, plane) for plane in planes if plane.id in supports],
    )


def _object(answer: Answer, found: Object) -> ObjectMessage:
    properties = {
        "shape": found.shape,
        "is_complete": str(found.is_complete).lower(),
        "confidence": f"{found.confidence:.3f}",
        "age": str(found.age),
        "plane_ids": " ".join(map(str, found.plane_ids)),
    }
    return ObjectMessage(
        header=answer.world.header,
        name=f"object{found.id}",
        support_surface=f"surface{found.support_id}" if found.support_id else "",
        properties=[ObjectProperty(name=name, value=value) for name, value in properties.items()],
        point_cluster=answer.cloud([found]),
        primitives=[_primitive(found.shape, found.size)],
        primitive_poses=[answer.world.pose(found.center, found.rotation)],
    )


def _support(answer: Answer, plane: Plane) -> ObjectMessage:
    center = plane.center - plane.normal * _SLAB / 2
    message = ObjectMessage(
        header=answer.world.header,
        name=f"surface{plane.id}",
        properties=[ObjectProperty(name="kind", value=plane.kind)],
        point_cluster=answer.cloud([plane]),
        primitives=[_primitive("box", np.append(plane.size[:2], _SLAB))],
        primitive_poses=[answer.world.pose(center, plane.rotation)],
    )
    message.surface.coef = np.append(*answer.world.plane(plane.normal, plane.offset))
    return message


def _primitive(shape: str, size: np.ndarray) -> SolidPrimitive:
    width, depth, height = size.tolist()
    if shape == "sphere":
        return SolidPrimitive(type=SolidPrimitive.SPHERE, dimensions=[width / 2])
    if shape == "cylinder":
        return SolidPrimitive(type=SolidPrimitive.CYLINDER, dimensions=[height, width / 2])
    return SolidPrimitive(type=SolidPrimitive.BOX, dimensions=[width, depth, height])

"""Messages that are made in every frame, without their constructors."""

from typing import Any


def message_of(kind: Any, **fields: object) -> Any:
    """A message, given all its fields. Any buffer can be its `data`.

    A constructor would build a Header to throw away, and copy or check each byte in Python.
    """
    message = object.__new__(kind)
    for slot in kind.__slots__:  # Each is a field's name after an underscore, or a switch.
        setattr(message, slot, fields.get(slot[1:], False))
    return message

"""The system's cv_bridge, which lives in the system's Python."""

import pickle
import subprocess

import pytest

_PROGRAM = """
import pickle, sys, types
import cv_bridge, numpy
bridge = cv_bridge.CvBridge()
FIELDS = "height width encoding is_bigendian step data".split()

def write(values, dtype, encoding):
    message = bridge.cv2_to_imgmsg(numpy.array(values, dtype), encoding)
    fields = {name: getattr(message, name) for name in FIELDS}
    return dict(fields, data=bytes(message.data))

def read(fields, encoding):
    return bridge.imgmsg_to_cv2(types.SimpleNamespace(**fields), encoding).tolist()

calls = pickle.load(sys.stdin.buffer)
pickle.dump([globals()[name](*arguments) for name, *arguments in calls], sys.stdout.buffer)
"""


def call_bridge(calls):
    """Results of ("write", values, dtype, encoding) and ("read", fields, encoding) calls."""
    try:
        subprocess.run(["/usr/bin/python3", "-c", "import cv_bridge"], check=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("cv_bridge is not installed")
    command = ["/usr/bin/python3", "-c", _PROGRAM]
    return pickle.loads(subprocess.check_output(command, input=pickle.dumps(calls)))

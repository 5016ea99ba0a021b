"""ROS 1 and ROS 2 bags, through the optional `rosbags` and the node's own decoding."""

"""The ROS 2 node, its launch plan and a demo camera. Nothing else imports rclpy."""

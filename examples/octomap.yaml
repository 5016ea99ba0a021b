# ros2 run octomap_server octomap_server_node --ros-args --params-file octomap.yaml \
#   -r cloud_in:=/rgbd_segmentation/obstacles
octomap_server:
  ros__parameters:
    frame_id: odom
    base_frame_id: base_footprint
    resolution: 0.05
    sensor_model.max_range: 4.0
    # The floor is gone already, and this filter would take low obstacles with it.
    filter_ground_plane: false

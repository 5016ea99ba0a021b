# python3 octomap_input.py
# ros2 run octomap_server octomap_server_node --ros-args --params-file octomap.yaml
octomap_server:
  ros__parameters:
    # Its z = 0 should be the floor.
    frame_id: odom
    base_frame_id: base_footprint
    resolution: 0.05
    # octomap_input.py needs this to be set, and to be below 20.
    sensor_model.max_range: 4.0
    # Rays to the ground go on beneath it. This keeps what they clear there out of the 2D map.
    occupancy_min_z: 0.01
    # The ground marks nothing, and this filter would take low obstacles for it.
    filter_ground_plane: false

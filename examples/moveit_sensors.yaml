# Use this as the sensors_3d.yaml of your MoveIt configuration, together with moveit_scene.py.
# The octomap then holds everything solid that is no object, and never the one that you grasp.
octomap_resolution: 0.01
sensors: [background]
background:
  sensor_plugin: occupancy_map_monitor/PointCloudOctomapUpdater
  point_cloud_topic: /rgbd_segmentation/background
  max_range: 2.0
  # The cloud is thinned already.
  point_subsample: 1
  # Points this near to the robot or to an object are left out.
  padding_offset: 0.01
  padding_scale: 1.0
  max_update_rate: 5.0
  filtered_cloud_topic: filtered_background

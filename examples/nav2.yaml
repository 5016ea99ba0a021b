# Merge this into your Nav2 parameters. Obstacles mark the costmap, and both clouds clear it.
# Heights are in the costmap's global frame, whose z = 0 should be the floor.
local_costmap:
  local_costmap:
    ros__parameters:
      plugins: [depth_layer, inflation_layer]
      depth_layer:
        # Not the ObstacleLayer: in 2D, rays that pass over a low thing erase it as the robot nears.
        plugin: nav2_costmap_2d::VoxelLayer
        origin_z: 0.0
        # These reach up to 1.28 m, and Nav2 allows no more than 16 voxels. Raise z_resolution if
        # the robot or its camera is higher: a camera above the voxels clears nothing.
        z_resolution: 0.08
        z_voxels: 16
        mark_threshold: 0
        # Below 0, for what stands on a ramp that leads down.
        min_obstacle_height: -0.5
        max_obstacle_height: 2.0
        observation_sources: obstacles ground
        obstacles:
          topic: /rgbd_segmentation/obstacles
          data_type: PointCloud2
          marking: true
          clearing: true
          min_obstacle_height: -0.5
          # This filters the rays that clear too. Its default, 0.0, would drop every obstacle.
          max_obstacle_height: 10.0
          obstacle_max_range: 2.5
          # A thing that is lower than a voxel would be erased as it slips out of view below.
          raytrace_min_range: 0.75
          raytrace_max_range: 3.0
        ground:
          topic: /rgbd_segmentation/ground
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -2.0
          max_obstacle_height: 2.0
          raytrace_min_range: 0.75
          raytrace_max_range: 3.0
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer

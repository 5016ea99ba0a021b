# Merge this into your Nav2 parameters. Obstacles mark the costmap, and both clouds clear it.
# Heights are in the costmap's global frame, whose z = 0 should be the floor.
local_costmap:
  local_costmap:
    ros__parameters:
      plugins: [depth_layer, inflation_layer]
      depth_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: obstacles ground
        obstacles:
          topic: /rgbd_segmentation/obstacles
          data_type: PointCloud2
          marking: true
          clearing: true
          min_obstacle_height: 0.0
          # The default is 0.0, which drops every point above the floor.
          max_obstacle_height: 2.0
          obstacle_max_range: 2.5
        ground:
          topic: /rgbd_segmentation/ground
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -0.2
          max_obstacle_height: 0.2
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer

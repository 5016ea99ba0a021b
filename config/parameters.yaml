# Copy this file, edit it, and pass it as params_file:=PATH. The values here are the defaults.
# Any of them is also a launch argument, and changes live with `ros2 param set`.
/**:
  ros__parameters:
    # planar finds planes. gmm finds objects too, and needs colour.
    pipeline: planar
    # paper runs the published method at full resolution, in seconds a frame.
    profile: realtime

    # Depth outside this range is ignored, in metres.
    min_depth: 0.1
    max_depth: 10.0
    # Smaller planes are left unlabelled.
    min_plane_pixels: 600
    # Cost of a border between labels. Higher gives fewer, smoother regions.
    smoothness: 45.0

    # Floors, walls and ceilings are told apart by which way is up. Name a TF frame whose z
    # points up, or give a vector in the optical frame. With neither, the scene decides.
    gravity_frame: ""
    up: [0.0, 0.0, 0.0]

    # Frames a second to segment at most. 0.0 takes every frame.
    max_rate: 0.0
    # Threads for per-pixel work. Results do not change.
    threads: 1
    # Start each frame's graph cut from the previous labels.
    warm_start: true
    # pymaxflow is the slow reference, and an optional extra.
    solver: native

    # How many ~/planes/cloud_N topics there are.
    plane_slots: 8
    # Colour clouds by id, or from the photo.
    cloud_colors: id

    # Of the camera subscriptions: auto, reliable or best_effort.
    reliability: auto
    # Metres per unit of integer depth.
    depth_scale: 0.001

    # The camera's preset sets these two. A value here replaces the preset's.
    # Whether images are raw or rectified. auto goes by the topic's name.
    # lens: auto
    # Takes depth points to the colour frame: x y z, then a rotation vector. Zeros: from TF.
    # color_extrinsics: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]

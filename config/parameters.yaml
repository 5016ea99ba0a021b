# Copy this file, edit it, and pass it as parameter_file:=PATH. The values here are the defaults.
# Any of them is also a launch argument, and changes live with `ros2 param set`.
/**:
  ros__parameters:
    # planar finds planes; gmm finds objects too. (planar | gmm)
    pipeline: "planar"

    # paper runs the published method at full resolution, in seconds a frame. (realtime | paper)
    profile: "realtime"

    # Start each frame's graph cut from the previous labels.
    warm_start: true

    # pymaxflow is the slow reference, and an optional extra. (native | pymaxflow)
    solver: "native"

    # A second thread speeds up gmm by up to a half. Results do not change.
    threads: 1

    # Smaller planes are left unlabelled.
    min_plane_pixels: 600

    # Nearer depth is ignored, in metres.
    min_depth: 0.1

    # Farther depth is ignored, in metres.
    max_depth: 10.0

    # Cost of a border between labels (lambda). Higher gives fewer, smoother regions.
    smoothness: 45.0

    # Azimuths in the paper profile's grid of normals.
    label_azimuths: 32

    # Elevations in the paper profile's grid of normals.
    label_elevations: 8

    # Up in the optical frame, such as [0, -1, 0] for a level camera. Zeros: from the scene.
    up: [0.0, 0.0, 0.0]

    # Metres above the floor, for a fixed mount. 0: the scene must show what is floor.
    camera_height: 0.0

    # The highest step that the robot can drive up or down, in metres.
    max_step: 0.025

    # The steepest slope that the robot can climb, in degrees.
    max_slope: 10.0

    # Only objects inside this box are reported: the low x y z, then the high. It is in the world
    # frame if there is a pose, and else in the optical frame. Zeros mean everywhere.
    workspace: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]

    # A thing that is longer than this along any side is structure, in metres.
    max_object_size: 1.2

    # The length of one unit of integer depth, in metres.
    depth_scale: 0.001

    # The length of one unit of floating-point depth and of point clouds, in metres. It is 0.001 for
    # a camera that sends millimetres.
    float_depth_scale: 1.0

    # Whether the images are raw, and use CameraInfo's K and D, or rectified, and use its P. With
    # auto, an image is rectified if its topic's name contains rect. (auto | raw | rectified) A
    # value here replaces the camera preset's.
    # lens: "auto"

    # The transform from the depth frame to the colour frame: x y z in metres, then a rotation
    # vector in radians. With zeros it is read from TF. A value here replaces the camera preset's.
    # color_extrinsics: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]

    # A TF frame that stays put and has z up, such as odom. It gives the camera's pose, and the node
    # publishes planes and objects in it. If empty, they stay in the optical frame.
    world_frame: ""

    # A TF frame whose z axis points up, such as base_link. If set, it replaces up.
    gravity_frame: ""

    # The TF frame on the floor under the robot. If TF has it, it gives the ground outputs up and
    # the camera's height, and is the frame of ~/scan. If empty, none is looked for.
    base_frame: "base_footprint"

    # The most frames to segment in a second. With 0, every frame is segmented.
    max_rate: 0.0

    # How many ~/planes/cloud_N topics there are.
    plane_slots: 8

    # Whether clouds are coloured by id, as the overlay is, or from the colour image. (id | photo)
    cloud_colors: "id"

    # The robot passes under whatever is higher than this, so ~/scan leaves it out, in metres.
    robot_height: 1.8

    # How long ~/segment and ~/find_objects wait for a new frame before they fail, in seconds.
    request_timeout: 5.0

    # The QoS reliability with which the camera's topics are subscribed to. With auto, it matches
    # their publishers. (auto | reliable | best_effort)
    reliability: "auto"

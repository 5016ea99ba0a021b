# Presets for `kinect.launch.py camera:=NAME`.
#
# namespace    where the driver publishes by default; driver_namespace:= replaces it
# topics       the node's inputs, inside that namespace. color/other_image is what other
#              versions of the driver call the colour image
# transports   what compressed:=true appends, where that is not image_transport's ending
# frame        the depth image's frame, which rviz starts in
# parameters   what the driver's messages leave unsaid

kinect_v1: # kinect_ros2
  namespace: kinect
  topics:
    depth/image: depth/image_raw
    depth/camera_info: depth/camera_info
    color/image: image_raw
    color/camera_info: camera_info
  frame: kinect_depth
  parameters:
    # The driver neither registers colour nor publishes TF. These are the nominal values.
    color_extrinsics: [-0.025, 0.0, 0.0, 0.0, 0.0, 0.0]

kinect_v2: # kinect2_bridge
  namespace: kinect2/qhd
  topics:
    depth/image: image_depth_rect
    depth/camera_info: camera_info
    color/image: image_color_rect
    color/camera_info: camera_info
  transports:
    depth/image: /compressed # TIFF or PNG
  frame: kinect2_rgb_optical_frame

azure_kinect: # azure_kinect_ros_driver
  namespace: ""
  topics:
    depth/image: depth_to_rgb/image_raw
    # The driver aligns depth only while this, or the uncompressed image, has a subscriber.
    depth/camera_info: depth_to_rgb/camera_info
    color/image: rgb/image_raw
    color/camera_info: rgb/camera_info
  frame: rgb_camera_link

openni2: # openni2_camera
  namespace: camera
  topics:
    depth/image: depth/image_raw
    depth/camera_info: rgb/camera_info
    color/image: rgb/image_raw
    color/camera_info: rgb/camera_info
  frame: camera_rgb_optical_frame

realsense: # realsense2_camera, with align_depth.enable:=true
  namespace: camera/camera
  topics:
    depth/image: aligned_depth_to_color/image_raw
    depth/camera_info: color/camera_info
    color/image: color/image_raw
    color/other_image: color/image_rect_raw # a D405, up to driver 4.57.3
    color/camera_info: color/camera_info
  frame: camera_color_optical_frame

orbbec: # orbbec_camera, with depth_registration:=true
  namespace: camera
  topics:
    depth/image: depth/image_raw
    depth/camera_info: color/camera_info
    color/image: color/image_raw
    color/camera_info: color/camera_info
  frame: camera_color_optical_frame

oak: # depthai_ros_driver
  namespace: oak
  topics:
    depth/image: stereo/image_raw
    depth/camera_info: stereo/camera_info
    color/image: rgb/image_rect
    color/other_image: rgb/image_raw # depthai-ros 3, which rectifies on the camera
    color/camera_info: stereo/camera_info
  frame: oak_rgb_camera_optical_frame
  parameters:
    lens: rectified

zed: # zed_wrapper
  namespace: zed/zed_node
  topics:
    depth/image: depth/depth_registered
    depth/camera_info: depth/camera_info
    color/image: rgb/color/rect/image
    color/other_image: rgb/image_rect_color # before 5.1
    color/camera_info: depth/camera_info
  frame: zed_left_camera_frame_optical
  parameters:
    lens: rectified

gazebo: # an rgbd_camera sensor through ros_gz_bridge
  namespace: rgbd_camera
  topics:
    depth/image: depth_image
    depth/camera_info: camera_info
    color/image: image
    color/camera_info: camera_info
  frame: rgbd_camera/link/rgbd_camera

isaac_sim: # the ROS 2 camera graph
  namespace: ""
  topics:
    depth/image: depth
    depth/camera_info: camera_info
    color/image: rgb
    color/camera_info: camera_info
  frame: sim_camera

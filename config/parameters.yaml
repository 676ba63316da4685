# The node's parameters, at their defaults:
#   limber node --ros-args --params-file parameters.yaml
# Keep them under /** or the node's exact name; other wildcards are not read.
/**:
  ros__parameters:
    robot: ""                    # a URDF, xacro or rig file, or robot_description; empty: built in
    rate: 500                    # Hz
    start: [0.0, 0.0, 0.0, 0.0]  # the ground between the feet: x, y, z, yaw
    priority: 49                 # SCHED_FIFO; 0 for ordinary scheduling and unlocked memory
    terrain_reliable: false
    terrain_frame: ""            # replaces the frame in every cloud's header
    frame_prefix: ""             # comes before the name of each of the robot's frames, such as r1/
    odom_frame: ""               # the world frame; empty: odom, after the prefix
    record: ""                   # a new .mcap file, or a folder: record every tick, to replay it
    page: ""                     # a port, or an address and a port: serve the page of `limber live`
    page_folder: ""              # where that page saves takes; empty: clips
    publish_links: false         # do robot_state_publisher's work too
    publish_tf: true             # false where something else owns odom; its estimate is then used
    start_from: auto             # auto, measured or rest: whether to wait for joint_states
    start_time: 0.0              # no commands until the clock reads this many seconds
    controllers: ""              # a ros2_control controllers file to drive
    controller_names: ""         # only these of its controllers
    publish_trajectory: false    # all joints and the boom, on joint_trajectory
    publish_actuators: false     # the same, on actuators
    boom_origin: [0.0, 0.0, 0.0, 0.0]  # the root link with the boom at zero: x, y, z, yaw
    # servos: true               # drive the rig file's servos; false under use_sim_time
    servos_dry_run: false        # print their goals, and open no port
    sequences: ""                # a sequence file to load, or a list of them
    play: ""                     # a sequence to play from the start, or a list of them

    # These can be changed while running. Set here, they override the rig file.
    # aim_arm: default
    # look_weight: 1.0
    # aim_weight: 1.0
    # hit_gain: 1.0
    # hits: "{front_border: 0.6}"
    # auto_recenter: false
    # idle: false
    # walk_on_unseen: false

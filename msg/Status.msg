# What the controller is doing. Points are in odom.

std_msgs/Header header

limber/Tracking look
limber/Tracking aim

# The index of the active aim pose. The names are those of the generated poses; a rig file may list others.
int32 AIM_NONE=-1
int32 AIM_FORWARD=0
int32 AIM_LEFT=1
int32 AIM_BACK=2
int32 AIM_RIGHT=3
int32 AIM_UP=4
int32 AIM_DOWN=5
int32 aim_pose

bool recentering

# "standing", "walking" or "running".
string gait

# From 0 to 1 round the cycle: left contact, left passing, right contact, right passing.
float64 gait_phase

# Whether the left and the right foot are on the ground.
bool[2] contacts

# The ground between the feet.
geometry_msgs/Point ground

# The velocity being walked at, in the body frame.
geometry_msgs/Twist velocity

# The commanded velocity is more than the legs and their limits allow.
bool speed_capped

# A goal_pose is being walked to.
bool has_goal

# Why there is no safe next foothold, or empty: "wall", "drop", "gap", "unseen ground",
# "uneven ground", "steep ground" or "low ceiling"; or "no route", to a goal.
# Or why no step may be taken at all: "fallen", "imu silent" or "emergency stop".
string stop_reason

# Steps begun so far.
uint32 steps

# Hits so far, and the last one: "front", "left", "back" or "right" (empty before the first), where it
# came from, and its impulse in N·s.
uint32 hits
string last_hit_side
geometry_msgs/Point last_hit_source
float64 last_hit_strength

# Grows with every terrain map that is adopted; zero before the first.
uint64 terrain_revision

# Ticks on which the limiter had to clip a leg joint.
uint64 leg_clips

# Each hand: its origin is where it is, its direction is along the fingers, and its error is in metres.
limber/Tracking left_hand
limber/Tracking right_hand

# Empty, or the two links (or a link and an obstacle) that would meet if the robot went further.
string[] held_back_by

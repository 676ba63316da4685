# A commanded ray and its target, in odom.

# False when there is no target; the other fields are then zero.
bool active

geometry_msgs/Point target

# The ray: where it starts, and a unit vector along it.
geometry_msgs/Point origin
geometry_msgs/Vector3 direction

# The angle between the ray and the line to the target, in radians.
float64 error

# The joints' limits, or a collision, keep the ray off the target.
bool out_of_reach

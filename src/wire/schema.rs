//! Type names, and the `ros2msg` schemas that make a bag readable without ROS.

/// `package/Type` and its fields, for every standard type that limber writes and all that those contain.
const STANDARD: &[&str] = &[
    "audio_common_msgs/AudioData: uint8[] data",
    "builtin_interfaces/Duration: int32 sec, uint32 nanosec",
    "builtin_interfaces/Time: int32 sec, uint32 nanosec",
    "diagnostic_msgs/DiagnosticArray: std_msgs/Header header, \
     diagnostic_msgs/DiagnosticStatus[] status",
    "diagnostic_msgs/DiagnosticStatus: byte OK=0, byte WARN=1, byte ERROR=2, byte STALE=3, \
     byte level, string name, string message, string hardware_id, \
     diagnostic_msgs/KeyValue[] values",
    "diagnostic_msgs/KeyValue: string key, string value",
    "geometry_msgs/Point: float64 x, float64 y, float64 z",
    "geometry_msgs/Pose: geometry_msgs/Point position, geometry_msgs/Quaternion orientation",
    "geometry_msgs/PoseWithCovariance: geometry_msgs/Pose pose, float64[36] covariance",
    "geometry_msgs/Quaternion: float64 x, float64 y, float64 z, float64 w",
    "geometry_msgs/Transform: geometry_msgs/Vector3 translation, geometry_msgs/Quaternion rotation",
    "geometry_msgs/TransformStamped: std_msgs/Header header, string child_frame_id, \
     geometry_msgs/Transform transform",
    "geometry_msgs/Twist: geometry_msgs/Vector3 linear, geometry_msgs/Vector3 angular",
    "geometry_msgs/TwistWithCovariance: geometry_msgs/Twist twist, float64[36] covariance",
    "geometry_msgs/Vector3: float64 x, float64 y, float64 z",
    "nav_msgs/Odometry: std_msgs/Header header, string child_frame_id, \
     geometry_msgs/PoseWithCovariance pose, geometry_msgs/TwistWithCovariance twist",
    "sensor_msgs/CompressedImage: std_msgs/Header header, string format, uint8[] data",
    "sensor_msgs/JointState: std_msgs/Header header, string[] name, float64[] position, \
     float64[] velocity, float64[] effort",
    "sensor_msgs/PointCloud2: std_msgs/Header header, uint32 height, uint32 width, \
     sensor_msgs/PointField[] fields, bool is_bigendian, uint32 point_step, uint32 row_step, \
     uint8[] data, bool is_dense",
    "sensor_msgs/PointField: uint8 INT8=1, uint8 UINT8=2, uint8 INT16=3, uint8 UINT16=4, \
     uint8 INT32=5, uint8 UINT32=6, uint8 FLOAT32=7, uint8 FLOAT64=8, string name, uint32 offset, \
     uint8 datatype, uint32 count",
    "std_msgs/ColorRGBA: float32 r, float32 g, float32 b, float32 a",
    "std_msgs/Header: builtin_interfaces/Time stamp, string frame_id",
    "std_msgs/MultiArrayDimension: string label, uint32 size, uint32 stride",
    "std_msgs/MultiArrayLayout: std_msgs/MultiArrayDimension[] dim, uint32 data_offset",
    "std_msgs/String: string data",
    "std_msgs/UInt8MultiArray: std_msgs/MultiArrayLayout layout, uint8[] data",
    "tf2_msgs/TFMessage: geometry_msgs/TransformStamped[] transforms",
    "visualization_msgs/Marker: int32 ARROW=0, int32 CUBE=1, int32 SPHERE=2, int32 CYLINDER=3, \
     int32 LINE_STRIP=4, int32 LINE_LIST=5, int32 CUBE_LIST=6, int32 SPHERE_LIST=7, \
     int32 POINTS=8, int32 TEXT_VIEW_FACING=9, int32 MESH_RESOURCE=10, int32 TRIANGLE_LIST=11, \
     int32 ARROW_STRIP=12, int32 ADD=0, int32 MODIFY=0, int32 DELETE=2, int32 DELETEALL=3, \
     std_msgs/Header header, string ns, int32 id, int32 type, int32 action, \
     geometry_msgs/Pose pose, geometry_msgs/Vector3 scale, std_msgs/ColorRGBA color, \
     builtin_interfaces/Duration lifetime, bool frame_locked, geometry_msgs/Point[] points, \
     std_msgs/ColorRGBA[] colors, string texture_resource, sensor_msgs/CompressedImage texture, \
     visualization_msgs/UVCoordinate[] uv_coordinates, string text, string mesh_resource, \
     visualization_msgs/MeshFile mesh_file, bool mesh_use_embedded_materials",
    "visualization_msgs/MarkerArray: visualization_msgs/Marker[] markers",
    "visualization_msgs/MeshFile: string filename, uint8[] data",
    "visualization_msgs/UVCoordinate: float32 u, float32 v",
];

/// The lines of a type's definition, but for comments.
fn fields(name: &str) -> Option<Vec<&'static str>> {
    let file = match name {
        "limber/Status" => include_str!("../../msg/Status.msg"),
        "limber/Tracking" => include_str!("../../msg/Tracking.msg"),
        _ => {
            let row = STANDARD.iter().find_map(|row| row.strip_prefix(name)?.strip_prefix(": "));
            return Some(row?.split(", ").collect());
        }
    };
    Some(file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect())
}

/// The type's definition, followed by that of each type in it. `None` for one that limber never writes.
pub fn schema(type_name: &str) -> Option<String> {
    let mut text = String::new();
    let short_name = type_name.replace("/msg/", "/");
    let mut types = vec![short_name.as_str()];
    let mut next = 0;
    while let Some(&name) = types.get(next) {
        if next > 0 {
            text += &format!("{}\nMSG: {name}\n", "=".repeat(80));
        }
        for field in fields(name)? {
            text.extend([field, "\n"]);
            let field_type = field.split([' ', '[']).next()?;
            if field_type.contains('/') && !types.contains(&field_type) {
                types.push(field_type);
            }
        }
        next += 1;
    }
    Some(text)
}

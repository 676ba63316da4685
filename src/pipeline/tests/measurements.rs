use super::*;
use limber_core::Measurement;
use limber_io::RigSource;

const MILLISECOND: i64 = SECOND / 1000;

fn balancing() -> Bench {
    let robot = RigSource::open("builtin".as_ref()).unwrap().balanced().build().unwrap();
    Bench::new(robot.into(), Options::default())
}

impl Bench {
    /// The message arrives at this many milliseconds.
    fn measure(&self, at: i64, message: Incoming) -> Option<Measurement> {
        self.pipeline.accept(BEGAN + at * MILLISECOND, &message).pop().map(|input| match input {
            Input::Measured(measurement) => Measurement::clone(&measurement),
            other => panic!("{other:?}"),
        })
    }

    fn imu(&self, at: i64, imu: Imu) -> Option<Measurement> {
        let header = Header::new(BEGAN + at * MILLISECOND, &imu.header.frame_id);
        self.measure(at, Incoming::Imu(Imu { header, orientation: Quat::identity().into(), ..imu }))
    }

    /// Of the first joint.
    fn joint(&self, at: i64, position: f64, velocity: &[f64]) -> Option<Measurement> {
        let state = JointState {
            header: Header::new(BEGAN + at * MILLISECOND, ""),
            name: vec!["unknown".into(), self.rig.joints[0].name.clone()].into(),
            position: vec![0.0, position].into(),
            velocity: [&[7.0], velocity].concat().into(),
            effort: Default::default(),
        };
        self.measure(at, Incoming::JointStates(state))
    }
}

fn first_joint(measurement: Option<Measurement>) -> (Option<f64>, Option<f64>) {
    measurement.map(|it| (it.positions[0], it.velocities[0])).unwrap()
}

#[test]
fn an_imu_sample_goes_out_at_once_and_again_with_the_joints_of_its_moment() {
    let bench = balancing();
    assert_eq!(bench.joint(0, 0.0, &[2.0]), None);
    assert_eq!(first_joint(bench.imu(2, Imu::default())), (Some(0.004), Some(2.0)));
    assert_eq!(first_joint(bench.joint(2, 0.005, &[3.0])), (Some(0.005), Some(3.0)));
    // Joints alone must not pass for a living IMU.
    assert_eq!(bench.joint(3, 0.008, &[3.0]), None);
}

#[test]
fn joints_that_are_silent_stale_or_senseless_are_left_out() {
    let bench = balancing();
    assert_eq!(first_joint(bench.imu(0, Imu::default())), (None, None));
    assert_eq!(first_joint(bench.joint(0, 0.1, &[f64::NAN])), (Some(0.1), None));
    assert_eq!(first_joint(bench.imu(100, Imu::default())), (None, None));
    assert_eq!(first_joint(bench.joint(100, 1e5, &[])), (None, None));
}

#[test]
fn zeros_throughout_and_a_covariance_of_minus_one_are_no_reading() {
    let bench = balancing();
    let rates = |at, imu| bench.imu(at, imu).map(|it| (it.gyro, it.accel)).unwrap();
    assert_eq!(rates(0, Imu::default()), (None, None));
    assert_eq!(first_joint(bench.joint(0, 0.1, &[0.0])), (Some(0.1), None));
    let mut imu = Imu { angular_velocity: Vec3::x().into(), ..Default::default() };
    (imu.linear_acceleration, imu.linear_acceleration_covariance[0]) = (Vec3::z().into(), -1.0);
    assert_eq!(rates(2, imu), (Some(Vec3::x()), None));
    assert_eq!(rates(4, Imu::default()), (Some(Vec3::zeros()), None));
}

#[test]
fn an_imu_is_placed_by_tf_and_a_ned_one_is_given_a_world_whose_z_is_up() {
    let bench = balancing();
    let mount = placed(0.1, 0.0, 0.2, 90.0);
    bench.transform(None, "head", "imu_ned", mount);
    let imu = Imu { header: Header::new(0, "imu_ned"), ..Default::default() };
    let found = bench.imu(0, imu).unwrap();
    assert_eq!(Some(found.link), bench.rig.link_named("head"));
    assert_near(Some(transform_point(&found.imu_to_link, &Vec3::x())), [0.1, 1.0, 0.2]);
    assert_near(Some(found.orientation * Vec3::new(1.0, 2.0, 3.0)), [2.0, 1.0, -3.0]);
}

#[test]
fn the_robots_frames_and_its_odometry_are_where_its_base_is_measured() {
    let bench = balancing();
    let moved = placed(0.3, 0.0, -0.02, 90.0);
    let measured_base_to_odom = Some(moved * bench.frame.base_to_odom);
    let frame = Frame { measured_base_to_odom, ..bench.frame.clone() };
    let before = bench.place("head", BEGAN, [1.0, 0.0, 0.0]).unwrap();
    bench.pipeline.record(&frame);
    let after = transform_point(&moved, &before).into();
    assert_near(bench.place("head", BEGAN, [1.0, 0.0, 0.0]), after);
    let view = bench.pipeline.viewpoint("head", BEGAN).unwrap();
    assert_near(Some(transform_point(&view.cloud_to_odom, &Vec3::x())), after);

    let (outputs, root) = (bench.pipeline.outputs(), (moved * frame.root_to_odom).translation);
    assert_near(Some(outputs.odometry(&frame).unwrap().pose.position.into()), root.into());
    assert_near(
        Some(outputs.tf(&frame).unwrap().transforms[0].transform.position.into()),
        root.into(),
    );
    assert_eq!(outputs.joint_commands(&frame).effort.len(), bench.rig.joints.len());
}

#[test]
fn outside_odometry_that_agrees_with_the_measured_base_corrects_nothing() {
    let bench = balancing();
    bench.pipeline.follow_outside_odometry();
    let moved = placed(0.05, 0.02, 0.0, 3.0);
    let measured_base_to_odom = Some(moved * bench.frame.base_to_odom);
    bench.pipeline.record(&Frame { measured_base_to_odom, ..bench.frame.clone() });
    let estimate = |root_to_odom: Iso| {
        let transforms = vec![TransformStamped {
            header: Header::new(BEGAN, "odom"),
            child_frame_id: "pelvis".into(),
            transform: root_to_odom.into(),
        }];
        bench.send(Incoming::Tf(TfMessage { transforms }))
    };
    assert!(estimate(moved * bench.frame.root_to_odom).is_none());
    assert!(matches!(estimate(bench.frame.root_to_odom), Some(Input::Correction(_))));
}

#[test]
fn silent_joints_are_not_blamed_on_the_imu() {
    let Bench { pipeline, mut frame, .. } = balancing();
    frame.status.gait.stopped_by = Some(limber_core::StopReason::ImuSilent);
    frame.status.joints_silent = true;
    pipeline.record(&frame);
    let message = &pipeline.diagnostics(BEGAN).status[2].message;
    assert!(message.contains("joint_states") && !message.contains("IMU"), "{message}");
}

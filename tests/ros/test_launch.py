"""Every argument, parameter and file that the installed launch files name exists."""

import subprocess
from pathlib import Path

import pytest
import yaml
from rcl_interfaces.srv import GetParameters, ListParameters
from std_msgs.msg import String

from live.launch import BINARY, SHARE, Launch
from live.session import LATCHED
from oracle.files import ROOT

# Other packages' programs, with those of their options and parameters that were found in their
# sources, for Jazzy and Harmonic.
FOREIGN = {
    ("", "gz"): {"-r", "-s", "--headless-rendering"},
    ("", "ros2"): {"--clock", "--rate", "--delay"},
    ("ros_gz_bridge", "parameter_bridge"): {"config_file"},
    ("rviz2", "rviz2"): {"-d", "use_sim_time"},
}
ROUTES = {
    "bag": {"bag": ROOT / "config", "terrain": "/camera/points"},
    "gazebo": {"folder": "a world", "options": "--steps 2", "rviz": "true"},
    "ros2_control": {"controllers": SHARE / "config/controllers.yaml", "rviz": "true"},
}


def text_of(route):
    return (SHARE / f"launch/{route}.launch.xml").read_text()


def check_others(launch):
    """All but the node: their options are known, and the files that they are given are there."""
    for process in launch.processes:
        program, *arguments = process.command
        words = [*arguments, *map(str, process.parameters.values())]
        missing = [word for word in words if "/" in word and not Path(word).exists()]
        missing += [file for file in process.parameter_files if not file.is_file()]
        assert not missing, f"missing: {missing}"
        options = {word for word in arguments if word.startswith("-")}
        if process.package != "limber":
            assert options | process.parameters.keys() <= FOREIGN[process.package, program]
        elif arguments != ["node"]:
            assert program == BINARY.name
            subprocess.run([BINARY, *arguments, "--help"], check=True, capture_output=True)


def check_node(ros, launch, folder):
    """Starts it as the launch file would. ROS passes over a parameter that nobody declares."""
    (node,) = (process for process in launch.processes if process.command == ["limber", "node"])
    given = set(node.parameters)
    for file in node.parameter_files:
        given |= yaml.safe_load(file.read_text())["/**"]["ros__parameters"].keys()
    ros.launch(*node.ros_arguments(folder))
    ros.wait("the node to be up", lambda: "running " in ros.log)
    declared = ros.call("list_parameters", ListParameters, ListParameters.Request()).result.names
    assert not given - set(declared), f"undeclared: {given - set(declared)}"
    return node


def test_each_launch_file_has_a_route_here():
    installed = {file.name for file in (SHARE / "launch").iterdir()}
    assert installed == {f"{route}.launch.xml" for route in ROUTES}


@pytest.mark.parametrize("route", ROUTES)
def test_the_node_starts_as_the_launch_file_says_and_has_rvizs_topics(
    ros, route, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    if route == "ros2_control":
        urdf = String(data=(SHARE / "config/humanoid.urdf").read_text())
        ros.advertise("robot_description", String, LATCHED).publish(urdf)
    launch = Launch(text_of(route), **ROUTES[route])
    check_others(launch)
    node = check_node(ros, launch, tmp_path)

    rviz = yaml.safe_load((SHARE / "config/limber.rviz").read_text())["Visualization Manager"]
    items = rviz["Displays"] + rviz["Tools"]
    topics = {value["Value"] for item in items for key, value in item.items() if "Topic" in key}
    for topic in (node.remaps.get(topic, topic) for topic in topics):
        ros.wait(
            topic, lambda t=topic: ros.node.count_publishers(t) + ros.node.count_subscribers(t)
        )


def test_the_other_branches_of_the_gazebo_launch(tmp_path):
    launch = Launch(text_of("gazebo"), folder=tmp_path, bridge="limber", gui="false")
    check_others(launch)
    assert [process.command[:2] for process in launch.processes] == [
        ["gz", "sim"],
        ["limber", "gazebo"],
        ["limber", "node"],
    ]


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("$(var speed)", "$(var sped)", "sped"),
        ("limber.rviz", "absent.rviz", "missing: .*absent.rviz"),
        ("config/parameters.yaml", "config/absent.yaml", "missing: .*absent.yaml"),
        ('"publish_links"', '"publish_link"', "undeclared: {'publish_link'}"),
    ],
)
def test_the_check_finds_a_wrong_name(ros, tmp_path, right, wrong, words):
    with pytest.raises(AssertionError, match=words):
        launch = Launch(text_of("bag").replace(right, wrong), **ROUTES["bag"])
        check_others(launch)
        check_node(ros, launch, tmp_path)


@pytest.mark.parametrize("key", ["limber", "/limber"])
def test_later_values_win_over_a_file_that_is_keyed_by_the_nodes_name(ros, tmp_path, key):
    """launch_ros puts the values of a node that it has not named under `/**`, as `-p` does."""
    files = {key: {"rate": 40, "priority": 0, "start_from": "measured"}, "/**": {"rate": 60}}
    arguments = ["-p", "priority:=7"]
    for number, (node, values) in enumerate(files.items()):
        file = tmp_path / f"{number}.yaml"
        file.write_text(yaml.safe_dump({node: {"ros__parameters": values}}))
        arguments += ["--params-file", str(file)]
    ros.launch(*arguments, start_from="rest")
    ros.wait("the node to be up", lambda: "running " in ros.log)
    request = GetParameters.Request(names=["rate", "priority", "start_from"])
    rate, priority, start_from = ros.call("get_parameters", GetParameters, request).values
    assert (rate.integer_value, priority.integer_value, start_from.string_value) == (60, 0, "rest")

"""Stores the same inputs in each way that ROS can, with writers that are not limber's."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores

from .inputs import Inputs, serialize, serialize_ros1, typestore

LATCHED = "- history: 1\n  depth: 1\n  reliability: 1\n  durability: {}\n"


def rosbag2(
    inputs: Inputs,
    folder: Path,
    storage: StoragePlugin,
    compression: CompressionMode = CompressionMode.NONE,
) -> Path:
    """Returns the one data file in the new `folder`."""
    writer = Writer(folder, version=9, storage_plugin=storage)
    if compression != CompressionMode.NONE:
        writer.set_compression(compression, CompressionFormat.ZSTD)
    kinds = {topic: content.__msgtype__ for _, topic, content in inputs.records}
    with writer as bag:
        links = {t: bag.add_connection(t, kind, typestore=typestore()) for t, kind in kinds.items()}
        for time, topic, content in inputs.in_order():
            bag.write(links[topic], time, serialize(content))
    (file,) = (file for file in folder.iterdir() if file.name != "metadata.yaml")
    return file


def mcap(
    inputs: Inputs, folder: Path, latched: Collection[str] = (), policy: str = "1", **options: Any
) -> Path:
    """A bare MCAP file in the new `folder`. `policy` is the `latched` topics' durability."""
    folder.mkdir()
    with (folder / "bag.mcap").open("wb") as stream:
        options.setdefault("chunk_size", 4096)
        writer = McapWriter(stream, **options)
        writer.start("ros2")
        channels: dict[str, int] = {}
        for time, topic, content in inputs.in_order():
            if topic not in channels:
                schema = writer.register_schema(content.__msgtype__, "ros2msg", b"")
                qos = {"offered_qos_profiles": LATCHED.format(policy if topic in latched else "2")}
                channels[topic] = writer.register_channel(topic, "cdr", schema, qos)
            writer.add_message(channels[topic], time, serialize(content), time)
        writer.finish()
    return folder / "bag.mcap"


def ros1(inputs: Inputs, folder: Path, compression: str = "") -> Path:
    """A ROS 1 bag in the new `folder`. `/tf_static` is latched."""
    folder.mkdir()
    writer, store = rosbag1.Writer(folder / "bag.bag"), typestore(Stores.ROS1_NOETIC)
    writer.chunk_threshold = 4096
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    kinds = {topic: content.__msgtype__ for _, topic, content in inputs.records}
    with writer as bag:
        links = {
            topic: bag.add_connection(topic, kind, typestore=store, latching=int("static" in topic))
            for topic, kind in kinds.items()
        }
        for time, topic, content in inputs.in_order():
            bag.write(links[topic], time, serialize_ros1(content))
    return folder / "bag.bag"


def ros1_mcap(inputs: Inputs, folder: Path) -> Path:
    folder.mkdir()
    with (folder / "bag.mcap").open("wb") as stream:
        writer, channels = McapWriter(stream, chunk_size=4096), {}
        writer.start("ros1")
        for time, topic, content in inputs.in_order():
            if topic not in channels:
                kind = content.__msgtype__
                text, _ = typestore(Stores.ROS1_NOETIC).generate_msgdef(kind)
                schema = writer.register_schema(kind.replace("/msg", ""), "ros1msg", text.encode())
                channels[topic] = writer.register_channel(topic, "ros1", schema)
            writer.add_message(channels[topic], time, serialize_ros1(content), time)
        writer.finish()
    return folder / "bag.mcap"


SQLITE, MCAP = StoragePlugin.SQLITE3, StoragePlugin.MCAP
FORMS: dict[str, Callable[[Inputs, Path], Path]] = {
    "mcap_zstd": mcap,
    "mcap_lz4": partial(mcap, compression=CompressionType.LZ4),
    "mcap_plain": partial(mcap, compression=CompressionType.NONE),
    "mcap_unchunked": partial(mcap, use_chunking=False),
    "mcap_packed_file": partial(rosbag2, storage=MCAP, compression=CompressionMode.FILE),
    "mcap_packed_messages": partial(rosbag2, storage=MCAP, compression=CompressionMode.MESSAGE),
    "ros1_bz2": partial(ros1, compression="BZ2"),
    "ros1_lz4": partial(ros1, compression="LZ4"),
    "ros1_plain": ros1,
    "ros1_mcap": ros1_mcap,
    "sqlite": partial(rosbag2, storage=SQLITE),
    "sqlite_packed_file": partial(rosbag2, storage=SQLITE, compression=CompressionMode.FILE),
    "sqlite_packed_messages": partial(rosbag2, storage=SQLITE, compression=CompressionMode.MESSAGE),
}

"""Makes a running `limber live` look at the faces that a webcam sees.

    pip install "opencv-python-headless<5"
    python examples/face_follower.py

The camera stands still beside the robot and looks the way that it faces.
"""

import argparse
import math
import sys
from collections.abc import Iterator
from typing import Any

import cv2.data
import limber
import numpy as np
from numpy.typing import NDArray

# Metres across the box that the detector draws round an adult's face.
FACE_WIDTH = 0.16


def faces_in(image: Any, detector: Any, field_of_view: float) -> Iterator[NDArray[np.float64]]:
    """Each face from the camera: forward, left and up. Its size tells how far it is."""
    height, width = image.shape[:2]
    focal_length = width / 2 / math.tan(field_of_view / 2)
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    for x, y, size, _ in detector.detectMultiScale(grey, 1.2, 5, minSize=(width // 12,) * 2):
        left, up = width / 2 - (x + size / 2), height / 2 - (y + size / 2)
        yield np.array([focal_length, left, up]) * FACE_WIDTH / size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("address", nargs="?", default="http://127.0.0.1:7341/")
    parser.add_argument("--camera", default="0", help="a camera's number, or a video file")
    parser.add_argument("--at", type=float, nargs=3, default=[0, 0, 0.1], help="its place in odom")
    parser.add_argument("--fov", type=float, default=65, help="degrees across its image")
    options = parser.parse_args()

    camera = cv2.VideoCapture(int(options.camera) if options.camera.isdigit() else options.camera)
    if not camera.isOpened():
        sys.exit(f"camera {options.camera} did not open; name another with --camera")
    detector = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
    with limber.Live(options.address) as robot:
        while (shot := camera.read())[0]:
            for face in faces_in(shot[1], detector, math.radians(options.fov)):
                robot.face(face + options.at)


if __name__ == "__main__":
    try:
        main()
    except ConnectionError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        pass

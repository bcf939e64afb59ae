"""Drawing a furnished room once, with the depth of each pixel."""

import cv2
import numpy as np

from actline.formats.mocap.take import Array
from actline.synth import motion as m
from actline.synth.home import Home
from actline.synth.scene import TEXELS_PER_M, Image, Scene


def draw_room(home: Home, scene: Scene, sun: Array, size: tuple[int, int]) -> tuple[Image, Array]:
    """Casts a ray through each pixel. Returns the picture and its depths in metres."""
    origin = home.camera.positions[0]
    columns, rows = np.meshgrid(np.arange(size[0]), np.arange(size[1]))
    rays = (np.dstack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv(home.camera.matrix).T).astype(np.float32)
    rays[rays == 0] = 1e-9
    places = np.vstack([home.pose.head, origin])
    low = places.min(0) * [1, 0, 1] - np.array([1, 0, 1]) * (1 + scene.clearance / 3)
    high = places.max(0) + 1 + scene.clearance / 3
    exits = (np.where(rays > 0, high, low) - origin) / rays
    depth = exits.min(-1)
    axis = exits.argmin(-1)
    x, y, z = np.moveaxis((origin + rays * depth[..., None]) * TEXELS_PER_M, -1, 0).astype(np.float32)
    wall = cv2.remap(scene.wall, x + z, len(scene.wall) - 1 - y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    floor = cv2.remap(scene.floor, x, z, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    image = np.where((axis == 1)[..., None], floor, wall * np.where(axis == 0, 0.85, 1)[..., None])
    image[(axis == 1) & (rays[..., 1] > 0)] = 215 * scene.tint
    grain = floor / (floor.mean((0, 1)) + 1)
    for box in home.furniture:
        distance, face = box.hit(origin, rays)
        is_nearer = distance < depth
        light = scene.ambient + (1.1 - scene.ambient) * np.abs(box.axes @ m.unit(sun))
        image[is_nearer] = box.colour * scene.tint * light[face[is_nearer], None] * (0.6 + 0.4 * grain[is_nearer])
        depth[is_nearer] = distance[is_nearer]
    return cv2.GaussianBlur(cv2.convertScaleAbs(image), (3, 3), 0.5), depth

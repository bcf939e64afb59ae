"""Drawing a figure in a scene, face by face from the back, at twice the size for smooth edges."""

from collections.abc import Iterator

import cv2
import numpy as np

from actline.formats.mocap.take import Array
from actline.synth import motion as m
from actline.synth.body import Pose
from actline.synth.camera import Camera
from actline.synth.figure import Figure
from actline.synth.home import Home
from actline.synth.room import draw_room
from actline.synth.scene import Image, Scene

_BATCH = 16
_SUPERSAMPLING = 2
_SUBPIXEL_BITS = 4
# Nothing nearer to the camera is drawn, and a body may sink this far into furniture.
_NEAREST_M, _SINKING_M = 0.2, 0.1
# The bones that cast the shadow, as pairs of a pose's points.
_SHADOW_BONES = [(0, 5), (0, 6), (5, 7), (7, 9), (6, 8), (8, 10), (5, 11), (6, 12), (5, 12), (6, 11)]
_SHADOW_BONES += [(11, 13), (13, 15), (15, 17), (12, 14), (14, 16), (16, 18)]


def render(
    figure: Figure,
    pose: Pose,
    scene: Scene,
    camera: Camera,
    size: tuple[int, int],
    rng: np.random.Generator,
    home: Home | None = None,
) -> Iterator[Image]:
    """Yields an RGB picture of `size` (width, height) for each frame of the pose: in a home, or before a wall."""
    sun = scene.sun @ np.stack([np.cross(camera.ahead, m.UP), m.UP, -camera.ahead])
    wall_at = float((pose.points @ camera.ahead).max()) + scene.clearance
    still, depths = draw_room(home, scene, sun, size) if home else (None, None)
    if still is None and not np.ptp(camera.positions, axis=0).any():
        still = scene.backdrop(camera, 0, wall_at, size)
    noise = np.rint(rng.normal(0, scene.noise, (size[1] + 32, size[0] + 32, 1))).astype(np.int8).repeat(3, 2)
    focal = float(np.linalg.norm(np.cross(*camera.matrix[[0, 2]])))
    for start in range(0, len(pose), _BATCH):
        batch = slice(start, start + _BATCH)
        vertices = figure.vertices(pose[batch])
        seen = camera.project(vertices, batch)
        colours = _lit(figure, vertices, scene, sun)
        points = pose.points[batch]
        shadows = camera.project(points - sun * points[..., 1:2] / sun[1], batch)
        for i in range(len(vertices)):
            image = scene.backdrop(camera, start + i, wall_at, size) if still is None else still.copy()
            if shadows[i, :, 2].min() > _NEAREST_M:
                _draw_shadow(image, shadows[i], focal, scene.shadow)
            _draw_faces(image, seen[i][figure.faces], colours[i], depths)
            x, y = rng.integers(32, size=2)
            grain = noise[y : y + size[1], x : x + size[0]]
            yield cv2.add(cv2.GaussianBlur(image, (3, 3), scene.blur), grain, dtype=cv2.CV_8U)


def _lit(figure: Figure, vertices: Array, scene: Scene, sun: Array) -> Array:
    a, b, c, d = (vertices[:, corner] for corner in figure.faces.T)
    normals = m.unit(np.cross(c - a, d - b))
    direct = np.clip(normals @ sun * 0.8 + 0.2, 0, 1)
    light = scene.ambient * (1 + 0.2 * normals[..., 1]) + (1.2 - scene.ambient) * direct
    return np.minimum((figure.colours + 6) * scene.tint * light[..., None], 255)


def _window(image: Image, pixels: Array, margin: int) -> tuple[Image, Array]:
    """Returns the part of an image round some points, as a view, and its first pixel."""
    points = pixels.reshape(-1, 2)
    limit = image.shape[1::-1]
    low = np.clip(points.min(0) - margin, 0, limit).astype(int)
    high = np.clip(points.max(0) + margin + 1, 0, limit).astype(int)
    return image[low[1] : high[1], low[0] : high[0]], low


def _fixed_point(pixels: Array) -> np.ndarray:
    return np.rint(pixels * 2**_SUBPIXEL_BITS).astype(np.int32)


def _draw_shadow(image: Image, points: Array, focal: float, darkness: float) -> None:
    thickness = max(round(0.07 * focal / max(points[15:, 2].mean(), 0.5)), 1)
    window, corner = _window(image, points[:, :2], 3 * thickness + 2)
    if window.size:
        light = np.full_like(window, 255)
        bones = list(_fixed_point(points[:, :2] - corner)[_SHADOW_BONES])
        cv2.polylines(light, bones, False, [255 * (1 - darkness)] * 3, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
        window[:] = cv2.multiply(window, cv2.blur(light, (2 * thickness + 1, thickness | 1)), scale=1 / 255)


def _draw_faces(image: Image, faces: Array, colours: Array, depths: Array | None) -> None:
    """Leaves the pixels at which the `depths` of the room are less than the figure's."""
    first, second = faces[:, 2] - faces[:, 0], faces[:, 3] - faces[:, 1]
    is_facing = first[:, 0] * second[:, 1] < first[:, 1] * second[:, 0]
    facing = np.flatnonzero(is_facing & (faces[..., 2].min(1) > _NEAREST_M))
    order = facing[np.argsort(-faces[facing, :, 2].sum(1))]
    if not len(order):
        return
    corners = faces[order, :, :2]
    window, corner = _window(image, corners, 2)
    if not window.size:
        return
    # A fourth channel takes each face's depth behind the nearest, in centimetres.
    own = faces[order, :, 2].mean(1)
    paints = np.column_stack([colours[order], 100 * (own - own[-1])])
    large = np.dstack([window, np.zeros_like(window[..., 0])]).repeat(_SUPERSAMPLING, 0).repeat(_SUPERSAMPLING, 1)
    polygons = _fixed_point((corners - corner + 0.5) * _SUPERSAMPLING - 0.5)
    for polygon, paint in zip(polygons, paints.tolist(), strict=True):
        cv2.fillConvexPoly(large, polygon, paint, cv2.LINE_8, _SUBPIXEL_BITS)
    drawn = cv2.resize(large, window.shape[1::-1], interpolation=cv2.INTER_AREA)
    room = np.inf if depths is None else _window(depths, corners, 2)[0]
    is_in_front = own[-1] + drawn[..., 3] / 100 < room + _SINKING_M
    window[is_in_front] = drawn[is_in_front, :3]

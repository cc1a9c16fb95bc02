"""Positions for the labels of a scatter chart's points, so that no two overlap.

Lengths are in millimetres from the plot area's bottom left corner.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

# Somewhat larger than any renderer's text, in proportion to its chart.
CHARACTER_WIDTH, LINE_HEIGHT, POINT_RADIUS = 1.6, 4.2, 1.4
MAX_LINE_OFFSET = 12
Point = tuple[float, float]


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    def overlaps(self, other: "Box") -> bool:
        return (
            self.left < other.right
            and other.left < self.right
            and self.bottom < other.top
            and other.bottom < self.top
        )

    def find_nearest_point(self, point: Point) -> Point:
        return min(max(point[0], self.left), self.right), min(max(point[1], self.bottom), self.top)


def position_labels(
    points: Sequence[Point], texts: Sequence[str], size: Point, rule_y: float
) -> list[Box | None]:
    """Give each text, in order, the nearest free box in an area of `size`, or None if none is.

    No box crosses the horizontal line at `rule_y`.
    """
    radius = POINT_RADIUS
    occupied = [Box(x - radius, y - radius, x + radius, y + radius) for x, y in points]
    occupied.append(Box(0, rule_y, size[0], rule_y))
    boxes = []
    for point, text in zip(points, texts, strict=True):
        candidates = (
            box
            for box in _list_candidates(point, (len(text) + 1) * CHARACTER_WIDTH)
            if min(box.left, box.bottom) >= 0 and box.right <= size[0] and box.top <= size[1]
        )
        box = next((box for box in candidates if not any(map(box.overlaps, occupied))), None)
        boxes.append(box)
        occupied += [box] if box else []
    return boxes


def _list_candidates(point: Point, width: float) -> list[Box]:
    """Return boxes beside, above and below `point`, nearest first."""
    gap, candidates = POINT_RADIUS + 0.01, list[tuple[float, int, Box]]()
    side = width / 2 + gap
    rises = [
        sign * (gap + LINE_HEIGHT * (step + 1) / 2)
        for step in range(2 * MAX_LINE_OFFSET)
        for sign in (1, -1)
    ]
    shifts = [sign * shift for shift in (side, width + gap, side + width + gap) for sign in (1, -1)]
    for shift, rise in product((0, *shifts), (0, *rises)):
        x, y = point[0] + shift, point[1] + rise
        box = Box(x - width / 2, y - LINE_HEIGHT / 2, x + width / 2, y + LINE_HEIGHT / 2)
        nearest = box.find_nearest_point(point)
        distance = abs(complex(nearest[0] - point[0], nearest[1] - point[1]))
        candidates.append((round(distance, 3), len(candidates), box))
    return [box for *_, box in sorted(candidates)]

"""Measure distances along Cartesian axes or on the WGS84 ellipsoid."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Floats

LATITUDES, LONGITUDES = (-90, 90), (-180, 360)  # longitudes run from −180 or from 0

_LATITUDE = re.compile(r"(?i:(?<![a-z])lat(?:itude)?(?![a-z]))|(?<=[a-z])Lat(?:itude)?(?![a-z])")
_LONGITUDE = re.compile(r"(?i:(?<![a-z])(?:lng|lon|long|longitude)(?![a-z]))|(?<=[a-z])(?:Lng|Lon|Longitude)(?![a-z])")


def geographic_axes(columns: Sequence[str]) -> tuple[int, int] | None:
    """Return the places of longitude and latitude, if the columns' names tell them."""
    east, north = ([at for at, name in enumerate(columns) if axis.search(name)] for axis in (_LONGITUDE, _LATITUDE))
    return (east[0], north[0]) if len(east) == len(north) == 1 and east != north else None


@dataclass(frozen=True)
class Euclidean:
    dimensions: int

    def distances(self, one: Floats, other: Floats) -> Floats:
        lengths: Floats = np.hypot.reduce((one - other)[:, : self.dimensions], axis=1)
        return lengths

    def misreadings(self, points: Floats) -> dict[str, Floats]:
        """Return the points as they would be without each common mistake, by the mistake's description."""
        return {"have their first two coordinates swapped": _swapped(points, 0, 1)}

    def canonical(self, points: Floats) -> Floats:
        """Return one spelling for each place."""
        return points


@dataclass(frozen=True)
class Ellipsoid:
    dimensions: int
    longitude: int
    latitude: int

    def distances(self, one: Floats, other: Floats) -> Floats:
        """Return the geodesics' lengths in metres. A difference in height stands at a right angle to them."""
        from pyproj import Geod

        ends = (side[:, axis].tolist() for side in (one, other) for axis in (self.longitude, self.latitude))
        lengths: Floats = np.array(Geod(ellps="WGS84").inv(*ends)[2])
        for height in set(range(self.dimensions)) - {self.longitude, self.latitude}:
            lengths = np.hypot(lengths, one[:, height] - other[:, height])
        return lengths

    def misreadings(self, points: Floats) -> dict[str, Floats]:
        axes, degrees = [self.longitude, self.latitude], points.copy()
        degrees[:, axes] = np.degrees(points[:, axes])
        return {"have latitude and longitude swapped": _swapped(points, *axes), "be in radians, not degrees": degrees}

    def canonical(self, points: Floats) -> Floats:
        points = points.copy()
        points[points[:, self.longitude] >= 180, self.longitude] -= 360
        return points


def _swapped(points: Floats, one: int, other: int) -> Floats:
    swapped = points.copy()
    swapped[:, [one, other]] = points[:, [other, one]]
    return swapped

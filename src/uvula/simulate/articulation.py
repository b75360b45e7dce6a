"""How a posture moves a simulated head.

Closing gestures aim at the speaker's own anatomy and overshoot it, and the soft tissue then
flattens. So every speaker can close every place, and a closure is exact.

Lengths are in millimetres, with x backwards and y downwards. The shares and reaches of each motion
were chosen by eye, so that the postures look like those of real speech.
"""

from typing import NamedTuple

import numpy as np

from uvula.shape.arrays import Array
from uvula.shape.curves import arc_length, points_at
from uvula.simulate import anatomy as at
from uvula.simulate.anatomy import Head
from uvula.simulate.contact import pressed, reach

CONDYLE_MM = np.array([82.0, -32.0])
"""The joint that the jaw turns around."""
OVERSHOOT_MM = 2.5
"""How far past its target a full closing gesture aims."""
OVERBITE_MM = 2.0
"""How far the lower incisor can rise past the tip of the upper one."""


class Posture(NamedTuple):
    """Where the articulators are. All zeros is the speaker's mean over many sounds.

    A `_close` runs from 0 (no gesture) to 1 (pressed shut), and makes contact from about 0.8.
    A `_place` is the distance along the roof of the mouth from the gum of the upper incisor.
    """

    jaw_open_mm: float = 0
    jaw_forward_mm: float = 0
    lips_close: float = 0
    lips_forward_mm: float = 0
    lower_lip_back_mm: float = 0
    upper_lip_up_mm: float = 0
    body_front_mm: float = 0
    """Towards [i] if positive, and towards [ɑ] if negative."""
    body_up_mm: float = 0
    """Towards [u] if positive, and flat if negative."""
    body_dip_mm: float = 0
    """A hollow behind the blade, as in [s] and [ɹ]."""
    root_back_mm: float = 0
    body_close: float = 0
    body_place_mm: float = 55
    tip_forward_mm: float = 0
    tip_up_mm: float = 0
    tip_curl: float = 0
    """Upwards, in radians."""
    tip_close: float = 0
    tip_place_mm: float = 5
    fold_mm: float = 1
    """How much deeper the fold under the tip is than the tip's height makes it."""
    velum_close: float = 0
    """At -1 the velum hangs as in breathing."""
    uvula_back: float = 0
    """In radians."""
    epiglottis_back: float = 0
    """In radians."""
    larynx_up_mm: float = 0
    glottis_front_down_mm: float = 0
    """The thyroid cartilage tilts with the pitch, and takes the front of the folds along."""
    arytenoids_up_mm: float = 0
    """Above the back of the folds."""


def articulate(head: Head, posture: Posture) -> Head:
    """The head in this posture, with one more curve: the tongue's `underside`."""
    posed = dict(head)
    _move_jaw(posed, posture)
    _move_larynx(posed, posture)
    _move_lips(posed, posture)
    _move_velum(posed, posture)
    root_before = head["tongue"][-12:].mean(0)
    _shape_tongue(posed, posture)
    _move_epiglottis(posed, posture, posed["tongue"][-12:].mean(0) - root_before)
    _close_with_tongue(posed, posture)
    _settle_tongue(posed, posture)
    return posed


def _move_jaw(head: Head, posture: Posture) -> None:
    tip = head["mandible"][0]
    lever = CONDYLE_MM[0] - tip[0]
    angle = -max(posture.jaw_open_mm, -tip[1] - OVERBITE_MM) / lever
    shares: dict[str, float | Array] = {
        "mandible": 1.0,
        "lower_lip": 1.0,
        "hyoid": 0.4,
        "chin": _ramp(head["chin"][:, 0], 65, 20),
        "tongue": 0.2 + 0.7 * _ramp(head["tongue"][:, 0], 75, 15),
    }
    for name, share in shares.items():
        swung = _turned(head[name], CONDYLE_MM, angle) - [posture.jaw_forward_mm, 0]
        head[name] = head[name] + np.reshape(share, (-1, 1)) * (swung - head[name])


def _move_larynx(head: Head, posture: Posture) -> None:
    for name in ("epiglottis", "arytenoid", "hyoid", "tongue", "chin"):
        x, y = head[name].T
        share = _ramp(y, -5, 50) * _ramp(x, 25, 65)
        head[name] = head[name] - np.outer(share, [0, posture.larynx_up_mm])
    for name, down_mm in (
        ("epiglottis", posture.glottis_front_down_mm * _near_end(head["epiglottis"], 10)),
        ("arytenoid", posture.arytenoids_up_mm * (_near_end(head["arytenoid"], 6) - 1)),
    ):
        head[name] = head[name] + np.outer(down_mm, [0, 1])
    # The arytenoids slide on the wall, which therefore ends where they are.
    wall, junction = head["wall"].copy(), head["arytenoid"][0]
    slope = (wall[-1] - wall[-6]) / (wall[-1, 1] - wall[-6, 1])
    longer = np.vstack([wall, wall[-1] + 30 * slope])
    wall[:, 1] += _ramp(wall[:, 1], 0, wall[-1, 1]) * (junction[1] - wall[-1, 1])
    below = wall[:, 1] > 0
    wall[below, 0] = np.interp(wall[below, 1], longer[8:, 1], longer[8:, 0])
    slide = np.outer(np.linspace(1, 0.5, len(head["arytenoid"])), wall[-1] - junction)
    head["wall"], head["arytenoid"] = wall, head["arytenoid"] + slide


def _move_lips(head: Head, posture: Posture) -> None:
    lower, upper = head["lower_lip"], head["upper_lip"]
    lower_share = _near(lower, lower[at.LOWER_LIP_EDGE] + [-2, 0], 14)
    upper_share = _near(upper, upper[at.UPPER_LIP_EDGE] + [-2, 0], 11)
    lower = lower + np.outer(lower_share, [posture.lower_lip_back_mm - posture.lips_forward_mm, 0])
    upper = upper - np.outer(upper_share, [0.8 * posture.lips_forward_mm, posture.upper_lip_up_mm])
    across, gap = lower[at.LOWER_LIP_EDGE] - upper[at.UPPER_LIP_EDGE]
    closing = posture.lips_close * np.array([0.6 * across, max(gap, 0) + 0.8 * OVERSHOOT_MM])
    lower = lower - 0.7 * np.outer(lower_share, closing)
    upper = upper + 0.3 * np.outer(upper_share, closing)

    inside_lower = lower[at.LOWER_LIP_EDGE] + [1, 16]
    inside_upper = upper[at.UPPER_LIP_EDGE] + [0, -16]
    lower = pressed(lower, upper[at.UPPER_LIP_FRONT : at.UPPER_LIP_BACK], inside_lower, 0.5)
    upper = pressed(upper, lower[at.LOWER_LIP_FRONT : at.LOWER_LIP_BACK + 1], inside_upper)
    lower = pressed(lower, head["upper_incisor"], inside_lower)
    head["lower_lip"] = pressed(lower, head["mandible"][:12], lower[0] + [0, -5])
    head["upper_lip"] = pressed(upper, head["upper_incisor"], upper[at.UPPER_LIP_FRONT])


def _move_velum(head: Head, posture: Posture) -> None:
    velum, wall = head["velum"], head["wall"]
    along = _along_velum()
    lowered = max(-posture.velum_close, 0)
    # It hangs straight, and bends at its knee as it is lifted.
    bend = (velum[at.VELUM_BEND] + velum[at.VELUM_OVER_BEND]) / 2
    velum = _turned(velum, bend, -(0.45 * lowered + posture.uvula_back) * _ramp(along, 0.45, 0.9))
    velum = _turned(velum, velum[0] + [0, -2], 0.5 * lowered * _ramp(along, 0, 0.35))
    back = velum[at.UVULA_TIP + 2 : at.VELUM_TOP]
    gap = (_wall_at(wall, back[:, 1] - 2) - back[:, 0]).min()
    lift = max(posture.velum_close, 0) * (max(gap, 0) + 1.2 * OVERSHOOT_MM)
    head["velum"] = velum + np.outer(_ramp(along, 0, 0.65), [lift, -0.45 * lift])
    head["velum"] = _before_wall(head["velum"], wall, _ramp(along, 0, 0.7))


def _along_velum() -> Array:
    """Each point's share of the way from the hard palate to the tip of the uvula."""
    points = np.arange(at.CURVES["velum"])
    return np.interp(points, [0, at.UVULA_TIP, at.VELUM_TOP, points[-2]], [0, 1, 0.45, 0])


def _shape_tongue(head: Head, posture: Posture) -> None:
    """The tongue keeps its bulk: what rises in one place sinks in another."""
    tongue = head["tongue"]
    rays = tongue - _tongue_centre(head)
    along = np.linspace(0, 1, len(tongue))

    def swell(place: float, width: float) -> Array:
        return np.exp(-0.5 * ((along - place) / width) ** 2)

    outwards = (
        posture.body_front_mm * (swell(0.33, 0.16) - 1.1 * swell(0.78, 0.14))
        + posture.body_up_mm * (swell(0.52, 0.14) - 0.8 * swell(0.1, 0.12) - 0.4 * swell(0.87, 0.1))
        + posture.body_dip_mm * (0.4 * swell(0.6, 0.1) - swell(0.33, 0.09))
        + posture.root_back_mm * swell(0.86, 0.11)
    )
    tongue = tongue + rays * (outwards / np.linalg.norm(rays, axis=1))[:, None]
    tip_share = _tip_share(tongue, 14)
    tongue = _turned(tongue, tongue[at.TONGUE_TIP + 10] + [2, 5], posture.tip_curl * tip_share)
    head["tongue"] = tongue - np.outer(tip_share, [posture.tip_forward_mm, posture.tip_up_mm])


def _move_epiglottis(head: Head, posture: Posture, root_shift: Array) -> None:
    epiglottis = head["epiglottis"]
    share = _ramp(epiglottis[:, 1], epiglottis[-1, 1], epiglottis[0, 1] - 6)
    epiglottis = epiglottis + np.outer(share, [0.65 * root_shift[0], 0])
    head["hyoid"] = head["hyoid"] + [0.5 * root_shift[0], 0]
    hinge = (epiglottis[0] + epiglottis[at.EPIGLOTTIS_BASE - 2]) / 2
    leaf = _ramp(epiglottis[:, 1], hinge[1] + 3, hinge[1] - 8)
    head["epiglottis"] = _before_wall(
        _turned(epiglottis, hinge, posture.epiglottis_back * leaf), head["wall"], share
    )
    # The way into the larynx narrows as the epiglottis goes back, and does not shut.
    back = head["epiglottis"][at.EPIGLOTTIS_TIP + 3 :]
    arytenoid = head["arytenoid"].copy()
    in_front = np.interp(arytenoid[:, 1], back[:, 1], back[:, 0])
    arytenoid[1:, 0] = np.maximum(arytenoid[:, 0], in_front + 1.5)[1:]
    head["arytenoid"] = arytenoid


def _close_with_tongue(head: Head, posture: Posture) -> None:
    tongue, centre = head["tongue"], _tongue_centre(head)
    teeth = head["upper_incisor"][at.INCISOR_TIP :]
    roof = np.vstack([teeth[:-1], head["palate"], head["velum"][1 : at.UVULA_TIP]])
    places = arc_length(teeth)[-1] + np.array([posture.body_place_mm, posture.tip_place_mm])
    targets = points_at(roof, places) - centre
    body_target, tip_target = targets * (1 + OVERSHOOT_MM / np.hypot(*targets.T))[:, None]

    multiple = min(reach(body_target[None], tongue - centre)[0], 1)
    gap = (1 - multiple) * body_target
    share = _near(tongue, centre + multiple * body_target, 19)
    tongue = tongue + posture.body_close * np.outer(share, gap)
    gap = centre + tip_target - tongue[at.TONGUE_TIP + 2]
    head["tongue"] = tongue + posture.tip_close * np.outer(_tip_share(tongue, 15), gap)


def _settle_tongue(head: Head, posture: Posture) -> None:
    """Flattens the tongue on all that it meets, and joins its tip to the floor of the mouth."""
    tongue, centre, mandible = head["tongue"], _tongue_centre(head), head["mandible"]
    # The uvula is softer than the tongue, so it gives way first.
    velum = head["velum"][: at.UVULA_TIP + 2] - centre
    depths = (np.nan_to_num(reach(velum, tongue - centre), posinf=0) - 1) * np.hypot(*velum.T)
    pushed = np.outer(_ramp(_along_velum(), 0.3, 1), [0.8, -0.2]) * max(depths[12:].max(), 0)
    head["velum"] = _before_wall(head["velum"] + pushed, head["wall"], _ramp(_along_velum(), 0, 1))

    floor = mandible[at.FLOOR_OF_MOUTH] + [1, 0]
    sunk = max(tongue[: at.TONGUE_TIP, 1].max() - floor[1] + 1, 0)
    tongue = tongue - np.outer(_tip_share(tongue, 14), [0, sunk])
    leaf = head["epiglottis"][: at.EPIGLOTTIS_TIP + 1]
    vallecula = leaf[0] + [-1.5, 0.5]
    tongue = tongue + np.outer(_ramp(np.arange(len(tongue)), 50, 64), vallecula - tongue[-1])
    lower_teeth = np.vstack([mandible[at.GENIAL_TUBERCLE :], mandible[0]])
    obstacles = (
        np.vstack([head["upper_lip"][-14:-5], head["upper_incisor"][5:], head["palate"]]),
        np.vstack([head["velum"][: at.UVULA_TIP + 1], head["velum"][at.UVULA_TIP] + [7, 6]]),
        head["wall"],
        np.vstack([leaf - [0.4, 0], leaf[-1] + [5, -5]]),
        lower_teeth + [0.5, 0],
        head["lower_lip"][at.LOWER_LIP_FRONT :],
    )
    for obstacle in obstacles:
        tongue = pressed(tongue, obstacle, centre)
    head["tongue"] = tongue

    # The fold under the tip opens as the tip leaves the teeth.
    chord = tongue[0] - floor
    depth = 0.45 * max(np.linalg.norm(chord) - 6, 0)
    fold = floor + 0.4 * chord + (min(depth, 9) + 2 * posture.fold_mm) * np.array([1, 0.25])
    along = np.linspace(0, 1, 8)[:-1, None]
    underside = (1 - along) ** 2 * floor + 2 * along * (1 - along) * fold + along**2 * tongue[0]
    gum = mandible[at.GENIAL_TUBERCLE : at.FLOOR_OF_MOUTH] + [0.7, 0]
    head["underside"] = np.vstack([gum, pressed(underside, lower_teeth + [0.5, 0], centre)])


def _tongue_centre(head: Head) -> Array:
    centre: Array = 0.72 * head["tongue"].mean(0) + 0.28 * head["mandible"][at.FLOOR_OF_MOUTH - 4]
    return centre + [2, 5]


def _tip_share(tongue: Array, reach_mm: float) -> Array:
    """How much of the tip's motion each point of the tongue follows."""
    from_tip = arc_length(tongue)
    from_tip -= from_tip[at.TONGUE_TIP + 1]
    return np.exp(-0.5 * (from_tip / reach_mm) ** 2)


def _before_wall(curve: Array, wall: Array, share: Array) -> Array:
    """A soft leaf that meets the wall flattens by a little, and bends away from the rest."""
    limit = _wall_at(wall, curve[:, 1])
    excess = (curve[:, 0] - limit).max() - 1.2 * OVERSHOOT_MM
    x = curve[:, 0] - max(excess, 0) * share
    return np.column_stack([np.minimum(x, limit), curve[:, 1]])


def _wall_at(wall: Array, y: Array) -> Array:
    """The wall's x at these heights."""
    x: Array = np.interp(y, np.maximum.accumulate(wall[:, 1]), wall[:, 0])
    return x


def _near(curve: Array, point: Array, reach_mm: float) -> Array:
    weights: Array = np.exp(-0.5 * ((curve - point) ** 2).sum(1) / reach_mm**2)
    return weights


def _near_end(curve: Array, reach_mm: float) -> Array:
    return _near(curve, curve[-1], reach_mm)


def _ramp(values: Array, start: float, end: float) -> Array:
    """A smooth step from 0 at `start` to 1 at `end`."""
    share = np.minimum(np.maximum((values - start) / (end - start), 0), 1)
    step: Array = share * share * (3 - 2 * share)
    return step


def _turned(curve: Array, pivot: Array, angle: float | Array) -> Array:
    """Clockwise on the screen, by one angle or one for each point."""
    turned = ((curve - pivot) @ [1, 1j]) * np.exp(1j * angle)
    points: Array = np.column_stack([turned.real, turned.imag]) + pivot
    return points

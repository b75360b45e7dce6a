"""What lies inside a simulated head.

Only the outlines come from measured anatomy. The rest was chosen by eye, with wide random limits,
so that a tracker cannot come to rely on any one look. Lengths are in millimetres.
"""

import numpy as np
from numpy.random import Generator

from uvula.shape.arrays import Array
from uvula.shape.curves import points_at
from uvula.simulate import anatomy as at
from uvula.simulate.anatomy import Head
from uvula.simulate.contrast import Contrast
from uvula.simulate.painter import Painter, beside, random_opacity
from uvula.simulate.truth import incisor_root


def paint_tissues(
    painter: Painter, head: Head, lower_outline: Array, contrast: Contrast, rng: Generator
) -> None:
    """First the skull, and then the jaw, tongue and throat inside `lower_outline` over it."""
    _paint_spine(painter, head, contrast, rng)
    _paint_nose(painter, head, contrast, rng)
    _paint_roof(painter, head, contrast, rng)
    _paint_upper_lip(painter, head, contrast, rng)
    painter.fill(lower_outline, rng.uniform(0.55 if contrast.has_dark_muscle else 0.85, 1.15))
    _paint_tongue(painter, head, contrast, rng)
    _paint_throat(painter, head, contrast, rng)
    _paint_jaw(painter, head, contrast, rng)


def _paint_spine(painter: Painter, head: Head, contrast: Contrast, rng: Generator) -> None:
    wall = head["wall"][at.WALL_TOP :]
    # The spine stands still, so it follows the wall at fixed heights.
    heights = np.linspace(-30, 45, 8)
    line = np.column_stack([np.interp(heights, wall[:, 1], wall[:, 0]), heights])
    slope = (line[-1, 0] - line[-4, 0]) / (line[-1, 1] - line[-4, 1])
    below = np.array([15, 40, 80, 160])
    bend = rng.uniform(0, 0.003) * below**2
    line = np.vstack([line, line[-1] + np.column_stack([slope * below + bend, below])])
    soft = rng.uniform(2.5, 6) + np.array([9, 6, 3, 1, 0, 0, 0, 0, 1, 3, 5, 5]) * rng.uniform(
        0.5, 1.3
    )
    front, depth = beside(line, -soft), rng.uniform(13, 18)

    painter.blob(np.array([95, -95]), np.array([85, 45]), 0.3, contrast.nerve)
    painter.layer(front, -depth, -depth - 15, contrast.fluid)
    painter.layer(front, -depth - 3, -depth - 11, contrast.nerve)
    for _ in range(7):
        centre = rng.uniform([130, -30], [190, 110])
        value = float(rng.choice([contrast.fat, contrast.bone, contrast.vertebra]))
        painter.blob(centre, rng.uniform([2, 6], [7, 25]), rng.normal(0, 0.7), value, rng.random())
    painter.layer(front, 0, -depth - 1.5, contrast.bone, rng.uniform(0.3, 1))
    painter.layer(front, -rng.uniform(1, 2.5), -depth, contrast.vertebra)
    discs = rng.uniform(42, 58) + np.arange(8) * rng.uniform(14, 19)
    thickness, plates = rng.uniform(1.2, 2.5), rng.random()
    for centre in points_at(beside(front, -depth / 2 - 0.5), discs):
        angle = rng.normal(-0.2, 0.1)
        painter.blob(
            centre, np.array([depth / 2 + 1, thickness + 1.3]), angle, contrast.bone, plates
        )
        painter.blob(centre, np.array([depth / 2, thickness]), angle, contrast.disc)
    for _ in range(5):  # The atlas, the clivus, and the fat and muscles before them.
        centre = points_at(front, rng.uniform(0, 35, 1))[0] + rng.normal([1, -6], 3)
        value = float(rng.choice([contrast.fat, contrast.bone, contrast.marrow]))
        painter.blob(centre, rng.uniform([1.5, 3], [4, 9]), rng.normal(0, 0.5), value, rng.random())
    painter.layer(wall, 1, -rng.uniform(1.5, 3.5), contrast.mucosa * rng.uniform(0.8, 1.2))
    painter.layer(wall, 1, -rng.uniform(0.4, 1), 0, random_opacity(rng, 0.25, 0.5))


def _paint_nose(painter: Painter, head: Head, contrast: Contrast, rng: Generator) -> None:
    floor_y, roof = head["velum"][-1, 1], head["wall"][0]
    septum = np.array([28, floor_y - 17])
    painter.blob(septum, rng.uniform([26, 11], [38, 19]), 0, contrast.gland * rng.uniform(0.3, 1.2))
    for _ in range(9):
        centre = septum + rng.uniform([-38, -28], [35, 9])
        value = float(rng.choice([0, 0, contrast.gland, contrast.cartilage]))
        painter.blob(centre, rng.uniform([5, 1], [20, 5]), rng.normal(0, 0.25), value, rng.random())
    meatus = np.array([[2, floor_y], [25, floor_y - 2.5], head["velum"][-1], head["velum"][-4]])
    painter.layer(meatus, -1, -rng.uniform(2, 8), 0, random_opacity(rng, 0.55, 1.5))
    for place, radii in (([-2, -17], [14, 10]), ([-35, -24], [22, 11]), ([-65, -48], [7, 12])):
        sinus = roof + place + rng.normal(0, 3, 2)
        painter.blob(sinus, radii * rng.uniform(0.6, 1.2, 2), 0, 0, random_opacity(rng, 0.8, 2))
    nostril = head["upper_lip"][2] + rng.normal([5, -7], 2)
    painter.blob(nostril, rng.uniform([4, 1.5], [10, 4]), -0.3, 0, random_opacity(rng, 0.5, 1.5))


def _paint_roof(painter: Painter, head: Head, contrast: Contrast, rng: Generator) -> None:
    palate, velum, incisor = head["palate"], head["velum"], head["upper_incisor"]
    soft = rng.uniform(0.5, 1.3)
    painter.fill(velum[:-1], soft * (1 + contrast.gland) / 2)
    muscle = (velum[3:17:2] + velum[[40, 38, 36, 34, 31, 28, 25]]) / 2
    painter.layer(muscle, -0.8, rng.uniform(0, 1.5), rng.uniform(0.3, 1), rng.random())
    painter.layer(velum[:15], -1, -rng.uniform(2, 4), contrast.fat, random_opacity(rng, 0.4, 1))
    back = velum[at.UVULA_TIP + 2 : -3]
    painter.layer(back, 0, -rng.uniform(1, 4), 0, random_opacity(rng, 0.4, 0.6))
    uvula = velum[at.UVULA_TIP - 4 : at.UVULA_TIP + 5]
    painter.fill(
        beside(uvula, 0.7), 0, random_opacity(rng, 0.6, 0.75)
    )  # It is narrower than the slice.

    # Mucosa is thick at the ridge, thin in the vault, and thick again with glands at the back.
    vault = rng.uniform(1, 3.2)
    thickness = np.interp(
        np.arange(25),
        [0, 4, 11, 17, 24],
        [1.5, rng.uniform(2, 5), vault, vault, rng.uniform(2.5, 5)],
    )
    bone = beside(palate, -thickness)
    spine = np.array([incisor[0, 0] - rng.uniform(0, 6), min(incisor[0, 1], velum[-1, 1] + 4)])
    top = beside(
        palate[12:], -thickness[12:] - np.linspace(rng.uniform(3, 7), rng.uniform(1, 3), 13)
    )
    maxilla = np.vstack([incisor[:5], bone, top[::-1], spine + [8, -2], spine])
    painter.fill(maxilla, contrast.bone, rng.uniform(0.6, 1))
    marrow = np.vstack([beside(bone[5:], -1.2), beside(top, 1.2)[::-1], spine + [7, 1]])
    painter.fill(marrow, contrast.marrow, random_opacity(rng, 0.85, 1.5))
    painter.layer(palate, 1, -thickness, contrast.mucosa * rng.uniform(0.7, 1.2))
    # Air on both sides spoils the field here, and often takes the signal of the thin mucosa.
    for _ in range(2):
        first = rng.integers(0, 15)
        stretch = palate[first : first + rng.integers(6, 18)]
        fading = np.sin(np.linspace(0.1, 3, len(stretch))) ** 0.5
        painter.layer(stretch, 1, -rng.uniform(3, 9) * fading, 0, random_opacity(rng, 0.5, 0.9))
    root = incisor_root(head)
    tooth = np.vstack([incisor[2:], root + [2, 1], root])
    painter.fill(tooth, contrast.bone * 0.5, rng.uniform(0.6, 1))
    # The midline runs between the incisors, so the slice holds some gum, and a canal behind it.
    canal = np.array([incisor[-1] + [0, -1], root + [4, 3], root + [8, -7]])
    painter.layer(
        canal, -1.2, 1.2, float(rng.choice([contrast.mucosa, 0.1])), random_opacity(rng, 0.6, 1)
    )


def _paint_upper_lip(painter: Painter, head: Head, contrast: Contrast, rng: Generator) -> None:
    lip = head["upper_lip"]
    painter.fill(lip[6:], rng.uniform(0.75, 1.5))
    painter.layer(lip[:14], -1.2, -rng.uniform(2, 5), contrast.fat, random_opacity(rng, 0.6, 1.2))
    muscle = (lip[at.UPPER_LIP_FRONT] + lip[at.UPPER_LIP_BACK]) / 2 + rng.normal(0, 1, 2)
    painter.blob(
        muscle, rng.uniform([1.5, 2], [4, 8]), rng.normal(0, 0.7), rng.uniform(0.2, 1), rng.random()
    )
    _paint_rim(painter, lip[at.UPPER_LIP_FRONT + 1 : at.UPPER_LIP_BACK + 1][::-1], rng)


def _paint_rim(painter: Painter, edge: Array, rng: Generator) -> None:
    """A lip has a bright core in a dim rim, so shut lips still show a dark seam."""
    fading = np.sin(np.linspace(0.15, 3, len(edge))) ** 0.7
    core = edge[len(edge) // 2 - 4 : len(edge) // 2 + 5]
    painter.layer(core, 1, rng.uniform(4, 7), rng.uniform(1.3, 2.2), random_opacity(rng, 0.4, 1))
    for depth in rng.uniform([0.3, 1], [1.6, 3.6]):
        painter.layer(edge, 0, depth * fading, 0, rng.uniform(0.05, 0.55))


def _paint_tongue(painter: Painter, head: Head, contrast: Contrast, rng: Generator) -> None:
    tongue, tubercle = head["tongue"], head["mandible"][at.GENIAL_TUBERCLE + 1]
    surface = tongue[at.TONGUE_TIP :]
    rays = surface - tubercle
    # The genioglossus fans out from the mandible, with fat between its bundles.
    marbled = 1 + (abs(contrast.fat) - 1) * rng.uniform(0.4, 1.3)
    for _ in range(7):
        first, near = rng.integers(0, 50), rng.uniform(0.05, 0.6)
        bundle = rays[first : first + rng.integers(2, 14)]
        far = rng.uniform(near + 0.1, 0.88)
        value = float(rng.choice([marbled, rng.uniform(0.5, 1.3)]))
        painter.fill(
            tubercle + np.vstack([near * bundle, far * bundle[::-1]]), value, rng.random() * 0.6
        )
    near, far = np.sort(rng.uniform(0.1, 0.9, 2))
    for first in np.cumsum(rng.integers(2, 5, 11)) + 2:
        bundle = rays[first : first + 2]
        fibres = tubercle + np.vstack([near * bundle, far * bundle[::-1]])
        painter.fill(fibres, marbled, rng.random() * 0.6)
    fan = rays[rng.integers(0, 12) : rng.integers(30, 58)] * rng.uniform(0.45, 0.85)
    painter.fill(
        tubercle + np.vstack([fan, 0.2 * fan[::-1]]), marbled, random_opacity(rng, 0.35, 0.6)
    )
    tendon = tubercle + rays[rng.integers(10, 40)] * 0.1
    painter.blob(tendon, rng.uniform([3, 1], [8, 3]), -0.4, 0.2, random_opacity(rng, 0.5, 0.8))
    depth = rng.uniform(2, 7)
    painter.layer(
        surface[3:], depth, depth + rng.uniform(1, 5), rng.uniform(0.6, 1.4), rng.random() * 0.7
    )
    if contrast.has_dark_muscle:  # Under bright mucosa, the muscle can be almost as dark as air.
        core = beside(surface[::3], 4)
        painter.fill(np.vstack([tubercle, core]), marbled, random_opacity(rng, 0.6, 0.45))
        muscle_mm = rng.uniform(5, 12) * np.sin(np.linspace(0.3, 2.9, len(surface))) ** 0.5
        painter.layer(surface, 1, muscle_mm, rng.uniform(0.1, 0.9), rng.random() ** 0.3)
        painter.layer(surface, 0, rng.uniform(1.2, 3.5), contrast.mucosa, rng.uniform(0.4, 1))
    else:
        painter.layer(surface, 0.3, rng.uniform(1.5, 3), contrast.mucosa, rng.random() ** 2)
    painter.layer(tongue[-16:], 0.3, rng.uniform(3, 7), contrast.gland, rng.random())
    painter.fill(
        tongue[:12], 0, random_opacity(rng, 0.3, 0.4)
    )  # The tip is narrower than the slice.
    painter.layer(tongue, 0, rng.uniform(0.3, 0.9), 0, random_opacity(rng, 0.4, 0.7))
    gland = head["underside"][-8] + rng.normal([4, 2], 1)
    painter.blob(gland, rng.uniform([2, 1.5], [6, 3]), 0.5, contrast.gland * 1.2, rng.random())


def _paint_throat(painter: Painter, head: Head, contrast: Contrast, rng: Generator) -> None:
    epiglottis, hyoid, arytenoid = head["epiglottis"], head["hyoid"], head["arytenoid"]
    fat = np.vstack([hyoid.mean(0), epiglottis[0] + [0, 2], beside(epiglottis[-8:-2], 3)])
    painter.fill(fat, contrast.fat, rng.random())
    for _ in range(4):  # Ligaments and strap muscles, which all run about as the epiglottis does.
        centre = epiglottis[rng.integers(12, 23)] + rng.uniform([-14, -4], [-3, 3])
        value = float(rng.choice([contrast.fat, contrast.bone, 0.6]))
        painter.blob(
            centre, rng.uniform([0.7, 4], [3, 11]), rng.normal(0.3, 0.3), value, rng.random()
        )
    painter.fill(epiglottis[:15], contrast.cartilage * rng.uniform(0.6, 1.2))
    painter.fill(
        beside(epiglottis[2:11], -0.5), 0, random_opacity(rng, 0.4, 0.7)
    )  # It is thin and curved.
    painter.layer(epiglottis[12:], -0.5, rng.uniform(1.5, 5), 0, random_opacity(rng, 0.4, 0.6))
    painter.layer(epiglottis[12:-1], 1.5, 3, contrast.cartilage * 0.5, rng.random())
    radii = rng.uniform([2.5, 4], [4.5, 7])
    painter.blob(hyoid.mean(0), radii, 0.3, contrast.bone, rng.uniform(0.3, 1))
    painter.blob(hyoid.mean(0), radii - 1.4, 0.3, contrast.marrow, rng.random())
    thyroid = epiglottis[-1] + rng.normal([-4, 1], 1)
    painter.blob(thyroid, rng.uniform([1, 4], [2.5, 10]), -0.2, contrast.bone, rng.random())
    marrow = epiglottis[-1] + rng.normal([-4.5, 4], 1.2)
    radii = rng.uniform([1.5, 4], [3, 8])
    painter.blob(marrow, radii, rng.normal(-0.5, 0.2), contrast.fat, random_opacity(rng, 0.6, 1))
    painter.fill(arytenoid, contrast.mucosa * rng.uniform(0.6, 1.3))
    cricoid = arytenoid[-1] + rng.normal([7, 9], 1.5)
    painter.blob(cricoid, rng.uniform([2, 6], [4, 12]), -0.2, contrast.vertebra, rng.random())
    gullet = arytenoid[0] + np.array([[0, 0], [0.5, 8], [2, rng.uniform(10, 30)]])
    painter.layer(gullet, 0, rng.uniform(0.5, 2.5), 0, random_opacity(rng, 0.5, 1))


def _paint_jaw(painter: Painter, head: Head, contrast: Contrast, rng: Generator) -> None:
    mandible, lip, chin = head["mandible"], head["lower_lip"], head["chin"]
    floor = np.linspace(mandible[19], head["hyoid"].mean(0) + [-2, 3], 5)
    painter.layer(floor, -rng.uniform(3, 8), 0, rng.uniform(0.6, 1.1), rng.random())
    painter.layer(floor, -9, -rng.uniform(7, 8.5), contrast.fat, random_opacity(rng, 0.4, 0.8))
    under_chin = np.interp(np.arange(18), [0, 7, 13, 17], [3, rng.uniform(3, 13), 4, 4])
    painter.layer(chin, 1.2, 1.2 + under_chin, contrast.fat, rng.uniform(0.4, 1))
    painter.layer(floor, 0, rng.uniform(1, 4), contrast.bone, random_opacity(rng, 0.6, 0.8))
    painter.fill(lip, rng.uniform(0.75, 1.5))
    painter.layer(lip[:7], 1.2, rng.uniform(2, 4), contrast.fat, random_opacity(rng, 0.5, 1))
    muscle = (lip[at.LOWER_LIP_FRONT] + lip[at.LOWER_LIP_BACK + 1]) / 2 + rng.normal(0, 1, 2)
    painter.blob(
        muscle,
        rng.uniform([1.5, 2], [4, 7]),
        rng.normal(-0.5, 0.6),
        rng.uniform(0.2, 1),
        rng.random(),
    )
    _paint_rim(painter, lip[at.LOWER_LIP_FRONT + 2 : at.LOWER_LIP_BACK + 1], rng)
    painter.fill(mandible, contrast.bone, rng.uniform(0.75, 1))
    cortex = rng.uniform(1.2, 3.2)
    top = rng.integers(5, 11)
    painter.fill(beside(mandible[top : 37 - top], -cortex), contrast.marrow, rng.uniform(0.3, 1))
    painter.layer(mandible[3:8], -1, -2.5, contrast.mucosa, random_opacity(rng, 0.3, 0.7))

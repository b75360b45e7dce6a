"""Random postures that cover the sounds of any language, and rest."""

from uvula.simulate.articulation import Posture


def random_posture(rng, rest_chance=0.06):
    def closing(chance):
        """Mostly no gesture; else a closure, or anything on the way to one."""
        if rng.random() > chance:
            return 0.0
        return rng.uniform(0.82, 1.2) if rng.random() < 0.55 else rng.uniform(0.2, 0.85)

    if rng.random() < rest_chance:
        return resting_posture(rng)
    lips, tip, body = closing(0.4), closing(0.45), closing(0.3)
    # A closure draws the jaw up, but the lips can also stretch to meet while it stays low.
    jaw_share = 1 - 0.6 * min(max(lips * rng.uniform(0.2, 1.2), tip), 1)
    tip_place = rng.uniform(-6, 10) if rng.random() < 0.7 else rng.uniform(8, 26)
    return Posture(
        jaw_open_mm=-4 + jaw_share * rng.gamma(2.2, 3),
        jaw_forward_mm=rng.normal(0, 1.2),
        lips_close=lips or rng.uniform(-0.3, 0.15),
        lips_forward_mm=rng.gamma(2, 1.7) - 3.2,
        lower_lip_back_mm=rng.uniform(3, 7) if rng.random() < 0.1 else rng.normal(0, 1.2),
        upper_lip_up_mm=rng.normal(0, 1.3),
        body_front_mm=rng.normal(0.5, 4.5),
        body_up_mm=rng.normal(0.5, 3.8),
        body_dip_mm=rng.normal(1.5 * tip, 2.2),
        root_back_mm=rng.normal(0, 2.5),
        body_close=body,
        body_place_mm=rng.uniform(18, 74),
        tip_forward_mm=rng.normal(1, 4),
        tip_up_mm=rng.normal(-2, 3.5),
        tip_curl=rng.normal(0, 0.15) + tip * max(tip_place, 0) / 26 * rng.uniform(0, 0.9),
        tip_close=tip,
        tip_place_mm=tip_place,
        fold_mm=rng.exponential(2.5) - 1,
        velum_close=rng.uniform(0.7, 1.3) if rng.random() < 0.55 else rng.uniform(-1.1, 0.7),
        uvula_back=rng.normal(-0.1, 0.28),
        epiglottis_back=rng.normal(0.08, 0.17),
        larynx_up_mm=rng.normal(0, 3.5),
        glottis_front_down_mm=rng.normal(0, 2.5),
        arytenoids_up_mm=rng.normal(0, 1.8),
    )


def resting_posture(rng):
    """The mouth is shut, the tongue fills it, and the velum lies on the tongue."""
    return Posture(
        jaw_open_mm=rng.uniform(-8, -2),
        lips_close=rng.uniform(0.6, 1.1),
        body_front_mm=rng.normal(4, 3),
        body_up_mm=rng.normal(4, 3),
        root_back_mm=rng.normal(6, 4),
        body_close=rng.uniform(0.8, 2.2),
        body_place_mm=rng.uniform(25, 50),
        tip_forward_mm=rng.normal(5, 2),
        tip_close=rng.uniform(0.5, 1.2),
        tip_place_mm=rng.uniform(-4, 6),
        velum_close=rng.uniform(-1.2, -0.4),
        uvula_back=rng.normal(0, 0.15),
        epiglottis_back=rng.normal(0, 0.16),
        larynx_up_mm=rng.normal(0, 3),
        glottis_front_down_mm=rng.normal(0, 2.5),
        arytenoids_up_mm=rng.normal(0, 1.8),
    )

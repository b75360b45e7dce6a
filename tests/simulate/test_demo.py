import numpy as np

import uvula
from uvula.data.tracks import shapes_of
from uvula.shape.curves import nearest
from uvula.simulate.palate import simulate_palate


def test_the_demo_tracks_its_own_speaker_and_can_be_rerun(command, tmp_path):
    for _ in range(2):
        status, printed, _ = command("demo", "-o", tmp_path)
        assert status == 0
    assert "synthetic" in printed
    assert (tmp_path / "overlay.png").read_bytes().startswith(b"\x89PNG")
    assert len(list(tmp_path.glob("corpus/*/*.TextGrid"))) == 3
    assert np.abs(uvula.read_audio(tmp_path / "speech.mp4").samples).max() > 0.1

    volume, drawn = uvula.read_volume(tmp_path / "palate/mri.nii.gz"), simulate_palate().volume()
    assert (volume.voxels == drawn.voxels).all()
    assert np.allclose(volume.affine, drawn.affine)

    shapes = shapes_of(uvula.read_tracks(tmp_path / "tracks.nc"))
    for frame, contours in uvula.read_labels(tmp_path / "speech.csv").frames.items():
        truth = contours["lower"].points
        assert nearest(truth, shapes[frame, : len(truth)])[0].mean() < 1


def test_the_demo_leaves_other_files_alone(command, tmp_path):
    (tmp_path / "speech.mp4").write_text("mine")
    status, _, error = command("demo", "-o", tmp_path)
    assert status == 1
    assert "not an earlier demo" in error
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]

import numpy as np
import pytest
import SimpleITK as sitk

import uvula
from uvula.palate.anatomy import LANDMARKS
from uvula.simulate.palate import simulate_palate

expect = pytest.importorskip("playwright.sync_api").expect

PALATE = simulate_palate(1)
TRUTH = {name: place.tolist() for name, place in PALATE.landmarks.positions.items()}

# Where a point in millimetres is in the page: on one of the slices, or in the 3D view.
ON_SCREEN = """async ([id, point]) => {
    const {slices} = await import("./static/palate/slices.js");
    const {camera} = await import("./static/palate/scene.js");
    const view = slices.find(slice => slice.canvas.id === id) ?? camera();
    const [x, y] = view.toScreen(point), box = document.getElementById(id).getBoundingClientRect();
    return [box.left + x, box.top + y];
}"""


@pytest.fixture
def mri(tmp_path):
    volume = PALATE.volume()
    image = sitk.GetImageFromArray(volume.voxels.T)
    image.SetSpacing(np.diag(volume.affine)[:3].tolist())
    image.SetOrigin((volume.affine[:3, 3] * [-1, -1, 1]).tolist())
    image.SetDirection([-1, 0, 0, 0, -1, 0, 0, 0, 1])
    sitk.WriteImage(image, tmp_path / "head.nii.gz")
    return tmp_path / "head.nii.gz"


def test_landmarks_that_the_data_refuses_are_shown_but_not_saved_as_a_mesh(connect, mri):
    client = connect(mri)
    far = {name: [x, y + 200, z] for name, (x, y, z) in TRUTH.items()}
    assert "outside the volume" in client("fit", positions=far)["refusal"]
    assert client.post("save", positions=far).status_code == 400
    assert not mri.with_name("head.palate.ply").exists()


def test_two_tabs_cannot_overwrite_each_others_landmarks(connect, mri):
    client = connect(mri)
    client("place", positions=TRUTH, seen="")
    assert client.post("place", positions={"BackLeft": [0, 0, 0]}, seen="").status_code == 409
    assert list(client("landmarks")["positions"]) == list(TRUTH)


def test_landmarks_to_start_from_are_only_read(connect, mri):
    start = mri.with_name("theirs.fcsv")
    uvula.write_landmarks(PALATE.landmarks, start)
    before, client = start.read_bytes(), connect(mri, landmarks=start)
    shown = client("landmarks")
    assert shown["positions"]["BackLeft"] == pytest.approx(TRUTH["BackLeft"], abs=1e-3)
    client("place", positions={"BackLeft": [1, 2, 3]}, seen=shown["stamp"])
    assert client("landmarks")["positions"] == {"BackLeft": [1, 2, 3]}
    assert start.read_bytes() == before
    with pytest.raises(uvula.UvulaError, match="Leave out --landmarks"):
        connect(mri, landmarks=start)


def test_place_landmarks_on_slices_fit_and_save(serve, visit, mri):
    page = visit(serve(mri))
    for count, name in enumerate(LANDMARKS, 1):
        expect(page.locator("#picture .chosen").first).to_be_visible()
        if name == "FrontTeethCenter":  # Bring the sagittal slice to the midline first.
            page.mouse.move(*page.evaluate(ON_SCREEN, ["axial", [9, 9, 0]]))
            page.mouse.down()
            page.mouse.move(*page.evaluate(ON_SCREEN, ["axial", [0, 0, 0]]))
            page.mouse.up()
        view = "sagittal" if name.endswith("Center") else "coronal"
        page.mouse.click(*page.evaluate(ON_SCREEN, [view, TRUTH[name]]))
        if count in (3, 7):
            expect(page.locator("#fit")).to_contain_text(f"the data and {count} landmarks")
    page.keyboard.press("Control+s")
    expect(page.locator(".toast")).to_have_text("Saved head.palate.ply")
    placed = uvula.read_landmarks(mri.with_name("head.landmarks.json")).positions
    np.testing.assert_allclose([placed[name] for name in TRUTH], list(TRUTH.values()), atol=0.3)
    mesh = uvula.read_mesh(mri.with_name("head.palate.ply"))
    assert np.median(np.abs(PALATE.distance(mesh.vertices))) < 0.3

    # The slice shows the volume where the click says it is: air below the palate, tissue above.
    x, y, z = TRUTH["BackCenter"]
    grey = """([x, y]) => {
        const canvas = document.getElementById("coronal"), box = canvas.getBoundingClientRect();
        return canvas.getContext("2d").getImageData(x - box.left, y - box.top, 1, 1).data[0];
    }"""
    below, above = (page.evaluate(ON_SCREEN, ["coronal", [x - 2, y, z + dz]]) for dz in (-1.5, 1.5))
    assert page.evaluate(grey, below) < 60 and page.evaluate(grey, above) > 180


def test_place_landmarks_on_a_scan_and_explore_the_modes(serve, visit, tmp_path):
    uvula.write_mesh(PALATE.mesh, tmp_path / "scan.ply")
    page = visit(serve(tmp_path / "scan.ply"))
    expect(page.locator("#fit")).to_contain_text("Fitted without landmarks")
    for name in LANDMARKS[:3]:
        page.mouse.click(*page.evaluate(ON_SCREEN, ["scene", TRUTH[name]]))
    expect(page.locator("#fit")).to_contain_text("3 landmarks")
    placed = uvula.read_landmarks(tmp_path / "scan.landmarks.json").positions
    np.testing.assert_allclose(list(placed.values()), [TRUTH[name] for name in placed], atol=0.3)

    page.locator("#modes input").nth(1).fill("2")
    shown = page.evaluate(
        "import('./static/palate/state.js').then(({state}) => [...state.explored])"
    )
    expected = uvula.sample_palates(coefficients=[0, 2])[0].vertices
    np.testing.assert_allclose(np.reshape(shown, (-1, 3)), expected, atol=1e-3)

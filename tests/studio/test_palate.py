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


@pytest.fixture
def midline(tmp_path):
    np.savetxt(tmp_path / "ema.txt", PALATE.midline().points)
    return tmp_path / "ema.txt"


def page_state(page, expression):
    return page.evaluate(f"import('./static/palate/state.js').then(({{state}}) => {expression})")


def drag(page, view, point, by):
    x, y = page.evaluate(ON_SCREEN, [view, point])
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + by[0], y + by[1])
    page.mouse.up()


def test_files_that_share_a_stem_or_a_file_keep_their_own_work(connect, mri):
    uvula.write_mesh(PALATE.mesh, mri.with_name("head.ply"))
    rows = [f"{who},{y},{z}" for who in "AB" for _, y, z in PALATE.midline().points]
    mri.with_name("head.csv").write_text("\n".join(["speaker,x,z", *rows]))
    clients = [connect(mri), connect(mri.with_name("head.ply"))]
    clients += [connect(mri.with_name("head.csv"), channel=who) for who in "AB"]
    clients[0]("place", positions=TRUTH, seen="")
    assert clients[1]("landmarks")["positions"] == {}
    for client in clients[1:]:
        client("save", positions={}, seen="", seen_mesh="")
    assert len(list(mri.parent.glob("*.palate.ply"))) == 3


def test_landmarks_named_after_a_lone_file_are_a_start(connect, mri):
    uvula.write_landmarks(PALATE.landmarks, mri.with_name("head.landmarks.json"))
    assert list(connect(mri)("landmarks")["positions"]) == list(TRUTH)
    uvula.write_mesh(PALATE.mesh, mri.with_name("head.ply"))
    assert connect(mri)("landmarks")["positions"] == {}


def test_a_guess_is_no_evidence_until_it_is_dragged(serve, visit, midline):
    page = visit(serve(midline))
    expect(page.locator("#fit")).to_contain_text("Width ± SDnot measured")
    before, saved = page.locator("#fit").inner_text(), midline.with_name("ema.txt.landmarks.json")
    page.keyboard.press("f")
    expect(page.locator("#guesses")).to_have_attribute("aria-pressed", "true")
    assert (page.locator("#fit").inner_text(), saved.exists()) == (before, False)
    guess = page.evaluate(
        "import('./static/palate/landmarks.js').then(m => m.shownPlaces().BackLeft)"
    )
    drag(page, "scene", guess, (12, 0))
    expect(page.locator("#fit")).to_contain_text("the data and 1 landmark.")
    expect(page.locator("#saved")).to_contain_text("not saved yet")
    ((name, place),) = uvula.read_landmarks(saved).positions.items()
    assert name == "BackLeft" and 0.3 < np.linalg.norm(place - guess) < 4


def test_the_header_says_how_the_mesh_stands_and_a_stale_tab_cannot_save(serve, visit, mri):
    uvula.write_landmarks(PALATE.landmarks, mri.with_name("head.nii.gz.landmarks.json"))
    address, saved = serve(mri), mri.with_name("head.nii.gz.palate.ply")
    stale, page = visit(address), visit(address)
    expect(page.locator("#saved")).to_have_text("The mesh is not saved yet")
    page.keyboard.press("Control+s")
    expect(page.locator("#saved")).to_have_text("Saved")
    page.keyboard.press("x")
    expect(page.locator("#saved")).to_have_text("The mesh on disk is out of date")
    page.keyboard.press("Control+s")
    expect(page.locator("#saved")).to_have_text("Saved")
    newer = saved.read_bytes()
    stale.keyboard.press("Control+s")
    expect(stale.locator(".toast.bad")).to_contain_text("another tab")
    expect(stale.locator("#fit")).to_contain_text("6 landmarks")

    page.keyboard.press("e")
    expect(page.locator("#fit .problem")).to_contain_text("Press “Exchange Left and Right”")
    expect(page.locator("#saved")).to_contain_text("refused")
    expect(page.locator("#save")).to_be_disabled()
    page.keyboard.press("Control+s")
    expect(page.locator(".toast.bad")).to_be_visible()
    assert saved.read_bytes() == newer


def test_nothing_is_edited_or_saved_while_the_model_is_explored(serve, visit, midline):
    uvula.write_landmarks(PALATE.landmarks, midline.with_name("ema.txt.landmarks.json"))
    page = visit(serve(midline))
    expect(page.locator("#save")).to_be_enabled()
    expect(page.locator("#legend")).to_contain_text("1.5 mm or more")
    page_state(page, "state.fit.coefficients[0] = -4.2")
    page.keyboard.press("t")
    expect(page.locator("#modes output").first).to_have_text("-4.2")
    expect(page.locator("#save")).to_be_disabled()
    for key in ("x", "e", "Control+s", "m"):
        page.keyboard.press(key)
    expect(page.locator("#saved")).to_have_text("The mesh is not saved yet")
    assert page_state(page, "state.positions.BackLeft") == pytest.approx(
        TRUTH["BackLeft"], abs=1e-3
    )
    assert page_state(page, "Object.keys(state.positions).length") == 7


def test_the_facing_is_chosen_the_view_follows_and_a_cut_is_outlasted(serve, visit, midline):
    page = visit(serve(midline))
    expect(page.locator("#save")).to_be_enabled()
    upwards = "import('./static/palate/scene.js').then(({camera}) => camera().axes[1][1])"
    assert page.evaluate(upwards) > 0.3
    page.context.set_offline(True)
    page.select_option("#facing", "-y")
    expect(page.locator("#offline")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator("#saved")).to_have_text("The mesh is not saved yet")
    expect(page.locator("#offline")).to_be_hidden()
    assert page.evaluate(upwards) < -0.3


def test_a_hidden_palate_is_refused_with_a_remedy_of_the_page(connect, tmp_path):
    uvula.write_volume(PALATE.volume(gap_mm=0), tmp_path / "shut.nii.gz")
    client = connect(tmp_path / "shut.nii.gz")
    refusal = client("fit", positions=TRUTH)["refusal"]
    assert "Fit the landmarks alone" in refusal and "--" not in refusal
    assert client.post("save", positions=TRUTH, seen="", seen_mesh="").status_code == 400
    client("save", positions=TRUTH, seen="", seen_mesh="", alone=True)
    assert client("fit", positions=TRUTH, alone=True)["onDisk"] == "same"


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
    # It opens on the fit that needs no landmarks, with the slices through it.
    expect(page.locator("#fit")).to_contain_text("Fitted without landmarks")
    assert page_state(page, "state.cursor") == pytest.approx(TRUTH["SlopeEndedCenter"], abs=3)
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
    expect(page.locator(".toast")).to_have_text("Saved head.nii.gz.palate.ply")
    placed = uvula.read_landmarks(mri.with_name("head.nii.gz.landmarks.json")).positions
    np.testing.assert_allclose([placed[name] for name in TRUTH], list(TRUTH.values()), atol=0.3)
    mesh = uvula.read_mesh(mri.with_name("head.nii.gz.palate.ply"))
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
    placed = uvula.read_landmarks(tmp_path / "scan.ply.landmarks.json").positions
    np.testing.assert_allclose(list(placed.values()), [TRUTH[name] for name in placed], atol=0.3)

    page.locator("#modes input").nth(1).fill("2")
    shown = page.evaluate(
        "import('./static/palate/state.js').then(({state}) => [...state.explored])"
    )
    expected = uvula.sample_palates(coefficients=[0, 2])[0].vertices
    np.testing.assert_allclose(np.reshape(shown, (-1, 3)), expected, atol=1e-3)

"""The pattern test: differences that 8x8 cells average away."""

import numpy as np
import pytest
from reference import patterns
from scipy import ndimage
from support.binding import client_fixture, needs_library  # noqa: F401
from support.pictures import noisy_frames, write_batches, write_pfm
from support.product import ctl, ctl_json
from support.state_file import COMMITTED

pytestmark = needs_library
SEQUENTIAL = "--method=sequential"
SPP = 256


def board(height=48, width=64, contrast=0.2, colour=(1, 1, 1)):
    rows, columns = np.mgrid[:height, :width]
    return 1 + contrast * (1 - 2 * ((rows + columns) % 2))[..., None] * np.array(colour)


def patched(height, width, place, side):
    """A checkerboard, and the same with one square inverted."""
    ref, test = board(height, width), board(height, width)
    square = np.s_[place[1] : place[1] + side, place[0] : place[0] + side]
    test[square] = 2 - test[square]
    return ref, test


def frames(seed, truth, count=8, spp=SPP):
    return noisy_frames(seed, count, truth, spp, truth.shape)


def fill(client, job, batches, spp=SPP, **options):
    for batch in batches:
        client.push(job, batch, spp, **options)
    client.sync()


def compare(client, ref, test, counts=(8, 8), **options):
    fill(client, "ref", frames(1, ref, counts[0]))
    fill(client, "test", frames(2, test, counts[1]))
    return client.compare("ref", "test", method="sequential", **options)


def assert_fails_by_pattern(result):
    assert result.verdict == "fail" and result.pattern.clarity > 1
    assert not any(scale.differ for scale in result.scales)


@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_with_numpy(client, seed):
    rng = np.random.default_rng(seed)
    truth = 1 + rng.gamma(2, 0.2, (*rng.integers(9, 130, 2), 3))
    other = [truth, np.roll(truth, 1, 0), ndimage.uniform_filter(truth, (3, 3, 1), mode="wrap")][seed % 3]
    count = (5, 16, 21, 40, 7, 9)[seed]
    ref, test = frames(seed, truth, count, 4), frames(seed + 10, (19 * truth + other) / 20, count, 4)
    fill(client, "ref", ref, 4)
    fill(client, "test", test, 4)
    found = client.compare("ref", "test", method="sequential").pattern.clarity
    assert found == pytest.approx(max(patterns.clarities(ref, test, 4).values()), rel=0.005)


@pytest.mark.parametrize("counts", [(4, 4), (6, 6), (40, 5), (5, 19)])
@pytest.mark.parametrize("exposure", [1e-20, 1, 1e20])
def test_an_inverted_checkerboard_fails_at_any_exposure(client, counts, exposure):
    result = compare(client, exposure * board(), exposure * (2 - board()), counts)
    assert_fails_by_pattern(result)
    assert result.pattern.size == pytest.approx(0.4 / 1.2, rel=0.1)


def test_a_faint_one_never_passes_while_students_t_is_still_wide(client):
    verdicts = []
    for ref, test in zip(
        frames(1, board(contrast=0.01), 12), frames(2, board(contrast=-0.01), 12), strict=True
    ):
        fill(client, "ref", [ref])
        fill(client, "test", [test])
        verdicts.append(client.compare("ref", "test", method="sequential", tolerance=0.05).verdict)
    assert "pass" not in verdicts and verdicts[-1] == "fail"


def test_the_same_checkerboard_passes(client):
    result = compare(client, board(), board())
    assert result.verdict == "pass" and result.pattern.clarity < 1


@pytest.mark.parametrize("colour", [(1, -1, 0), (4, -2.5, 0)], ids=["one sum", "one grey"])
def test_two_colours_are_told_apart(client, colour):
    assert_fails_by_pattern(compare(client, board(colour=colour), 2 - board(colour=colour), (12, 12)))


def test_two_colours_of_one_grey_do_not_pass_at_the_first_look(client):
    ref = board(colour=(4, -2.5, 0))
    assert compare(client, ref, 2 - ref, (4, 4), tolerance=0.05).verdict != "pass"


@pytest.mark.parametrize("spp", [16, 4096])
def test_a_picture_whose_noise_hides_detail_says_so(tmp_path, spp):
    ctl("export", write_batches(tmp_path / "ref", frames(1, board(), 16, spp)), tmp_path / "ref.exr")
    test = write_batches(tmp_path / "test", frames(2, board()))
    result = ctl_json("compare", tmp_path / "ref.exr", test, SEQUENTIAL, expect=None)
    assert ("hidden_detail" in result["warning_codes"]) == (spp == 16)


@pytest.mark.parametrize("size", [(128, 160), (720, 1283)], ids=["every pixel", "a lattice"])
def test_it_says_where_the_pattern_is(client, size):
    result = compare(client, *patched(*size, (64, 32), 64), counts=(6, 6))
    assert_fails_by_pattern(result)
    where = result.pattern.where
    assert (where.x, where.y, where.width, where.height) == pytest.approx((64, 32, 64, 64), abs=16)


@pytest.mark.parametrize("shape", [(1, 400), (400, 1)])
def test_a_picture_of_one_line_is_judged(client, shape):
    assert_fails_by_pattern(compare(client, board(*shape), 2 - board(*shape)))


def test_a_region_or_a_mask_leaves_it_out_or_keeps_it(client):
    assert compare(client, *patched(48, 96, (48, 0), 48), region=(0, 0, 48, 48)).verdict == "pass"
    mask = np.zeros((48, 96), bool)
    mask[:, :48] = True
    assert client.compare("ref", "test", method="sequential", mask=mask).verdict == "pass"
    assert_fails_by_pattern(client.compare("ref", "test", method="sequential", mask=~mask))
    assert_fails_by_pattern(client.compare("ref", "test", method="sequential", region=(40, 8, 32, 32)))


@pytest.mark.parametrize(("pushes", "options"), [(6, {}), (1, {"independent": True})])
@pytest.mark.parametrize("contrast", [0.2, -0.2])
def test_sums_are_judged(client, pushes, options, contrast):
    for seed, (job, truth) in enumerate([("ref", board()), ("test", board(contrast=contrast))]):
        samples = np.array(frames(seed, truth, 48), float).reshape(pushes, -1, *truth.shape)
        for some in samples:
            client.push_sums(job, some.sum(0), (some**2).sum(0), len(some))
    result = client.compare("ref", "test", method="sequential", tolerance=0.03, **options)
    assert result.verdict == ("pass" if contrast > 0 else "fail")


def test_a_furnace_sees_a_pattern_against_a_colour_and_a_picture(client):
    fill(client, "job", frames(1, board()))
    assert_fails_by_pattern(client.furnace("job", 1.0, method="sequential"))
    assert_fails_by_pattern(client.furnace("job", 2 - board(), method="sequential"))
    assert client.furnace("job", board(), method="sequential", tolerance=0.01).verdict == "pass"


@pytest.mark.parametrize("kind", ["export", "--ref-samples=16384", "--ref-exact"])
@pytest.mark.parametrize("contrast", [0.2, -0.2])
def test_a_finished_picture_is_a_reference_for_it(tmp_path, kind, contrast):
    batches = frames(1, board(), 64)
    ref = [write_pfm(tmp_path / "ref.pfm", board() if "exact" in kind else np.mean(batches, 0)), kind]
    if kind == "export":
        ref = [tmp_path / "ref.exr"]
        ctl("export", write_batches(tmp_path / "ref", batches), *ref, f"--spp={SPP}")
    test = write_batches(tmp_path / "test", frames(2, board(contrast=contrast)))
    ctl("compare", *ref, test, SEQUENTIAL, f"--spp={SPP}", expect=int(contrast < 0))


def test_it_names_the_layer_of_signed_scalars_that_holds_it(client):
    rng = np.random.default_rng(0)
    for job, sign in (("ref", 1), ("test", -1)):
        for picture in frames(sign + 2, board()):
            slope = sign * (board()[..., 0] - 1) + rng.normal(0, 0.05, picture.shape[:2])
            client.push(job, {"RGB": picture, "slope": slope}, SPP)
    result = client.compare("ref", "test", method="sequential")
    assert_fails_by_pattern(result)
    assert [(layer.name, layer.verdict) for layer in result.layers] == [("slope", "fail"), ("RGB", "pass")]


def test_shards_of_one_push_each_show_it_when_merged(client, tmp_path):
    fill(client, "ref", frames(1, board()))
    client.save("ref", tmp_path / "ref.parity")
    for number, frame in enumerate(frames(2, 2 - board())):
        ctl("save", write_batches(tmp_path / f"batch{number}", [frame]), tmp_path / f"shard{number}.parity")
    ctl("merge", tmp_path / "test.parity", *tmp_path.glob("shard*.parity"))
    result = ctl_json("compare", tmp_path / "ref.parity", tmp_path / "test.parity", SEQUENTIAL, expect=1)
    assert result["pattern"]["clarity"] > 1


def test_a_declared_largest_sample_excuses_what_such_samples_could_explain(client):
    assert compare(client, board(), 2 - board(), max_sample=1e7).verdict == "undecided"
    assert_fails_by_pattern(client.compare("ref", "test", method="sequential", max_sample=10))


def test_the_faint_rim_of_a_lamp_that_no_sample_has_hit_is_no_pattern(client):
    lamp = np.zeros((48, 64, 3))
    lamp[18:30, 18:46], lamp[19:29, 19:45] = 2e-5, 1
    rng = np.random.default_rng(0)
    fill(client, "job", [0.5 + 5000 * rng.binomial(16, lamp) / 16 for _ in range(8)], 16)
    assert client.furnace("job", 0.5 + 5000 * lamp, method="sequential").verdict != "fail"


def test_rounding_to_halves_is_no_pattern(client):
    truth = np.random.default_rng(0).uniform(1, 2, (48, 64, 3))
    fill(client, "job", [truth.astype(np.float16)] * 8, 1 << 20)
    assert client.furnace("job", truth, method="sequential").verdict == "pass"


def test_a_job_of_format_1_is_judged_without_it_and_says_so(client):
    client.load("old", COMMITTED / "v1-batches.parity")
    client.seal("old", False)
    fill(client, "old", frames(1, client.picture("old").mean, 3), 4)
    fill(client, "new", frames(2, client.picture("old").mean))
    result = client.compare("old", "new", method="sequential")
    assert result.pattern is None and "no_folds" in result.warning_codes


def test_pair_indices_that_share_a_fold_are_told_of(client):
    for seed, job in enumerate(("ref", "test")):
        for number, frame in enumerate(frames(seed, board())):
            fill(client, job, [frame], pair_index=16 * number)
    assert "no_folds" in client.compare("ref", "test", method="sequential").warning_codes

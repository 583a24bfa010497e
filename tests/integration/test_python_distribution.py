"""parity.testing.assert_distribution. tests/bench/distributions.py measures its rates on many more seeds."""

import importlib
import pickle
import re

import numpy as np
import pytest
import scipy.stats
from support.binding import parity
from support.picture_files import decode
from support.product import ROOT
from support.samplers import CORRECT, COSINE, INF, PI, SPHERE, check, cone, cosine_lobe, disk_pdf, ggx, unit

testing = importlib.import_module("parity.testing")
FEW = 40_000
NORMAL, REFLECTED = CORRECT["normal"], ggx("reflected", 0.2)
GGX_KINDS = "normals", "visible", "reflected", "visible-reflected"


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_sampler_passes_and_fails_once_its_pdf_is_a_tenth_too_large(name):
    sample, pdf, *rest = CORRECT[name]
    result = check((sample, pdf, *rest), samples=FEW)
    assert result and result.integral == pytest.approx(result.kept, rel=0.03), str(result)
    assert check((sample, lambda x: 1.1 * pdf(x), *rest), samples=FEW).verdict == "fail"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["triangle", "sliver", "singular rim", "pinholes", "sun in float32"])
def test_the_hardest_integrals_hold_at_the_default_size(name):
    assert all(check(CORRECT[name], seed=seed) for seed in range(2))


@pytest.mark.slow
@pytest.mark.parametrize("kind", GGX_KINDS)
def test_ggx_passes_and_a_roughness_two_percent_off_fails(kind):
    for roughness, incidence, off in ((0.01, 85, 1.02), (0.5, 30, 0.98)):
        assert testing.assert_distribution(*ggx(kind, roughness, incidence))
        with pytest.raises(testing.VerdictError, match="^FAIL  the samples do not follow"):
            testing.assert_distribution(*ggx(kind, roughness, incidence, off))


@pytest.mark.slow
def test_false_alarms_stay_within_alpha():
    cases = [ggx(kind, 0.05, 70) for kind in GGX_KINDS] + [CORRECT["triangle"], CORRECT["weighted"]]
    p = np.array([check(cases[seed % 6], samples=10_000, seed=seed).p_value for seed in range(300)])
    assert (p < 0.1).mean() <= 0.1 and p.min() > 1e-4


def halfway_pdf(w):
    return ggx("normals", 0.2)[1](unit(w + [0.5**0.5, 0, 0.5**0.5]))


FAULTS = {
    r"lacks a factor of cos\(theta\), and must then be multiplied by 2\n": (
        (cosine_lobe, lambda w: 1 / (2 * PI), "hemisphere")
    ),
    "integrates to 3.14.*lacks a factor of 1/π\n": (cosine_lobe, lambda w: w[:, 2], "hemisphere"),
    r"factor of sin\(theta\) too many": (CORRECT["even in theta"][0], *SPHERE[1:]),
    "factor of the radius too many": (CORRECT["singular centre"][0], disk_pdf, "plane"),
    "lacks a factor of x,": (np.sqrt, lambda x: 1, "interval"),
    "reflection's Jacobian": (REFLECTED[0], halfway_pdf, "hemisphere"),
    r"spread (19|20)\.\d% wider": ggx("normals", 0.05, sampled=1.2),
    r"centre on \(0.6\d+, .* the pdf on \(-0.6": (lambda u: REFLECTED[0](u) * [-1, 1, 1], *REFLECTED[1:]),
    "no sample falls where": (cone(0.8, 2)[0], lambda w: 1 / (0.4 * PI), "sphere"),
    "taken as a weight": (lambda u: (cosine_lobe(u), np.sqrt(u[:, 0]) / PI), *COSINE[1:]),
    r"most clearly at x 0\.(29|3)": (lambda u: np.where(u % 0.1 < 0.002, 0.3, u), lambda x: 1, (0, 1)),
    r"100.0% narrower": (lambda u: 0 * u + 0.5, *NORMAL[1:]),
    "every sample is rejected": (lambda u: -cosine_lobe(u), *COSINE[1:]),
    r"NaN or infinite.*u = 0.000\d+ gives nan": (lambda u: np.sqrt(u - 1e-3), lambda x: 2 * x, (0, 1)),
    "weights that are negative": (lambda u: (u, u - 0.01), lambda x: x, (0, 1)),
    "not of unit length": (lambda u: 1.01 * cosine_lobe(u), *COSINE[1:]),
    "outside the domain": (lambda u: u - 0.001, lambda x: 1, (0, INF)),
    "where the pdf is 0.*further than the pdf": (CORRECT["disk"][0], lambda p: disk_pdf(1.01 * p), "plane"),
    "below the horizon": (REFLECTED[0], lambda w: np.where(w[:, 2] > 0, REFLECTED[1](w), 0), "sphere"),
    "pdf is negative in about 50%": (*COSINE[:2], "sphere"),
    "pdf is NaN or infinite in": (cosine_lobe, lambda w: np.sqrt(w[:, 2]) ** 2 / PI, "sphere"),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_fault_is_named(words):
    with pytest.raises(testing.VerdictError, match=f"(?s)^FAIL.*{words}") as caught:
        testing.assert_distribution(*FAULTS[words], samples=100_000)
    assert [line.label for line in caught.value.result.lines] == ["how much", "where", "why", "to do"]
    assert "FAIL" in caught.value.result._repr_html_()


def test_a_few_lost_samples_show_in_the_total_unless_tolerated():
    leaky = lambda u: (u[:, 0], u[:, 1] > 0.002), lambda x: 1, (0, 1), {"dimensions": 2}
    assert check(leaky, samples=FEW).verdict == "fail" and check(leaky, samples=FEW, tolerance=0.003)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (ggx("normals", 0.001, dtype=np.float32), "rounding"),
        ((lambda u: (u, u < 1e-3), lambda x: x < 1e-3, (0, 1)), "too few"),
        ((lambda u: (u, u < 0), lambda x: 0, (0, 1)), "too few"),
    ],
)
def test_a_test_that_could_see_little_is_no_pass(case, words):
    with pytest.raises(testing.VerdictError, match=f"(?s)^UNDECIDED  {words}.*not a pass"):
        testing.assert_distribution(*case, samples=FEW)


def test_every_layout_gives_the_same_result():
    def spoiling(u):
        points = REFLECTED[0](u)
        u[:] = 0
        return points

    def masked(u):
        w = REFLECTED[0](u)
        return np.where(w[:, 2:] < 0, np.nan, w), w[:, 2:] >= 0

    in_rows = lambda w: REFLECTED[1](w.T)  # noqa: E731
    forms = [
        (lambda u: REFLECTED[0](u).T, in_rows, "hemisphere"),
        (lambda u: tuple(REFLECTED[0](u.T).T), in_rows, "hemisphere", {"axis": 0}),
        (lambda u: (tuple(REFLECTED[0](u).T), np.ones(len(u))), in_rows, "hemisphere"),
        (lambda u: (w := REFLECTED[0](u)) * (w[:, 2:] >= 0), *REFLECTED[1:]),
        (spoiling, lambda w: REFLECTED[1](w)[:, None], "hemisphere"),
        (masked, *REFLECTED[1:]),
    ]
    wanted = check(REFLECTED, samples=FEW)
    for form in forms:
        result = check(form, samples=FEW)
        assert result and (result.kept, result.integral) == pytest.approx((wanted.kept, wanted.integral))
    assert check(REFLECTED, samples=FEW, seed=1).kept != wanted.kept
    assert check((lambda u: tuple(NORMAL[0](u).T), lambda p: NORMAL[1](p.T), "plane"), samples=FEW)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"domain": "disk"}, "domain is 'interval'"),
        ({"domain": (1, 0)}, "domain is"),
        ({"domain": "plane"}, r"needs floats of shape \(\d+, 2\)"),
        ({"sample": lambda u: np.stack([u[0], u[1], u[0]])}, "give axis=0"),
        ({"sample": lambda u: None}, "gave object"),
        ({"sample": lambda u: (cosine_lobe(u), cosine_lobe(u))}, "one flag or weight for each"),
        ({"pdf": lambda w: w[2]}, "one number for each point"),
        ({"samples": 10}, "samples is at least"),
        ({"samples": 10**12}, "samples is at most"),
        ({"alpha": np.nan}, "alpha is"),
        ({"tolerance": 1}, "tolerance is"),
        ({"dimensions": 0}, "dimensions is"),
        ({"map": "lobe.exr"}, "must end in .png"),
    ],
)
def test_a_mistaken_call_is_an_error_and_no_verdict(change, words):
    arguments = dict(zip(("sample", "pdf", "domain"), COSINE, strict=True), samples=FEW) | change
    with pytest.raises(parity.Error, match=words):
        testing.assert_distribution(**arguments)


def test_the_map_shows_the_samples_beside_the_pdf(tmp_path):
    with pytest.raises(testing.VerdictError) as caught:
        testing.assert_distribution(
            np.sqrt, lambda x: 2 - 2 * x, (0, 1), samples=FEW, map=tmp_path / "map.png"
        )
    assert pickle.loads(pickle.dumps(caught.value)).result.map_png() == (tmp_path / "map.png").read_bytes()
    row = np.asarray(decode(tmp_path / "map.png", "raster")[0], float)[200]
    expected, observed, z = (row[[left + 20, left + 300]] for left in (112, 456, 800))
    assert expected[0, 1] > expected[1, 1] and observed[0, 1] < observed[1, 1]
    assert z[0, 2] > z[0, 0] and z[1, 0] > z[1, 2]  # blue for too few, orange for too many


def test_the_manuals_example_gives_its_verdicts(tmp_path, monkeypatch, capsys):
    section = (ROOT / "docs/python.md").read_text().split("## Testing a sampler")[1]
    source, output = re.findall(r"```\w*\n(.*?)```", section, flags=re.S)[:2]
    monkeypatch.chdir(tmp_path)
    with pytest.raises(testing.VerdictError) as caught:
        exec(source, {})
    assert capsys.readouterr().out.splitlines()[0] in output and str(caught.value).splitlines()[3] in output
    assert (tmp_path / "ggx.png").exists()


def test_the_chi_square_tail_is_scipys():
    tail = importlib.import_module("parity.distribution.chi_square").chi_square_tail
    for freedom in (1, 2, 3, 10, 255, 7744):
        for p in (0.9, 0.01, 1e-9, 1e-80):
            assert tail(scipy.stats.chi2.isf(p, freedom), freedom) == pytest.approx(p, rel=1e-6, abs=0)

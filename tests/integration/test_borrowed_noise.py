"""One converged picture as REF, on real renders whose fireflies the test has not all met."""

import numpy as np
import pytest
from support.picture_files import decode
from support.pictures import write_batches, write_pfm
from support.product import ctl_json


@pytest.mark.parametrize("method", ["block", "sequential"])
def test_the_references_own_fireflies_are_no_difference_and_lost_caustics_are(shared, tmp_path, method):
    folder = shared / "data/cycles/caustic"
    frames = [decode(path)[0] for path in sorted((folder / "baseline").glob("*.exr"))]
    ref = write_pfm(tmp_path / "ref.pfm", np.mean(frames[16:], 0))
    options = ("--ref-samples", 16 * len(frames[16:]), "--spp", 16, "--method", method)
    same = write_batches(tmp_path / "same", frames[:16])
    assert ctl_json("compare", ref, same, *options, expect=None)["verdict"] != "fail"
    assert ctl_json("compare", ref, folder / "caustics_off", *options, expect=1)["verdict"] == "fail"

"""How often assert_distribution fails a correct sampler, and a GGX whose roughness is 2% off: docs/python.md.

PYTHONPATH=tests:client/python /usr/bin/python3 tests/bench/distributions.py [--seeds N] [PART]...
"""

import argparse
import itertools
import time

import numpy as np
from support.samplers import CORRECT, check, ggx

KINDS = ("normals", "visible", "reflected", "visible-reflected")
LOBES = ((0.01, 85), (0.05, 30), (0.3, 60), (1.0, 45))  # roughness, and incidence in degrees


def ggx_cases(*factors):
    return {
        f"{kind}, {roughness} at {incidence}°, sampled x{factor}": ggx(kind, roughness, incidence, factor)
        for kind, (roughness, incidence), factor in itertools.product(KINDS, LOBES, factors)
    }


PARTS = {"ggx": ggx_cases(1), "off": ggx_cases(0.98, 1.02), "others": CORRECT}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--seeds", type=int, default=8, help="for each case; no two cases share one")
    parser.add_argument("--samples", type=int)
    args = parser.parse_args()
    options, seeds = {"samples": args.samples} if args.samples else {}, itertools.count()
    print("| case | pass | fail | undecided | least p | greatest p | CPU seconds |\n" + "|---" * 7 + "|")
    for part in args.parts:
        for name, case in PARTS[part].items():
            start = time.process_time()
            results = [check(case, seed=next(seeds), **options) for _ in range(args.seeds)]
            seconds = (time.process_time() - start) / args.seeds
            counts = [
                sum(each.verdict == verdict for each in results) for verdict in ("pass", "fail", "undecided")
            ]
            p = np.array([each.p_value for each in results])
            row = name, *counts, f"{p.min():.1g}", f"{p.max():.1g}", f"{seconds:.2f}"
            print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()

"""Random calls of every push shape, among pauses, kills, restarts, drops, seals, memory refusals and forks.

Each job must always hold exactly what the return codes said. $PARITY_SEQUENCES sets how many are run. A seed
fixes the calls; which of them time out depends on the machine too.
"""

import os
import tempfile
from collections import Counter

import pytest
from support.binding import needs_library
from support.push_sequence import Sequence

pytestmark = needs_library

SEQUENCES = int(os.environ.get("PARITY_SEQUENCES", 100))
GROUP = 20


@pytest.mark.parametrize("first", range(0, SEQUENCES, GROUP))
def test_each_job_holds_what_the_return_codes_said(first):
    seen = Counter()
    for seed in range(first, first + GROUP):
        with tempfile.TemporaryDirectory(prefix="parity-", dir="/dev/shm") as folder:
            sequence = Sequence(seed, folder, seen)
            try:
                sequence.run()
            except BaseException:
                print(f"seed {seed}: {sequence.options}", *sequence.log, sep="\n")
                raise
            finally:
                sequence.finish()
    print(dict(seen))
    met = ("TimedOutError", "ConnectError", "LostError", "missing", "drop")
    assert all(seen[kind] for kind in met), f"the sequences were too tame: {seen}"

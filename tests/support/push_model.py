"""What a job must hold, going only by what libparity's calls returned.

Each sample that is pushed is black but for a 1 at a place of its own, its mark. A job's mean times its
samples therefore says how often each was counted.
"""

import re

import numpy as np

LOST = re.compile(r"job '(\w+)' lost \d+ push(?:es)? \((\d+) spp\)")
REFUSED = re.compile(
    r"job '(\w+)': an earlier push was refused: (?:(?!job '\w+'[: ]+(?:an earlier|lost)).)*?"
    r"(?:\(and (\d+) more after it\)|(?=job '\w+'[: ]+(?:an earlier|lost))|$)"
)


class JobModel:
    def __init__(self, name, side):
        self.name, self.side, self.marks = name, side, 0
        self.vouched = set()  # a call returned OK: counted once, or else reported
        self.unsynced = set()  # of those, the ones that may still be on their way
        self.flushed = set()  # and the ones that nothing but a drop may take
        self.possible = set()  # a call was interrupted: counted at most once
        self.unvouched = set()  # on a film or in running totals, awaiting a call that returns OK
        self.reported = self.missing = 0  # samples
        self.spare = 0  # samples that may be reported although no call vouches for them any more

    def new_mark(self):
        self.marks += 1
        return self.marks - 1

    def picture(self, marks):
        pixels = np.zeros(3 * self.side**2, np.float32)
        pixels[list(marks)] = 1
        return pixels.reshape(self.side, self.side, 3)

    def vouch(self, marks):
        self.vouched |= marks
        self.unsynced |= marks
        self.possible -= marks
        self.unvouched -= marks

    def note_drop(self, by_its_client):
        if by_its_client:
            self.reported = self.missing = self.spare = 0
        else:
            self.spare += self.marks
            self.possible |= self.unsynced
        self.vouched, self.unsynced, self.flushed = set(), set(), set()

    def observe(self, totals):
        """Checks the job when no push is on its way, and gives the marks that have gone missing."""
        counts = np.rint(totals).astype(int).ravel()
        np.testing.assert_allclose(
            totals.ravel(), counts, atol=1e-6, err_msg=f"{self.name} has part of a frame"
        )
        assert set(counts) <= {0, 1}, f"{self.name} counts {np.flatnonzero(counts > 1)} more than once"
        held = set(np.flatnonzero(counts).tolist())
        unexpected = held - self.vouched - self.possible - self.unvouched
        assert not unexpected, f"{self.name} holds {unexpected}, which were refused or dropped"
        assert self.flushed <= held, f"{self.name} lost {self.flushed - held}, which were flushed"
        gone = self.vouched - held
        self.missing += len(gone)
        self.vouched, self.unsynced = self.vouched & held, set()
        return gone

    def balance(self):
        """After a call that has reported all there was: as much was reported as is missing."""
        excess = self.reported - self.missing
        assert excess >= 0, f"{self.name} lost {-excess} samples without a word"
        false = max(0, excess - len(self.unvouched))
        assert false <= self.spare, f"{self.name} was said to have lost {false} samples that it has"
        self.reported -= false
        self.spare -= false


def note_report(jobs, message):
    for name, samples in LOST.findall(message):
        jobs[name].reported += int(samples)
    for name, more in REFUSED.findall(message):
        jobs[name].reported += 1 + int(more or 0)

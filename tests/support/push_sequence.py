"""One seeded run of a renderer's calls and of what befalls its daemon, checked against push_model.py."""

import contextlib
import os
import random
import re
import signal
import time
from collections import Counter

import numpy as np

from support import state_file
from support.binding import parity
from support.product import Daemon
from support.push_model import JobModel, note_report
from support.wire import Client, Refused

STEPS = 60
# The large ones go by shared memory.
SIDES = {"small": 8, "large": 56, "layers": 40, "sums": 40, "film": 8, "totals": 8, "average": 8}
RUNNING = ("totals", "average")
ROOMY, TIGHT = "1200K", "150K"  # the large ones do not fit in the second
INTERRUPTED = (parity.ConnectError, parity.TimedOutError)


class Sequence:
    def __init__(self, seed, folder, seen):
        self.random, self.seen, self.log = random.Random(seed), seen, []
        self.daemon = Daemon(folder)
        self.paused, self.hogs = False, None
        self.start(ROOMY)
        chance = self.random.random
        self.options = {
            "source": "named" if chance() < 0.2 else None,
            "warmup": int(chance() < 0.15),
            "synchronous": chance() < 0.2,
            "inline_only": chance() < 0.25,
        }
        # One push of a film or of totals can hold several marks, and warm-up would hide which.
        names = list(SIDES)[: 4 if self.options["warmup"] else None]
        self.jobs = {name: JobModel(name, SIDES[name]) for name in self.random.sample(names, 3)}
        self.to_retry = []
        self.tiles, self.tile_batches, self.film = {}, Counter(), None
        self.client = self.until_answered(
            lambda: parity.connect(self.daemon.socket, timeout=0.04, **self.options)
        )

    def until_answered(self, call):
        deadline = time.monotonic() + 60
        while True:
            try:
                return call()
            except parity.Error as error:
                note_report(self.jobs, str(error))
                assert time.monotonic() < deadline, error

    def attempt(self, job, call, *arguments, **keys):
        """None if the call returned OK, else its error."""
        try:
            call(*arguments, **keys)
        except parity.Error as error:
            self.log.append(f"    {error!r}")
            self.seen[type(error).__name__] += 1
            self.seen["deferred"] += "an earlier push" in str(error)
            assert not isinstance(error, parity.InvalidError | parity.ExistsError | parity.ProtocolError), (
                error
            )
            assert not job or set(re.findall(r"job '(\w+)'", str(error))) <= {job.name}, "another job's error"
            note_report(self.jobs, str(error))
            return error
        return None

    def any_job(self):
        job = self.random.choice(list(self.jobs.values()))
        self.log.append(f"  {job.name}")
        return job

    # The renderer's calls.

    def push(self):
        job = self.any_job()
        if job.name in ("film", *RUNNING):
            self.accumulate(job)
        else:
            self.push_mark(job, job.new_mark(), spoilt=self.random.random() < 0.08)

    def retry(self):
        if self.to_retry:
            self.push_mark(*self.to_retry.pop(self.random.choice([-1, -1, 0])))

    def push_mark(self, job, mark, spoilt=False):
        frame = job.picture([mark])
        if spoilt:
            frame[-1, -1, -1] = np.nan
        shapes = [self.as_frame, self.as_tiles] + [self.as_padded_rgba, self.as_loan] * (job.name != "layers")
        shape = self.as_sums if job.name == "sums" else self.random.choice(shapes)
        self.log.append(f"  {job.name} {mark} {shape.__name__} {spoilt=}")
        warmed = self.client.counters().warmup
        error = shape(job, mark, frame)
        if not error and self.client.counters().warmup == warmed:
            job.vouch({mark})
        elif error and not spoilt:
            self.to_retry.append((job, mark))
            if isinstance(error, INTERRUPTED):
                job.possible.add(mark)

    def dressed(self, job, frame):
        """Some jobs have the marks in their main layer, and two more layers, in any order."""
        if job.name not in ("layers", "average"):
            return frame
        return dict(self.random.sample([("RGB", frame), ("Z", frame[..., 0]), ("UV", frame[..., 1:])], 3))

    def as_frame(self, job, mark, frame):
        return self.attempt(job, self.client.push, job.name, self.dressed(job, frame))

    def as_padded_rgba(self, job, mark, frame):
        padded = np.full((job.side, job.side + 1, 4), np.nan, np.float32)
        padded[::-1, :-1, :3] = frame
        return self.attempt(job, self.client.push, job.name, padded[::-1, :-1])

    def as_loan(self, job, mark, frame):
        def draw_and_push():
            loan = self.client.borrow_frame(job.side, job.side)
            loan[:] = frame
            try:
                self.client.push(job.name, loan)
            finally:
                loan[...] = 0.5  # if the push failed, the caller has it back

        return self.attempt(job, draw_and_push)

    def as_tiles(self, job, mark, frame):
        if job not in self.tiles:
            self.tiles[job] = self.client.tiles(job.name, job.side, job.side)
        number, put = self.tile_batches[job], self.tiles[job].put
        self.tile_batches[job] += 1
        put(number, 0, 3, self.dressed(job, frame[3:]))
        error = self.attempt(job, put, number, 0, 0, self.dressed(job, frame[:3]))
        if isinstance(error, INTERRUPTED) and np.isfinite(frame).all() and self.random.random() < 0.5:
            job.possible.add(mark)
            self.resume()
            return self.attempt(job, put, number, 0, 0, self.dressed(job, frame[:3]))
        return error

    def as_sums(self, job, mark, frame):
        frame = frame.astype("f8" if mark % 2 else "f4")
        return self.attempt(job, self.client.push_sums, job.name, frame, frame, 1)

    def accumulate(self, job):
        for _ in range(self.random.randint(0 if job.marks else 1, 2)):
            mark = job.new_mark()
            job.unvouched.add(mark)
            if job.name == "film":
                self.film = self.film or self.client.film(job.name, job.side, job.side)
                picture = job.picture([mark])
                for y, x in np.ndindex(job.side, job.side):
                    self.film.add(x, y, picture[y, x])
        totals = job.picture(range(job.marks))
        if job.name == "film":
            error = self.attempt(job, self.film.push)
        elif job.name == "average":
            average = self.dressed(job, totals / job.marks)
            error = self.attempt(job, self.client.push, job.name, average, job.marks, running=True)
        else:
            error = self.attempt(
                job, self.client.push_sums, job.name, totals, totals, job.marks, cumulative=True
            )
        if not error:
            job.vouch(set(job.unvouched))

    def push_wrong_size(self):
        job = self.any_job()
        if job.flushed and not self.options["warmup"]:
            assert self.attempt(job, self.client.push, job.name, np.ones((2, 3, 3)))

    def status(self):
        job = self.any_job()
        self.attempt(job, self.client.status, job.name)

    def flush(self):
        job = self.any_job() if self.random.random() < 0.5 else None
        error = self.attempt(job, self.client.flush, job and job.name)
        for each in [job] if job else self.jobs.values():
            each.spare += not job and "unknown job" in str(error)  # it may count among the refusals
            if not error and (job or each.vouched):
                self.observe(each, self.stored(each))
                each.balance()
                each.flushed = set(each.vouched)

    def drop(self):
        job = self.any_job()
        if self.is_answering():
            self.until_answered(self.client.sync)
            self.until_answered(lambda: self.drop_if_there(job))
            self.note_drop(job, by_its_client=True)

    def drop_if_there(self, job):
        with contextlib.suppress(parity.NoJobError):
            self.client.drop(job.name)

    def fork(self):
        job = self.any_job()
        mark = (
            job.new_mark()
            if job.name in ("small", "large", "layers") and self.random.random() < 0.7
            else None
        )
        if not (child := os.fork()):
            self.be_child(job, mark)
        outcome = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        self.log.append(f"  {mark} {outcome=}")
        assert outcome in (0, 1, 2) or (outcome == 3 and self.options["source"])
        if mark is not None and outcome in (0, 1):
            job.possible.add(mark) if outcome else job.vouch({mark})
            self.seen["pushed by a child"] += not outcome

    def be_child(self, job, mark):
        outcome = 9
        try:
            if mark is None:
                self.client.close()
            else:
                self.client.push(job.name, self.dressed(job, job.picture([mark])))
            outcome = 2 if mark is not None and self.client.counters().warmup else 0
        except parity.Error as error:
            outcome = 1 if isinstance(error, INTERRUPTED) else 3 if "fork" in str(error) else 2
        finally:
            os._exit(outcome)

    # What happens to it.

    def is_answering(self):
        return self.daemon.process and not self.paused

    def start(self, limit):
        self.limit = limit
        self.daemon.flags = ("--memory-limit", limit, "--threads", 1, "--stall-timeout", 5, "--quiet")
        self.other = Client(self.daemon.start().socket)

    def pause(self):
        if self.is_answering():
            self.daemon.process.send_signal(signal.SIGSTOP)
            self.paused = True

    def resume(self):
        if self.paused:
            self.daemon.process.send_signal(signal.SIGCONT)
            self.paused = False
        elif not self.daemon.process:
            self.start(TIGHT if self.random.random() < 0.2 else ROOMY)

    def end_daemon(self, orderly):
        if orderly:
            self.daemon.process.send_signal(signal.SIGCONT)
        self.daemon.stop() if orderly else self.daemon.kill()
        self.paused = False
        self.other.close()
        self.free_memory()
        for job in self.jobs.values():
            totals = self.stored(job)
            self.observe(job, totals)
            if job.name in RUNNING and not totals.any():
                job.spare += len(job.unvouched)
                job.unvouched = set(range(job.marks))

    def kill(self):
        if self.daemon.process:
            self.end_daemon(orderly=False)

    def stop(self):
        if self.daemon.process:
            self.end_daemon(orderly=True)

    def as_other(self, op, job, **keys):
        """Whether another client's request was carried out."""
        if self.is_answering():
            with contextlib.suppress(Refused):
                return self.other.request(op, job=job.name, **keys)
        return False

    def other_drops(self):
        if self.as_other("drop", job := self.any_job()):
            self.note_drop(job, by_its_client=False)

    def note_drop(self, job, by_its_client):
        self.seen["drop"] += 1
        job.note_drop(by_its_client)
        if job.name in RUNNING:
            job.unvouched = set(range(job.marks))

    def other_seals(self):
        self.as_other("seal", self.any_job(), sealed=self.random.random() < 0.4)

    def other_flushes(self):
        self.as_other("flush", self.any_job())

    def fill_memory(self):
        if not self.is_answering() or self.hogs:
            return
        self.hogs = Client(self.daemon.socket)
        stored = (state_file.COMMITTED / "v1-sums.parity").read_bytes()
        with contextlib.suppress(Refused):
            for number in range(1000):
                self.hogs.request("load", stored, job=f"hog{number}", temporary=True)

    def free_memory(self):
        if self.hogs:
            self.hogs.close()
            self.hogs = None

    # The truth.

    def stored(self, job):
        path = self.daemon.state / f"{job.name}.parity"
        state = state_file.read(path) if path.exists() else None
        return state.mean[..., :3] * state.samples if state else job.picture([])

    def live(self, job):
        while True:
            try:
                samples = self.other.status(job.name)["samples"]
                totals = self.other.picture(job.name)[0] * samples
                if self.other.status(job.name)["samples"] == samples:  # else a child's late push came between
                    return totals
            except Refused as refused:
                if refused.code == "no_job":
                    return job.picture([])
                assert refused.code == "memory", refused  # the hogs have yet to go

    def observe(self, job, totals):
        gone = job.observe(totals)
        self.seen["missing"] += len(gone)
        if job.name not in ("film", *RUNNING):
            self.to_retry += [(job, mark) for mark in gone]

    def check(self):
        if self.daemon.process and self.limit == TIGHT:
            self.stop()
        self.resume() if self.daemon.process else self.start(ROOMY)
        self.until_answered(self.client.sync)
        self.free_memory()
        for job in self.jobs.values():
            self.observe(job, self.live(job))
            job.balance()

    def run(self):
        weights = {
            **{self.push: 40, self.retry: 12, self.push_wrong_size: 2, self.status: 2, self.flush: 3},
            **{self.drop: 1, self.fork: 2, self.pause: 3, self.resume: 22, self.kill: 2.5, self.stop: 0.7},
            **{self.other_drops: 1.5, self.other_seals: 3, self.other_flushes: 3},
            **{self.fill_memory: 1, self.free_memory: 3, self.check: 3},
        }
        for step in [*self.random.choices(list(weights), list(weights.values()), k=STEPS), self.check]:
            self.log.append(step.__name__)
            step()
        self.seen["claimed"] += self.client.counters().duplicates

    def finish(self):
        self.free_memory()
        self.other.close()
        if self.daemon.process:
            self.daemon.kill()
        with contextlib.suppress(parity.Error):
            self.client.close()

"""The instruction gate counts each instruction once, however a program starts processes and threads."""

import json
import shutil

import pytest
from support.product import run

pytestmark = pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")

# Each letter of its argument is a step. An exec hands on the letters after it.
PROGRAM = r"""
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
void *work(void *nothing) { for (volatile long i = 0; i < 2000000; i++) {} return nothing; }
void steps(char *self, char *step)
{
    for (; *step; step++) {
        char *rest[] = {self, step + 1, 0}, *once[] = {self, "w", 0};
        pid_t child;
        int ready[2];
        pthread_t thread;
        switch (*step) {
        case 'w': work(0); break;
        case 'f': if (!fork()) _exit(0); break;
        case 'F': if (!fork()) { work(0); _exit(0); } break;
        case 'X': if (!fork()) { work(0); execv(self, once); } break;
        case 'k': pipe(ready); if (!(child = fork())) { work(0); write(ready[1], step, 1); pause(); }
                  read(ready[0], ready, 1); kill(child, SIGKILL); break;
        case 'g': if (fork()) { wait(0); return; } break;
        case 'v': if (!vfork()) _exit(0); break;
        case 'V': if (!vfork()) execv(self, once); break;
        case 'p': posix_spawn(&child, self, 0, 0, once, environ); break;
        case 's': system("./program w"); break;
        case 't': pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); break;
        case 'e': execv(self, rest); break;
        case 'E': execve(self, rest, rest + 2); break;
        case 'd': fexecve(open(self, O_RDONLY), rest, environ); break;
        case 'n': execv("./missing", rest); break;
        case 'r': if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) _exit(0); break;
        case 'R': syscall(SYS_execve, self, rest, environ); break;
        }
        while (wait(0) > 0) {}
    }
}
int main(int argc, char **argv) { steps("./program", argv[1]); return 0; }
"""
# How often `work` runs. After g, the child goes on alone.
WORK = {"w": 1, "wfff": 1, "wFwF": 4, "wX": 3, "wgwgwf": 3, "wvv": 1, "wV": 2, "wpp": 3, "ws": 2, "wtft": 3}
WORK |= {"we": 1, "wewewfe": 3, "wEwEw": 3, "wdw": 2, "wnwn": 2, "wtew": 3}


def write(suite, steps, keys="", flags=()):
    run("cc", "-O0", "-pthread", *flags, "-x", "c", "-", "-o", suite.folder / "program", input=PROGRAM)
    cases = "".join(f"[{letters}]\ncommand = ./program {letters}\n" for letters in steps)
    suite.write(f"[defaults]\ngate = instructions\n{keys}\n{cases}")


def counts(suite):
    return {name: case["result"]["instructions"] for name, case in suite.cases("--update").items()}


def test_each_instruction_of_a_function_counts_exactly_once(suite):
    suite.work = suite.work / "it's 100%p $HOME"
    write(suite, WORK, "functions = work")
    found = counts(suite)
    assert found == {steps: times * found["w"] for steps, times in WORK.items()}


@pytest.mark.parametrize(
    ("keys", "flags"), [("", ()), ("", ("-static",)), ("functions = steps\nobjects = program", ())]
)
def test_so_does_each_of_a_whole_program(suite, keys, flags):
    write(suite, ["w", "wFwF", "wp", "wewewfe"], keys, flags)
    found = counts(suite)
    # Starting a program takes about 1% of what `work` does.
    assert found == pytest.approx({steps: WORK.get(steps, 2) * found["w"] for steps in found}, rel=0.03)


@pytest.mark.parametrize(
    ("steps", "message"), [("wr", "count twice"), ("wR", "unfinished"), ("wk", "killed")]
)
def test_what_cannot_be_counted_is_an_error(suite, steps, message):
    write(suite, [steps])
    assert message in suite.case("--update", expect=2)["summary"]
    assert "instructions.json" not in suite.files()


@pytest.mark.parametrize(("steps", "noted"), [("wf", True), ("we", True), ("wp", False), ("wt", False)])
def test_a_failure_says_when_an_old_baseline_may_be_the_cause(suite, steps, noted):
    write(suite, [steps])
    (suite.folder / "instructions.json").write_text(
        json.dumps({"version": 1, "instructions": {"any": {steps: 1000}}})
    )
    assert ("first release miscounted" in suite.run(expect=1).stdout) == noted

"""sbatch, squeue and scancel for clusters that run nothing: `model_slurm.py STATE.json TOOL ARGUMENT...`.

A job stays in the queue for `lifetime` calls of squeue. Each cluster holds `capacity` tasks.
"""

import json
import os
import re
import sys
from pathlib import Path

PREFIXES = ("--clusters=", "--cluster=", "-M")


def value(words, *prefixes):
    found = [word.removeprefix(prefix) for word in words for prefix in prefixes if word.startswith(prefix)]
    return found[-1] if found else None


def count_tasks(array):
    runs = [[int(end) for end in run.split("-")] for run in array.split(",")]
    assert runs[-1][-1] <= 1000, "past MaxArraySize"
    return sum(run[-1] - run[0] + 1 for run in runs)


def sbatch(state, words, named):
    named = named or os.environ.get("SBATCH_CLUSTERS")
    choices = (named or "home").split(",")
    cluster = choices[len(state["jobs"]) % len(choices)]
    queue = queued(state, cluster)
    tasks = count_tasks(value(words, "--array=") or "0")
    total = tasks + sum(job["tasks"] for job in queue.values())
    if total > state["capacity"]:
        sys.exit("sbatch: error: Batch job submission failed: Resource temporarily unavailable")
    after = re.findall(r"\d+", value(words, "--dependency=") or "")
    if words[-1] == "merge" and not set(after) >= set(queue):
        raise AssertionError("the merge would start before its shards have ended")
    number = str(len(state["jobs"]) + 1)
    state["jobs"][number] = {"cluster": cluster, "tasks": tasks, "looks": 0, "first": words[-1]}
    state["peak"] = max(state["peak"], total)
    print(f"{number};{cluster}" if named else number)


def queued(state, cluster):
    return {
        number: job
        for number, job in state["jobs"].items()
        if job["cluster"] == cluster and job["looks"] < state["lifetime"] and "cancelled" not in job
    }


def squeue(state, words, named):
    for number, job in queued(state, named or "home").items():
        job["looks"] += 1
        print(f"{number} R None\n" * job["tasks"], end="")


def scancel(state, words, named):
    for number, job in queued(state, named or "home").items():
        if number in words:
            job["cancelled"] = True


if __name__ == "__main__":
    path, tool, *arguments = sys.argv[1:]
    model = json.loads(Path(path).read_text())
    globals()[tool](model, arguments, value(arguments, *PREFIXES) or os.environ.get("SLURM_CLUSTERS"))
    Path(path + ".new").write_text(json.dumps(model))
    Path(path + ".new").replace(path)

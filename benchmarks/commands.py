"""The CPU time of every command and public function, at the usual size and ten times that.

Each job stands beside its floor: the functions of `benchmarks.floors` that it names.
"""

import compileall
import gc
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from functools import cache
from pathlib import Path

import pandas as pd

import uvula
from benchmarks import floors, inputs
from benchmarks.common import UVULA
from benchmarks.jobs import ARGUMENTS, TOPICS, left_out
from benchmarks.pages import run_parts, show

SIZES = {"usual": 1, "10×": 10}
REPEAT_BELOW_S = 0.15  # A shorter job is run again, and its best time counts.
MAX_REPEATS = 5
ROOT = Path(__file__).resolve().parents[1]

# A process inherits its parent's peak memory, so a small one goes between.
MEASURE_PROCESS = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


@cache
def scratch():
    return tempfile.TemporaryDirectory()


def inside(size):
    """Work in the folder that holds the inputs of this size."""
    folder = Path(scratch().name, size)
    (folder / "out").mkdir(parents=True, exist_ok=True)
    return chdir(folder)


@cache
def write_inputs(writer):
    for size, times in SIZES.items():
        with inside(size):
            writer(times)


def cpu_s(job):
    times = []
    gc.collect()
    while sum(times) < REPEAT_BELOW_S and len(times) < MAX_REPEATS:
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def prepared(code, size):
    """The code as a function, whose arguments are already in memory."""
    compiled = compile(code, code, "eval")
    names = {name: getattr(uvula, name) for name in uvula.__all__}
    names |= {"Path": Path, "PIXEL_MM": inputs.PIXEL_MM, "MESHES": SIZES[size] * inputs.MESHES}
    names |= {name: argument(name, size) for name in compiled.co_names if name in ARGUMENTS}
    return lambda: eval(compiled, names)


@cache
def argument(name, size):
    return prepared(ARGUMENTS[name], size)()


@cache
def function_floor_s(floor, size):
    with inside("usual"):
        getattr(floors, floor)()  # Imports.
    with inside(size):
        return cpu_s(getattr(floors, floor))


def time_function(code, floor):
    with inside("usual"):
        prepared(code, "usual")()  # Imports, and compiles if need be.
    row = {}
    for size in SIZES:
        with inside(size):
            seconds = cpu_s(prepared(code, size))
        row[f"ms, {size}"] = 1000 * seconds
        row[f"÷ floor, {size}"] = seconds / sum(function_floor_s(f, size) for f in floor.split())
    return row


def measure_process(*command):
    """The CPU seconds and peak megabytes of a new process."""
    environment = os.environ | {"XDG_STATE_HOME": scratch().name}
    measuring = [sys.executable, "-S", "-c", MEASURE_PROCESS, *command]
    return tuple(map(float, subprocess.check_output(measuring, env=environment).split()))


@cache
def command_floor_s(floor, size):
    calls = "".join(f"; floors.{name}()" for name in floor.split())
    code = f"import sys; sys.path.append({str(ROOT)!r}); from benchmarks import floors{calls}"
    with inside(size):
        return measure_process(sys.executable, "-c", code)[0]


def time_command(command, floor):
    row = {}
    for size in SIZES:
        with inside(size):
            words = []
            for word in command.split():
                words += sorted(Path().glob(word)) if "*" in word else [word]
            seconds, megabytes = measure_process(UVULA, *words, "--overwrite")
        row[f"s, {size}"] = seconds
        row[f"÷ floor, {size}"] = seconds / command_floor_s(floor, size)
        row[f"MB, {size}"] = str(round(megabytes))
    return row


def time_topic(name):
    """Functions go first, so that no command pays for compiling."""
    topic = TOPICS[name]
    for writer in topic.inputs:
        write_inputs(writer)
    for title, jobs, timer in (
        ("Function", topic.functions, time_function),
        ("Command", topic.commands, time_command),
    ):
        rows = {f"`{job}`": timer(job, floor) for job, floor in jobs.items()}
        show(pd.DataFrame.from_dict(rows, orient="index").rename_axis(title), digits=1)
    argument.cache_clear()


def files():
    time_topic("files")


def tracking():
    time_topic("tracking")


def measures():
    time_topic("measures")


def pictures():
    time_topic("pictures")


def results():
    time_topic("results")


def palates():
    time_topic("palates")


if __name__ == "__main__":
    if missing := left_out():
        sys.exit(f"benchmarks/jobs.py has no job for: {', '.join(missing)}")
    compileall.compile_dir(Path(uvula.__file__).parent, quiet=1)  # As installing does.
    run_parts([files, tracking, measures, pictures, results, palates])

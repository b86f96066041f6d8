"""Times a program bare and profiled, in turns. A shell around the program does the timing, and then looks at its parent,
which is the profiler's sampling process."""
import dataclasses
import statistics
import subprocess

from harness import build

TIMED = ["bash", "-c", """TIMEFORMAT="%3R %3U %3S"; { time "$@" >/dev/null 2>&1; } 2>&1; echo $EPOCHREALTIME
                          "$0" $PPID""", build("cpu_time_of.c")]


@dataclasses.dataclass
class Timing:
    wall: float
    cpu: float
    ended_at: float
    parent_cpu: float

    @staticmethod
    def parse(printed):
        wall, user, system, ended_at, parent_cpu = map(float, printed.split()[:5])
        return Timing(wall, user + system, ended_at, parent_cpu)


def timed(xprof, app, prefix=()):
    return Timing.parse(subprocess.run([*prefix, *TIMED, *app], cwd=xprof.dir, env=xprof.env, check=True, capture_output=True,
                                       text=True).stdout)


def profiled(xprof, app, *options):
    return Timing.parse(xprof("-no-summary", *options, "--", *TIMED, *app, timeout=None).out)


def report(title, values, digits=3):
    """The median, and the quartiles where there are enough values for them."""
    low, _, high = statistics.quantiles(values, n=4) if len(values) > 4 else (min(values), 0, max(values))
    spread = f" ({low:.{digits}f} to {high:.{digits}f}, n={len(values)})" if len(values) > 1 else ""
    print(f"{title}: {statistics.median(values):.{digits}f}{spread}", flush=True)


def compare(xprof, title, options, app, measure, pairs):
    report(title, [getattr(profiled(xprof, app, *options), measure) / getattr(timed(xprof, app), measure) for _ in range(pairs)])

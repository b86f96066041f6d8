"""Times a program bare and profiled, in turns. The program's own shell does the timing, so xprof is not counted."""
import statistics
import subprocess

TIMED = ["bash", "-c", 'TIMEFORMAT="%3R %3U %3S"; { time "$@" >/dev/null 2>&1; } 2>&1', "bash"]


def seconds(printed, measure):
    wall, user, system = map(float, printed.split()[:3])
    return wall if measure == "wall" else user + system


def report(title, ratios):
    low, median, high = statistics.quantiles(ratios, n=4)
    print(f"{title}: {median:.3f} ({low:.3f} to {high:.3f}, {len(ratios)} pairs)", flush=True)


def compare(xprof, title, options, app, measure, pairs):
    ratios = []
    for _ in range(pairs):
        bare = subprocess.run([*TIMED, *app], env=xprof.env, check=True, capture_output=True, text=True).stdout
        ratios.append(seconds(xprof(*options, "--", *TIMED, *app).out, measure) / seconds(bare, measure))
    report(title, ratios)

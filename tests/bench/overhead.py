#!/usr/bin/python3
"""What profiling costs a program: medians of interleaved pairs, profiled against bare, with their quartiles.

    tests/bench/overhead.py [--pairs N] [-- app args]      the app defaults to tests/workloads/maze.cpp
"""
import argparse
import pathlib
import shlex
import sys
import tempfile

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "system"))

from harness import Xprof, build  # noqa: E402
from pairs import compare  # noqa: E402
from servers import Sshd, Wire  # noqa: E402


def link_bytes(xprof, app):
    server = Sshd(xprof.dir / "sshd")
    try:
        wire = Wire(server)
        (xprof.dir / "config").write_text(server.entry("node", Port=wire.port))
        for _ in range(2):  # The first run also fetches the kernel's symbols.
            before = wire.bytes_to_host
            xprof("-ssh-config", "config", "-target", "node", "--", *app)
    finally:
        server.stop()
    summary = xprof.summary()
    print(f"{(wire.bytes_to_host - before) / summary['Sample Count']:.0f} bytes a sample on the link, SSH included; "
          f"{summary['Lost Samples']} of {summary['Sample Count']} samples lost")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pairs", type=int, default=15)
    parser.add_argument("app", nargs="*")
    arguments = parser.parse_args()
    app = arguments.app or [str(build("maze.cpp")), "30000"]
    with tempfile.TemporaryDirectory() as directory:
        xprof = Xprof(pathlib.Path(directory))
        print(shlex.join(app))
        compare(xprof, "perf_event, app's CPU time", [], app, "cpu", arguments.pairs)
        link_bytes(xprof, app)
        if not arguments.app:
            ptrace = ["-knob", "driver=ptrace"]
            compare(xprof, "ptrace, OpenMP, wall time", ptrace, [build("crowd.c", "-fopenmp"), "2", "12000"], "wall",
                    arguments.pairs)
            compare(xprof, "ptrace, 64 threads, wall time", ptrace, [build("crowd.c"), "64", "400"], "wall", arguments.pairs)


main()

"""Makes, runs and deletes distinct copies of a program, as a configure script or a test suite does.

Usage: many_programs.py COUNT PROGRAM ARGUMENT...
It ends by printing, as JSON, what its parent holds, which under xprof is the agent."""
import json
import os
import pathlib
import re
import subprocess
import sys

BUILD_ID_NOTE = b"\x14\0\0\0\3\0\0\0GNU\0"
BUILD_ID_BYTES = 20


def run_copy(original, number, arguments):
    start = original.index(BUILD_ID_NOTE) + len(BUILD_ID_NOTE)
    copy = pathlib.Path(f"program{number}")
    copy.write_bytes(original[:start] + number.to_bytes(BUILD_ID_BYTES, "big") + original[start + BUILD_ID_BYTES:])
    copy.chmod(0o755)
    subprocess.run([copy.absolute(), *arguments], check=True, stdout=subprocess.DEVNULL)
    copy.unlink()


def main():
    original = pathlib.Path(sys.argv[2]).read_bytes()
    for number in range(int(sys.argv[1])):
        run_copy(original, number, sys.argv[3:])
    agent = pathlib.Path(f"/proc/{os.getppid()}")
    peak_kib = int(re.search(r"VmHWM:\s*(\d+)", (agent / "status").read_text())[1])
    print(json.dumps({"peak_kib": peak_kib, "descriptors": len(os.listdir(agent / "fd"))}))


main()

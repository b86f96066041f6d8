"""MPI and batch jobs, and several targets in one run."""
import calendar
import getpass
import os
import re
import shutil
import signal
import statistics
import struct
import subprocess
import time

import pytest

from harness import assert_cpu_time, build, needs_root, run, wait_until
from runtimes import opencl_app, opencl_environment
from servers import Card, Sshd, free_port

LAUNCHERS = {"openmpi": ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"],
             "mpich": ["mpirun.mpich"]}
EACH_MPI = pytest.mark.parametrize("mpi", LAUNCHERS)


def app_for(mpi, seconds="0.25"):
    return [build("ranks.c", compiler=f"mpicc.{mpi}"), seconds]


def check_imbalance(xprof, *options):
    rows = {row["Function"]: row for row in xprof.rows("imbalance", *options)}
    compute = rows["compute"]
    assert compute["Slowest Rank"] == 2 and compute["Kind"] == "Work"

    # Three ranks compute for 0.25 s and one for 0.5 s, each in one stretch.
    stacks_of_ranks = [xprof.stacks("-filter", f"rank={rank}", *options) for rank in range(4)]
    total_times = [stacks.under("compute") / 1e6 for stacks in stacks_of_ranks]
    assert_cpu_time("slowest", total_times[2], 0.5, interval=0.001)
    assert_cpu_time("mean", statistics.mean(total_times), 1.25 / 4, interval=0.001)

    self_times = [stacks.self_weight("compute") / 1e6 for stacks in stacks_of_ranks]
    for column, statistic in {"Min": min, "Mean": statistics.mean, "Max": max}.items():
        assert compute[f"CPU Time:{column}"] == pytest.approx(statistic(self_times), abs=1e-6)
    assert compute["Max / Mean"] == pytest.approx(compute["CPU Time:Max"] / compute["CPU Time:Mean"], abs=0.01)
    assert rows["[MPI]"]["CPU Time:Mean"] > 0 and any(row["Kind"] == "MPI" for name, row in rows.items() if "MPI_Barrier" in name)
    assert {row["Rank"] for row in xprof.rows("hotspots", "-group-by", "rank", *options)} >= {0, 1, 2, 3}


@pytest.mark.clock
@EACH_MPI
def test_xprof_around_the_launcher(xprof, mpi):
    wrapper = xprof.dir / "wrapper.sh"
    wrapper.write_text('#!/bin/sh\n"$@"\n')
    wrapper.chmod(0o755)
    assert "ranks were sampled" not in xprof("-collect", "hotspots", *LAUNCHERS[mpi], "-np", "4", "./wrapper.sh",
                                             *app_for(mpi)).err
    check_imbalance(xprof)


@pytest.mark.clock
@EACH_MPI
def test_xprof_inside_the_launcher(xprof, mpi):
    launcher = {"wrapper": [*LAUNCHERS[mpi], "-np", "4"], "stdin": subprocess.DEVNULL}
    done = xprof("-collect", "hotspots", "-r", "job", "--", *app_for(mpi), **launcher)
    assert sorted(done.out.splitlines()) == [f"rank {rank}" for rank in range(4)]
    assert len([line for line in done.err.splitlines() if "xprof: " in line]) == 1, done.err
    check_imbalance(xprof, "-r", "job")
    files = sorted(file.name for file in (xprof.dir / "job").iterdir())
    assert files == ["result.json", *[f"stream-{rank}.xps" for rank in range(4)], "symbols.xps"]

    second = xprof("-r", "job", "--", *app_for(mpi), status=None, **launcher)
    assert second.returncode != 0 and "already holds something" in second.err and "rank" not in second.out
    for _ in range(2):
        xprof("-ranks", "0,2-3,9", "--", *app_for(mpi, "0.03"), **launcher)
    assert [len(list(path.glob("stream-*"))) for path in xprof.dir.glob("r0*")] == [3, 3]
    assert xprof.summary()["Rank Count"] == 3
    (xprof.dir / "job/stream-1.xps").unlink()
    assert "1 of its 4 ranks" in xprof("-R", "summary", "-r", "job", status=2).err


@EACH_MPI
def test_only_the_parts_of_a_launch_that_run_xprof_are_expected(xprof, mpi):
    app = app_for(mpi, "0.03")

    def launch(result, *parts):
        """Each part is a number of ranks, and whether they are profiled."""
        words = []
        for count, is_profiled in parts:
            words += [":", "-n", str(count), *([xprof.command, "-r", result, "--"] if is_profiled else []), *app]
        done = subprocess.run([*LAUNCHERS[mpi], *words[1:]], cwd=xprof.dir, env=xprof.env, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, timeout=120)
        assert done.returncode == 0 and done.stderr.count("Using result path") == 1, done.stderr
        assert not list((xprof.dir / result).glob(".*")) and (xprof.dir / result / "symbols.xps").exists()
        assert xprof.summary("-r", result)["Result State"] == "complete"
        return sorted(row["Rank"] for row in xprof.rows("hotspots", "-r", result, "-group-by", "rank"))

    assert launch("one", (2, False), (1, True)) == [2]
    assert launch("several", (1, True), (1, False), (2, True)) == [0, 2, 3]
    (xprof.dir / "several/stream-3.xps").unlink()
    assert "1 of its 3 ranks" in xprof("-R", "summary", "-r", "several", status=2).err


def test_a_part_whose_rank_never_wrote_is_incomplete(xprof):
    xprof.env.update(OMPI_COMM_WORLD_RANK="1", OMPI_COMM_WORLD_SIZE="3", OMPI_APP_CTX_NUM_PROCS="1 2")
    xprof(build("budget.c"), "0.03", "0")
    assert "1 of its 2 ranks" in xprof("-R", "summary", status=2).err


def test_an_interactive_srun_shell_is_no_rank(xprof):
    xprof.env.update(SLURM_JOB_ID="77", SLURM_STEP_ID="0", SLURM_PROCID="0", SLURM_STEP_NUM_TASKS="4", SLURM_PTY_PORT="40001")
    said = xprof(build("budget.c"), "0.05", "0").err
    assert "Top Hotspots" in said and "ranks" not in said
    assert xprof.summary()["Result State"] == "complete"


# What each launcher gives to a rank of two, going by its source or, for Cray's, that of the programs that stand in for it.
LAUNCHER_VARIABLES = {
    "pals": "PALS_RANKID={rank} PALS_LOCAL_SIZE=2 PALS_APID={job} PALS_APINFO=apinfo PMIX_RANK={rank}",
    "flux": "FLUX_TASK_RANK={rank} FLUX_JOB_SIZE=2 FLUX_JOB_ID={job}",
    "mvapich": "PMI_ID={rank} MV2_COMM_WORLD_RANK={rank} MV2_COMM_WORLD_SIZE=2 MV2_COMM_WORLD_LOCAL_SIZE=2 MPIRUN_ID={job}",
    "alps": "ALPS_APP_PE={rank} ALPS_APP_ID={job}",
    "pbsdsh": "PBS_VNODENUM={rank} PBS_TASKNUM=2{rank} PBS_JOBID={job}"}


@pytest.mark.parametrize("launcher", LAUNCHER_VARIABLES)
def test_two_jobs_at_once_under_other_launchers(xprof, launcher):
    """The launcher's part is played by its variables."""
    header = struct.pack("iNNNiNNiNNiNNiNNi0N", 1, 160, 52, 136, 0, 12, 136, 0, 12, 136, 2, 68, 160, 0, 48, 160, 0)
    (xprof.dir / "apinfo").write_bytes(header + bytes(24))
    for rank, job in [(0, 71), (1, 72), (1, 71), (0, 72)]:
        variables = LAUNCHER_VARIABLES[launcher].format(rank=rank, job=job).split()
        app = shutil.copy(build("budget.c"), xprof.dir / f"of{job}")
        xprof(app, "0.02", "0", wrapper=["env", *variables])

    for result, job in [("r000hs", 71), ("r001hs", 72)]:
        knows_size = launcher not in ("alps", "pbsdsh")
        assert (xprof.dir / result / "symbols.xps").exists() == knows_size
        rows = xprof.rows("hotspots", "-r", result, "-group-by", "rank", "-filter", f"process=of{job}")
        assert sorted(row["Rank"] for row in rows) == [0, 1]


@pytest.fixture
def two_hosts(xprof):
    """Two network namespaces with a cable between them, each with a name and an sshd. Gives a way into the first."""
    names = [f"xprof{os.getpid()}{side}" for side in "ab"]
    servers = []
    try:
        for name in names:
            run("ip", "netns", "add", name)
        run("ip", "-n", names[0], "link", "add", "wire", "type", "veth", "peer", "name", "wire", "netns", names[1])
        for number, name in enumerate(names, 1):
            run("ip", "-n", name, "address", "add", f"192.0.2.{number}/24", "dev", "wire")
            for link in ("lo", "wire"):
                run("ip", "-n", name, "link", "set", link, "up")
            enter = ["ip", "netns", "exec", name, "unshare", "--uts", "sh", "-c", f'hostname node{number}; exec "$@"', "sh"]
            servers.append(Sshd(xprof.dir / name, wrapper=enter, address=f"192.0.2.{number}"))
            servers[-1].enter = enter
        wait_until(lambda: all("state UP" in run("ip", "-n", name, "link", "show", "wire") for name in names))
        (xprof.dir / "config").write_text("".join(server.entry(server.address) for server in servers))
        (xprof.dir / "ssh").write_text(f'#!/bin/sh\nexec ssh -F {xprof.dir}/config -l {getpass.getuser()} "$@"\n')
        (xprof.dir / "ssh").chmod(0o755)
        yield servers[0].enter
    finally:
        for server in servers:
            server.stop()
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])


@needs_root
@pytest.mark.clock
@EACH_MPI
def test_ranks_on_two_hosts(xprof, two_hosts, mpi):
    hosts = "192.0.2.1:2,192.0.2.2:2"
    spread = {"openmpi": ["--host", hosts, "--mca", "plm_rsh_agent", f"{xprof.dir}/ssh", "--mca", "btl", "tcp,self"],
              "mpich": ["-hosts", hosts, "-launcher-exec", f"{xprof.dir}/ssh", "-iface", "wire",
                        # Over TCP, MPICH 4.0 hangs in one MPI_Finalize of seven, with no profiler at all.
                        "-genv", "UCX_TLS", "sysv,self"]}
    launcher = [*LAUNCHERS[mpi], *spread[mpi], "-np", "4"]
    xprof("--", *app_for(mpi), wrapper=[*two_hosts, *launcher], stdin=subprocess.DEVNULL)
    check_imbalance(xprof)
    assert {row["Host"] for row in xprof.rows("hotspots", "-group-by", "host")} == {"node1", "node2"}
    warning = xprof(*launcher, *app_for(mpi, "0.03"), wrapper=two_hosts, stdin=subprocess.DEVNULL).err
    assert "ran on other hosts" in warning and f"{launcher[0]} ... xprof -collect hotspots -r NAME -- app" in warning


def test_64_ranks_of_a_slurm_step_share_one_users_limits_and_have_no_home(xprof):
    """Slurm's part is played by its variables."""
    app = xprof.copy(build("budget.c"))
    xprof.become_ordinary_user()
    xprof.env.update(HOME="/proc", XDG_CACHE_HOME="", SLURM_JOB_ID="77", SLURM_STEP_ID="0", SLURM_STEP_NUM_TASKS="64",
                     SLURM_STEP_TASKS_PER_NODE="64")
    cpu = min(os.sched_getaffinity(0))
    ranks = [xprof.start("-r", "job{jobid}", "-finalization-mode=deferred", "sh", "-c",
                         f"grep Cpus_allowed_list /proc/$PPID/status; {app} 0.03 0",
                         wrapper=["env", f"SLURM_PROCID={rank}", "taskset", "-c", str(cpu)]) for rank in range(64)]
    assert {xprof.finish(rank).out.split()[1] for rank in ranks} == {str(cpu)}
    assert not (xprof.dir / "job77/symbols.xps").exists()
    summary = xprof.summary("-r", "job{jobid}")
    assert (summary["Rank Count"], summary["Result State"], summary["Collector Type"]) == (64, "complete", "perf_event")
    rows = xprof.rows("hotspots", "-r", "job77", "-group-by", "rank", "-filter", "process=budget")
    assert sorted(row["Rank"] for row in rows) == list(range(64))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_a_batch_systems_signals_reach_the_app_and_leave_a_result(xprof, number):
    script = f"trap 'echo got it; exit' {number:d}; {build('budget.c')} 0.05 0; echo ready; while :; do :; done"
    process = xprof.start("bash", "-c", script)
    assert process.stdout.readline() == b"ready\n"
    process.send_signal(number)
    assert xprof.finish(process).out == "got it\n" and xprof.summary()["Result State"] == "complete"


def test_openmp_waiting_is_set_apart(xprof):
    xprof.env["OMP_WAIT_POLICY"] = "active"
    xprof(build("crowd.c", "-fopenmp"), "2", "1500")
    rows = {row["Function"]: row for row in xprof.rows("imbalance")}
    assert rows["work"]["Kind"] == "Work" and rows["work"]["Max / Mean"] < 1.4 and "TID" in rows["work"]["Slowest Thread"]
    assert rows["[OpenMP waiting]"]["CPU Time:Max"] > 0
    assert not [row for row in rows.values() if row["Kind"] == "Work" and str(row["Module"]).startswith("libgomp")]


@pytest.mark.clock
def test_two_cards_in_one_run(xprof, card):
    other = Card(xprof.dir / "card")
    try:
        other.shell("date -s 2001-01-01")
        (xprof.dir / "config").write_text(card.config.read_text() + other.config.read_text().replace("Host mic0", "Host mic1"))
        before = time.time()
        xprof("-ssh-config", "config", "-target", "mic1", "-r", "set-back", "-return-app-exitcode", "date", "-s", "2000-01-01")
        after = time.time()
        done = xprof("-ssh-config", "config", "-target", "mic0,mic1", build("shares.c", cross=True), "0.6")
    finally:
        other.stop()
    summary = xprof.summary("-r", "set-back", status=None)
    # A result has the host's calendar, whatever the card's says before and after the run.
    start, stop = (calendar.timegm(time.strptime(summary[f"Collection {end} time"], "%H:%M:%S %d/%m/%Y UTC"))
                   for end in ("start", "stop"))
    assert before - 1 <= start <= stop <= after + 1
    times = {row["Host"]: row["CPU Time"] for row in xprof.rows("hotspots", "-group-by", "host")}
    assert times.keys() == {"mic0", "mic1"}
    # Four emulated CPUs may share two real ones and miss many timer interrupts, but the time is still accounted for.
    summary = xprof.summary()
    cpu_time = summary["CPU Time"] + summary["Unsampled CPU Time"]
    # Each program's own total includes its start, which takes tens of milliseconds on a card.
    first, second = map(float, re.findall(r'"total": ([\d.]+)', done.out))
    assert_cpu_time("both", cpu_time, first + second, summary["Sampling Interval"], stretches=2)
    # The cards' calendars are decades apart, and the runs still overlap.
    assert len(xprof.rows("hotspots", "-group-by", "host", "-time-filter", f":{summary['Elapsed Time'] / 2}")) == 2


def test_a_card_that_is_down_costs_no_other_card_its_profile(xprof, exact_card):
    down = f"Host mic1\n  HostName 127.0.0.1\n  Port {free_port()}\n"
    (xprof.dir / "config").write_text(down + exact_card.config.read_text())
    done = xprof("-ssh-config", "config", "-target", "mic1,mic0", build("budget.c", cross=True), "0.1", "0.1", status=2)
    assert "mic1 was not profiled" in done.err and xprof.stacks(status=2).under("steady") > 0


def test_ctrl_c_ends_the_app_on_every_target(xprof, sshd):
    process = xprof.start("-target", "node,node", "sh", "-c", "echo ready; while :; do :; done")
    assert [process.stdout.readline() for _ in range(2)] == [b"ready\n"] * 2
    wait_until(lambda: all(file.stat().st_size > 0 for file in xprof.dir.glob("r000hs/stream-*")))
    process.send_signal(signal.SIGINT)
    assert "killing" not in xprof.finish(process).err


def test_a_rank_whose_app_is_missing_leaves_no_result(xprof):
    xprof.env.update(PMI_RANK="0", PMI_SIZE="2")
    xprof.refuses("./absent", status=3, saying="absent")


def test_a_merged_result_reads_the_same_on_one_core_and_on_all(xprof):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")
    xprof.env.update(opencl_environment("debian-pocl"), PMI_SIZE="4", SLURM_JOB_ID="7", SLURM_STEP_ID="0")
    apps = [[build("budget.c"), "0.05", "0.02"], opencl_app("counts"), [build("faults.c")], opencl_app("many", "300")]
    for rank, app in enumerate(apps):
        xprof("-collect", "gpu-hotspots", "-r", "job", "--", *app, wrapper=["env", f"PMI_RANK={rank}"])
    assert xprof.summary("-r", "job")["Rank Count"] == 4
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    for report in (["summary"], ["top-down"], ["imbalance"], ["trace"], ["hotspots", "-group-by", "rank,thread,computing-task"]):
        assert xprof("-r", "job", "-R", *report).out == xprof("-r", "job", "-R", *report, wrapper=one_core).out

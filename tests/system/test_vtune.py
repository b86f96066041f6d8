"""VTune users' commands as they write them, and the layouts that their parsers read."""
import csv
import fcntl
import io
import itertools
import json
import os
import pty
import re
import shlex
import shutil
import socket
import struct
import subprocess
import termios

import pytest

from harness import BUILD, Stacks, assert_cpu_time, assert_share, build, needs_root, run
from servers import free_port

TOP_DOWN = ('-report top-down -call-stack-mode all -column="CPU Time:Self","Module" -report-out out.csv '
            '-filter "Function Stack" -format csv -csv-delimiter comma')
CYCLES = "-knob event-config=CPU_CLK_UNHALTED.THREAD_P:sa=1000000"


def typed(xprof, line, **options):
    return xprof(*shlex.split(line), **options)


def truth_in(done):
    truth = json.loads(done.out.splitlines()[0])
    return {name: seconds / truth["total"] for name, seconds in truth.items()}


def assert_true_shares(measured, truth, summary):
    for name, share in measured.items():
        assert_share(name, share, truth[name], summary["Sample Count"])


def put_app_in_path(xprof):
    shutil.copy(build("shares.c"), xprof.dir / "app")
    xprof.env["PATH"] = f"{xprof.dir}:{xprof.env['PATH']}"


@pytest.fixture(scope="module")
def profiled(module_xprof):
    put_app_in_path(module_xprof)
    module_xprof.truth = truth_in(typed(module_xprof, "-collect=hotspots -- app"))
    return module_xprof


def collapse(text):
    """The rules of inferno's collapse-vtune: this header, one level at a time, and indentation before any quote."""
    header, *lines = text.splitlines()
    assert header == "Function Stack,CPU Time:Self,Module"
    stacks, path = Stacks(), []
    for line in lines:
        indent, name, seconds = re.fullmatch(r'( *)("[^"]*"|[^,"]*),(\d+\.\d+),[^,]*', line).groups()
        assert len(indent) <= len(path)
        path[len(indent):] = [name.strip('"')]
        stacks[tuple(path)] = stacks.get(tuple(path), 0) + float(seconds)
    return stacks


def read_call_graph(text):
    """The rules of gprof2dot -f axe. Returns each function's share, and each call's seconds."""
    graph, index = text.split("\n\n\nIndex by function name\n\n")
    header, rule, *lines = graph.split("\n")
    assert header.startswith("Index ") and rule.startswith("----- ") and re.match(r"Index +Function *\n", index)
    assert lines[-1].isspace() and "" not in lines
    shares, calls = {}, {}
    for is_gap, entry in itertools.groupby(lines, str.isspace):
        caller = None
        for line in [] if is_gap else entry:
            if own := re.fullmatch(r"\[\d+\] +(\d+\.\d+) +\d+\.\d+ +\d+\.\d+ +(\S.*?) +\[\d+\] *", line):
                caller, shares[own[2]] = own[2], float(own[1]) / 100
            elif "<spontaneous>" not in line:
                self, children, name = re.fullmatch(r" +(\d+\.\d+) +(\d+\.\d+) +(\S.*?) +\[\d+\] *", line).groups()
                calls[caller, name] = float(self) + float(children)
    return shares, calls


def callers_in(text):
    """The share of each direct caller of shared_leaf, from the callstacks report."""
    rows = list(csv.DictReader(io.StringIO(text), delimiter="\t"))
    assert list(rows[0])[:2] == ["Function", "Function Stack"] and not any(rows[-1].values())
    column = list(rows[0])[2]
    total = sum(float(row[column]) for row in rows if row["Function"])
    assert rows[0]["Function"] == "shared_leaf" and (rows[2]["Function Stack"], rows[2][column]) == ("main", "0")
    own = list(itertools.takewhile(lambda row: not row["Function"], rows[1:]))
    return {name: sum(float(row[column]) for row in own if row["Function Stack"] == name) / total
            for name in ("heavy_caller", "light_caller")}


@pytest.mark.clock
def test_the_flame_graph_recipe(profiled):
    assert typed(profiled, TOP_DOWN).out == ""
    stacks = collapse((profiled.dir / "out.csv").read_text())
    assert_true_shares({name: stacks.share("main", name) for name in ("heavy_caller", "with_inlined")}, profiled.truth,
                       profiled.summary("-r", "r000hs"))


@pytest.mark.clock
def test_every_report_of_an_event_run(xprof):
    put_app_in_path(xprof)
    truth = truth_in(typed(xprof, f"-collect-with runsa -knob enable-stack-collection=true {CYCLES} -inline-mode=on "
                                  "-result-dir=val1_data -- app"))
    typed(xprof, "-finalize --search-dir all:rp=./ -r val1_data")
    typed(xprof, "-report top-down -inline-mode=on -result-dir=val1_data -report-output=val1.txt")
    summary = xprof.summary("-r", "val1_data")
    share = float(re.search(r"^ +inlined_part +([\d.]+)%", (xprof.dir / "val1.txt").read_text(), re.M)[1]) / 100
    assert_true_shares({"inlined_part": share}, truth, summary)
    assert re.search(r"^shared_leaf .*\n +heavy_caller ", typed(xprof, "-R callstacks -r val1_data").out, re.M)
    assert_true_shares(callers_in(typed(xprof, "-R callstacks -r val1_data -format csv").out), truth, summary)
    for report in ("hotspots", "hw-events"):
        values = re.findall(r"^(\S+) +([\d.]+)", typed(xprof, f"-R {report} -r val1_data").out, re.M)
        assert_true_shares({values[0][0]: float(values[0][1]) / sum(float(value) for _, value in values)}, truth, summary)
    shares, calls = read_call_graph(typed(xprof, "-R gprof-cc -r val1_data").out)
    assert_true_shares({name: shares[name] for name in ("heavy_caller", "shared_leaf", "with_inlined")}, truth, summary)
    heavy, light = calls["heavy_caller", "shared_leaf"], calls["light_caller", "shared_leaf"]
    assert_share("heavy_caller's calls", heavy / (heavy + light), truth["heavy_caller"] / truth["shared_leaf"],
                 summary["Sample Count"] * truth["shared_leaf"])


@pytest.mark.parametrize("line", [
    "-collect hotspots -knob sampling-interval=1 -inline-mode=on -result-dir=val2_data -- app",
    f"-collect-with runsa -knob collection-detail=stack-sampling {CYCLES} -- app",
    "-collect lightweight-hotspots -- app",
    "-c advanced-hotspots -knob collection-detail=stack-sampling -- app"])
@pytest.mark.clock
def test_collections(xprof, line):
    put_app_in_path(xprof)
    truth = truth_in(typed(xprof, line))
    assert_true_shares({"shared_leaf": xprof.stacks().share("shared_leaf")}, truth, xprof.summary())
    caller = "[No call stack information]" if "lightweight" in line else "heavy_caller"
    assert typed(xprof, "-R callstacks").out.splitlines()[3].lstrip().startswith(caller)


@pytest.mark.parametrize("analysis, result, column", [("hotspot", "r000hs", "CPU Time"), ("concurrency", "r000cc", "Wait Time"),
                                                      ("locksandwaits", "r000lw", "Wait Time")])
def test_the_other_names_of_analysis_types(xprof, analysis, result, column):
    typed(xprof, f"-collect {analysis} -- sh -c 'sleep 0.1; ls'")
    assert xprof.summary("-r", result)[column] > 0


def test_words_without_effect_say_so(xprof):
    said = typed(xprof, "-collect threading -run-pass-thru=--no-altstack -run-pass-thru -timestamp=sys "
                        "-knob analyze-openmp=true ls").err
    assert said.count("-run-pass-thru has no effect") == 2 and "analyze-openmp has no effect" in said
    assert "viewpoint has no effect" in typed(xprof, "-R hotspots -report-knob viewpoint=bottom-up").err


def write_family(xprof):
    """The script `outer` runs `first` and the script `inner`, which becomes `second`. Each of the two burns 0.2 s."""
    for name in ("first", "second"):
        shutil.copy(build("budget.c"), xprof.dir / name)
    for name, commands in {"outer": "./first 0.2 0; ./inner; exit", "inner": "exec ./second 0.2 0"}.items():
        (xprof.dir / name).write_text(f"#!/bin/sh\n{commands}\n")
        (xprof.dir / name).chmod(0o755)


@pytest.mark.parametrize("driver", ["perf", "ptrace"])
@pytest.mark.parametrize("options, profiled_programs", [
    ("-strategy ldconfig:notrace:notrace", {"first", "second"}),
    ("-strategy first:notrace:notrace", {"second"}),
    ("-strategy inner:notrace:notrace", {"first"}),
    ("-strategy inner:notrace:trace", {"first", "second"}),
    ("-strategy :notrace:trace,second:trace:notrace", {"second"})])
def test_a_strategy_leaves_programs_out(xprof, driver, options, profiled_programs):
    write_family(xprof)
    typed(xprof, f"-collect hotspots -knob driver={driver} {options} ./outer")
    assert set(names(xprof, "-group-by", "process")) & {"first", "second"} == profiled_programs


@pytest.mark.clock
@pytest.mark.parametrize("driver", ["perf", "ptrace"])
def test_what_is_left_out_is_named_and_is_not_taken_for_missed_time(xprof, driver):
    write_family(xprof)
    done = typed(xprof, f"-collect hotspots -knob driver={driver} -no-follow-child sh -c 'while [ $((n += 1)) -lt 200000 ]; "
                        "do :; done; ./first 0.5 0; exit'")
    assert names(xprof, "-group-by", "process") == ["sh"]
    assert "left out, as asked: first" in done.out and "Warning" not in done.out + done.err
    assert xprof.summary()["Unsampled CPU Time"] < 0.1


def test_a_strategy_leaves_out_waits_too(xprof):
    typed(xprof, "-collect threading -strategy sleep:notrace:notrace sh -c 'sleep 0.2; ls'")
    waits = {row["Process"]: row["Wait Time"] for row in xprof.rows("hotspots", "-group-by", "process")}
    assert waits["sh"] >= 0.2 and "sleep" not in waits


@needs_root
@pytest.mark.parametrize("mode, expected", [("all", {"user", "kernel"}), ("user", {"user"}), ("os", {"kernel"})])
def test_the_event_mode_chooses_the_samples(xprof, mode, expected):
    done = typed(xprof, f"-collect hotspots -knob event-mode={mode} sh -c '{build('budget.c')} 0.3 0; {build('in_kernel.c')}'")
    assert {"kernel" if module == "vmlinux" else "user" for module in names(xprof, "-group-by", "module")} == expected
    assert ("was sampled, as -knob event-mode" in done.out) == (mode != "all")
    assert "escaped" not in done.out and xprof.summary()["Unsampled CPU Time"] < 0.3


@needs_root
def test_the_event_mode_divides_the_count_of_an_event(xprof):
    """A read into fresh memory faults in the kernel, once for each of its 256 pages."""
    faults = {}
    for mode in ("user", "os"):
        typed(xprof, f"-collect performance-snapshot -knob event-mode={mode} dd if=/dev/zero of=/dev/null bs=1M count=1")
        faults[mode] = xprof.summary()["Page Faults"]
    assert 0 < faults["user"] < 256 <= faults["os"]


def test_the_kernel_alone_cannot_be_sampled_by_ptrace(xprof):
    xprof.refuses("-knob", "driver=ptrace", "-knob", "event-mode=os", "ls", status=2, saying="cannot sample the kernel")


def test_the_names_of_a_hosts_and_a_ranks_result_mean_parts_of_the_job(xprof):
    launcher = ["mpirun.mpich", "-n", "2"]
    typed(xprof, f"-collect hotspots -trace-mpi -r res.v1 {build('budget.c')} 0.1 0", wrapper=launcher)
    assert sorted(names(xprof, "-group-by", "rank", "-r", f"res.v1.{socket.gethostname()}")) == [0, 1]
    assert names(xprof, "-group-by", "rank", "-r", "res.v1.1") == [1]
    typed(xprof, "-finalize -r res.v1.0")
    assert "No sample has host=elsewhere" in typed(xprof, "-R hotspots -r res.v1.elsewhere", status=None).err


def test_the_card_launch_styles(xprof, exact_card):
    card = exact_card
    xprof.env["XPROF_SSH_CONFIG"] = str(card.config)
    app = card.shell("mktemp -d").strip() + "/app"
    card.put(build("shares.c", cross=True), app)
    for line in ('-collect knc-general-exploration --target-duration-type=veryshort --search-dir all:rp=./ -- '
                 f'ssh mic0 -t "ulimit -s unlimited; {app} 0.2"',
                 f"-collect hotspots -target-system=mic-native:0 -- 'export X=1; {app} 0.2'"):
        truth = truth_in(typed(xprof, line))
        stacks = xprof.stacks()
        summary = xprof.summary()
        samples = summary["Sample Count"] * stacks.share("main")
        assert_share("heavy_caller", stacks.under("heavy_caller") / stacks.under("main"), truth["heavy_caller"], samples)
        assert summary["Architecture"] == "aarch64"
    listing = card.shell("ls -CF /usr/bin")
    assert typed(xprof, "-collect knc-hotspots ssh mic0 ls -CF /usr/bin").out.startswith(listing)
    assert xprof.summary()["Sample Count"] > 0
    assert typed(xprof, "-c knc-hotspots ssh -tq -o BatchMode=yes mic0 uname -m").out.startswith("aarch64\n")
    assert typed(xprof, "-target-system=ssh:mic0 -- uname -m").out == "aarch64\n"


def test_the_commands_for_a_whole_card(xprof, x86_card):
    xprof.env["XPROF_SSH_CONFIG"] = str(x86_card.config)
    directory = x86_card.shell("mktemp -d").strip()
    app = f"{directory}/app"
    x86_card.put(build("budget.c"), app)

    def profiled_processes(line):
        typed(xprof, line)
        return {"app", "bystander", "ssh"} & set(names(xprof, "-group-by", "process"))

    bystander = x86_card.shell(f"cp {app} {directory}/bystander; {directory}/bystander 1000 0 >/dev/null 2>&1 & echo $!")
    try:
        assert profiled_processes("-target mic0 -collect hotspots -knob sampling-mode=hw -duration 0.3") == {"bystander"}
        assert profiled_processes(f"-target mic0 -collect system-overview -- {app} 0.1 0") == {"app", "bystander"}
        assert profiled_processes("-collect-with runsa-knc -target-system=mic-native:0 -knob event-config=CPU_CLK_UNHALTED "
                                  f"-- {app} 0.1 0") == {"app"}
    finally:
        x86_card.shell(f"kill {bystander}")

    assert profiled_processes(f"-collect knc-bandwidth -knob target-cards=0 -- ssh mic0 {app} 0.1 0") == {"app"}
    assert "Memory bandwidth cannot be measured" in typed(xprof, "-report summary").out
    assert profiled_processes("-collect advanced-hotspots -target-system=mic-host-launch:mic0 -- "
                              f"ssh -F {x86_card.config} mic0 {app} 0.1 0") == {"app", "ssh"}


def test_the_self_test_says_how_each_offload_target_would_be_sampled(xprof, x86_card):
    down = f"Host down\n  HostName 127.0.0.1\n  Port {free_port()}\n"
    (xprof.dir / "config").write_text(down + x86_card.config.read_text())
    done = typed(xprof, "-self-test -format json -ssh-config config -offload-target mic0,mic0-user,down", status=2)
    rows = json.loads(done.out)["rows"]
    assert [(row["Stage"], row["Status"]) for row in rows[-3:]] == [("offload", status) for status in ("ok", "warn", "FAIL")]
    assert "as a system" in rows[-3]["Detail"] and "paranoid" in rows[-2]["Detail"] and "down" in rows[-1]["Detail"]
    assert "FAIL" not in [row["Status"] for row in rows[:-1]]


def test_the_grammar(profiled):
    assert typed(profiled, "--R=hotspots -gr module --li=1 -no-quiet -form csv").out.startswith("Module\t")
    profiled.refuses("-R", "hotspots", "-sort", "x", status=1, saying=["-sort-asc", "-sort-desc"])
    assert "callstack" in typed(profiled, "-R hotspots -group-by=?").out.split()
    assert "CPU Time:Self" in typed(profiled, "-R top-down -column=?").out.splitlines()
    assert "module" in typed(profiled, "-R hotspots -filter=?").out.split()
    assert "has no effect" in typed(profiled, "-R hotspots -verbose").err
    profiled.refuses("-ring-buffer", "3", "app", status=1, saying="-time-filter")
    typed(profiled, "-collect hotspots -r 'many/x@@@-{at}' ls")
    assert (profiled.dir / "many/x000-hs").is_dir()
    for bad in ("-column nope", "-sort-asc nope", "-filter nope=1", "-time-filter 2:1", "-time-filter 3", "-show-as x",
                "-cumulative-threshold-percent 101", "-fail-on-regression 5", "-column ,"):
        profiled.refuses("-R", "hotspots", *bad.split(), status=1, saying=[])


def names(xprof, *options, report="hotspots"):
    return [next(iter(row.values())) for row in xprof.rows(report, *options)]


def test_rows_and_columns(profiled):
    own = ["-filter", "module=app", "-filter", "function!=main", "-filter", "Function!=cpu_seconds", "-filter",
           "function!=clock_seconds"]
    assert names(profiled, *own, "-limit", "3") == ["shared_leaf", "with_inlined", "inlined_part"]
    assert names(profiled, "-cumulative-threshold-percent", "80") == ["shared_leaf", "with_inlined"]
    assert names(profiled, "-cumulative-threshold-percent", "80", "-s", "cpu time") == ["with_inlined", "shared_leaf"]
    assert names(profiled, "-S", "Function") == sorted(names(profiled), reverse=True)
    assert names(profiled, "-filter", "function=shared_leaf", "-s", "CPU Time", report="top-down")[-4::2] == ["light_caller",
                                                                                                              "heavy_caller"]
    assert names(profiled, "-cumulative-threshold-percent", "30", report="top-down")[-3:] == ["main", "heavy_caller",
                                                                                              "shared_leaf"]
    assert "inlined_part" not in names(profiled, "-inline-mode", "off", report="callstacks")
    assert list(profiled.rows("hotspots", "-column", "address,time")[0]) == ["Function", "CPU Time", "Start Address"]
    assert list(profiled.rows("callstacks", "-group-by", "module,function,callstack")[0])[:3] == ["Module", "Function",
                                                                                                  "Call Stack"]
    assert names(profiled, "-group-by", "thread", report="top-down")[1].startswith("app (TID: ")
    assert "Did you mean shared_leaf" in profiled("-R", "hotspots", "-filter", "function=shared_lef").err


def test_units_times_and_stack_modes(profiled):
    summary = profiled.summary()
    assert sum(row["CPU Time"] for row in profiled.rows("hotspots", "-show-as", "samples")) == summary["Sample Count"]
    assert sum(row["CPU Time"] for row in profiled.rows("hotspots", "-show-as", "percent")) == pytest.approx(100)
    cut = round(summary["Elapsed Time"] / 2, 3)
    early, late = (profiled.summary("-time-filter", span)["CPU Time"] for span in (f":{cut}", f"{cut}:"))
    assert 0 < early <= cut + summary["Sampling Interval"] and late > 0
    assert early + late == pytest.approx(summary["CPU Time"])
    heaviest = {mode: max((stacks := profiled.stacks("-call-stack-mode", mode)), key=stacks.get)
                for mode in ("all", "user-only", "user-plus-one")}
    assert heaviest["user-only"] == ("_start", "main", "heavy_caller", "shared_leaf")
    assert heaviest["user-plus-one"] == heaviest["all"][:2] + heaviest["user-only"][1:] != heaviest["all"]


def on_terminal(xprof, width, *words):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    process = xprof.start(*words, stdout=theirs)
    os.close(theirs)
    text = subprocess.run(["cat"], stdin=ours, capture_output=True, text=True).stdout
    os.close(ours)
    xprof.finish(process)
    return text.splitlines()


def test_a_terminal_gets_what_fits_and_a_pipe_gets_all(xprof):
    xprof(build("maze.cpp"), "600")
    for report in ("hotspots", "top-down", "callstacks"):
        lines = on_terminal(xprof, 70, "-R", report)
        assert max(map(len, lines)) <= 70 and "to fit" in "".join(lines[-2:])
    assert "folded" in on_terminal(xprof, 200, "-R", "top-down")[-1]
    assert "folded" not in xprof("-R", "top-down").out
    assert max(map(len, xprof("-R", "hotspots", "-report-width", "60").out.splitlines())) <= 60


@pytest.mark.clock
def test_comparison_and_gate(xprof):
    xprof("-r", "base", build("budget.c"), "0.25", "0.25")
    xprof("-r", "slow", build("budget.c", "-O1", name="rebuilt"), "0.25", "0.30")
    assert "grew from" in xprof("-R", "hotspots", "-r", "base", "-r", "slow", "-fail-on-regression", "5", status=4).err
    xprof("-r", "base", "-r", "slow", "-fail-on-regression", "15")
    xprof("-r", "slow", "-r", "base", "-fail-on-regression", "5")
    row = xprof.rows("hotspots", "-r", "base", "-r", "slow")[0]
    assert list(row) == ["Function", "Module", "Result 1:CPU Time", "Result 2:CPU Time", "Difference:CPU Time", "Beyond Noise"]
    assert row["Function"] == "suspect"
    for result, column, truth in [("base", "Result 1:CPU Time", 0.25), ("slow", "Result 2:CPU Time", 0.30)]:
        stacks = xprof.stacks("-r", result)
        assert_cpu_time(result, stacks.under("suspect") / 1e6, truth, 0.001, stretches=10)
        assert row[column] == pytest.approx(stacks.self_weight("suspect") / 1e6, abs=1e-6)
    assert row["Difference:CPU Time"] == pytest.approx(row["Result 1:CPU Time"] - row["Result 2:CPU Time"], abs=1e-6)
    tree = {row["Function Stack"]: row for row in xprof.rows("top-down", "-r", "base", "-r", "slow")}
    assert (tree["main"]["Beyond Noise"], tree["steady"]["Beyond Noise"]) == ("yes", "no")
    base, slow = (xprof.summary("-r", name)["CPU Time"] for name in ("base", "slow"))
    assert xprof.summary("-r", "base", "-r", "slow")["Difference:CPU Time"] == pytest.approx(base - slow, abs=1e-6)
    assert re.search(r";main;suspect \d+ \d+$", xprof("-R", "folded", "-r", "base", "-r", "slow").out, re.M)

    same = ["base"]
    while len(same) < 4:
        same.append(f"same{len(same)}")
        xprof("-r", same[-1], build("budget.c"), "0.25", "0.25")
    for first, second in itertools.combinations(same, 2):
        xprof("-R", "hotspots", "-r", first, "-r", second, "-fail-on-regression", "5")
    os.truncate(xprof.dir / "slow/stream-0.xps", 1000)
    xprof.refuses("-r", "base", "-r", "slow", "-fail-on-regression", "5", status=2, saying="incomplete")


def test_the_man_page_and_the_completion_have_every_option(xprof):
    options = set(re.findall(r"^  (-[a-z-]+)", xprof("-help").out, re.M))
    page = subprocess.run(["groff", "-man", "-Tascii", "-P-cbou", "-ww", BUILD / "share/man/man1/xprof.1"], capture_output=True,
                          text=True)
    assert page.stderr == "" and options <= set(re.findall(r"-[a-z-]+", page.stdout))

    def complete(*words):
        script = 'source "$0"; COMP_WORDS=(xprof "$@"); COMP_CWORD=$#; _xprof; echo "${COMPREPLY[@]}"'
        return run("bash", "-c", script, BUILD / "share/bash-completion/completions/xprof", *words).split()

    assert set(complete("-")) == options
    assert complete("-R", "top") == ["top-down"] and complete("-format", "=", "c") == ["csv"]
    assert complete("-knob", "dri") == ["driver="]

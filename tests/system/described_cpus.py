"""Targets that describe themselves as other CPUs, with counters that fire a known number of times per page fault.

The codes are the published ones, and the expected metrics were worked out by hand from the rates.
"""
import dataclasses
import shlex

from harness import build


@dataclasses.dataclass
class Cpu:
    cpuinfo: str
    counters: int
    rates: dict  # By perf's type, a colon, and the code in hex.
    exploration: dict
    memory: dict  # Rates of the columns of memory-access.
    events: dict = dataclasses.field(default_factory=dict)  # For sysfs.

    def options(self, directory, kernel="none", rotation=None, cpu_count=None, inner=()):
        """Runs the agent in a mount namespace of its own, where /proc and /sys tell of this CPU.

        `rotation` is for SCRIPTED_ROTATION, which `cpu_count` needs. `inner` is a command that wraps the agent alone."""
        pmu = directory / "devices" / ("armv8_pmuv3_0" if self.events else "cpu")
        files = {"type": "8" if self.events else "4", "format/event": "config:0-15", "caps/slots": "0x00000008"}
        files.update({f"events/{name}": f"event={code:#06x}" for name, code in self.events.items()})
        if self.events:
            files["cpus"] = "0-1023"
        for name, text in files.items():
            (pmu / name).parent.mkdir(parents=True, exist_ok=True)
            (pmu / name).write_text(text + "\n")
        (directory / "cpuinfo").write_text(self.cpuinfo)
        mounts = (f"mount --bind {directory}/cpuinfo /proc/cpuinfo; "
                  f'mount --bind {directory}/devices /sys/bus/event_source/devices; ')
        if cpu_count:
            (directory / "online").write_text(f"0-{cpu_count - 1}\n")
            mounts += f"mount --bind {directory}/online /sys/devices/system/cpu/online; "
        script = " ".join([str(self.counters), *(f"{code}={rate}" for code, rate in self.rates.items())])
        variables = [f"SCRIPTED_COUNTERS={script}", *([f"SCRIPTED_ROTATION={rotation}"] if rotation else [])]
        return ["-ssh-command", shlex.join(["env", *variables, "unshare", "-m", "sh", "-ec", mounts + 'exec "$@"', "sh",
                                            str(build("../tools/restrict.c")), kernel, *inner])]


def x86(vendor, family, model):
    return f"processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\nmodel name\t: Described\n"


GENERIC = {"0:0": 100000, "0:1": 50000, "0:2": 4000, "0:3": 1000}
INTEL_MEMORY = {"4:81d0": 20000, "4:82d0": 8000, "4:8d1": 2000, "4:20d1": 500, "4:c4": 10000, "4:c5": 500}
INTEL_RATIOS = {"CPI Rate": 2, "L1 Miss Ratio": 0.1, "Cache Miss Ratio": 0.25, "Branch Misprediction Ratio": 0.05,
                "DTLB Miss Ratio": 0.02}

CPUS = {
    "knights-corner": Cpu(
        x86("GenuineIntel", 11, 1), 2,
        {"0:0": 100000, "4:2a": 100000, "4:16": 25000, "4:2e": 40000, "4:2016": 10000, "4:2018": 40000, "4:28": 20000,
         "4:29": 1000, "4:20": 1000, "4:2": 800, "4:3a": 200, "4:12": 5000, "4:2b": 500, "4:0": 15000, "4:1": 5000,
         "4:10f6": 300, "4:10f7": 100, "4:10c4": 600, "4:10d7": 200, "4:10e7": 50},
        {"CPI Rate": 4, "L1 Hit Ratio": 0.9, "Estimated Latency Impact": 40, "Vectorization Intensity": 4,
         "L1 Compute to Data Access Ratio": 2, "L2 Compute to Data Access Ratio": 40, "L1 TLB Miss Ratio": 0.04,
         "L2 TLB Miss Ratio": 0.01, "L1 TLB misses per L2 TLB miss": 4},
        {"Loads": 15000, "Stores": 5000, "LLC Miss Count": 300}),
    "skylake": Cpu(
        x86("GenuineIntel", 6, 85), 6,
        {**GENERIC, **INTEL_MEMORY, "4:2c2": 120000, "4:19c": 80000, "4:10e": 140000, "4:10d": 5000, "4:e08": 400},
        {**INTEL_RATIOS, "Retiring": 30, "Front-End Bound": 20, "Bad Speculation": 10, "Back-End Bound": 40},
        {"Loads": 20000, "Stores": 8000, "LLC Miss Count": 500}),
    "sapphire-rapids": Cpu(
        x86("GenuineIntel", 6, 143), 8,
        {**GENERIC, **INTEL_MEMORY, "4:1a4": 600000, "4:2c2": 150000, "4:19c": 60000, "4:1ae": 180000, "4:1ad": 10000,
         "4:e12": 400},
        {**INTEL_RATIOS, "Retiring": 25, "Front-End Bound": 10, "Bad Speculation": 15, "Back-End Bound": 50},
        {"Loads": 20000, "Stores": 8000, "LLC Miss Count": 500}),
    "zen4": Cpu(
        x86("AuthenticAMD", 25, 17), 6,
        {**GENERIC, "4:c1": 180000, "4:1000001a0": 60000, "4:7aa": 210000, "4:100001ea0": 330000, "4:c2": 10000,
         "4:c3": 500, "3:0": 20000, "3:10000": 2000, "3:10003": 400, "4:129": 20000, "4:229": 8000},
        {**INTEL_RATIOS, "Retiring": 30, "Front-End Bound": 10, "Bad Speculation": 5, "Back-End Bound": 55},
        {"Loads": 20000, "Stores": 8000, "L2 Miss Count": 1000}),
    "neoverse": Cpu(
        "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd40\n", 6,
        {**GENERIC, "8:3a": 240000, "8:3b": 320000, "8:3f": 480000, "8:3e": 160000, "8:3d": 320000, "8:4": 20000,
         "8:3": 2000, "8:16": 4000, "8:17": 1000, "8:21": 10000, "8:22": 500, "8:25": 20000, "8:34": 400, "8:13": 30000,
         "8:37": 600},
        {"CPI Rate": 2, "Retiring": 30, "Front-End Bound": 20, "Bad Speculation": 10, "Back-End Bound": 40,
         "L1 Miss Ratio": 0.1, "L2 Miss Ratio": 0.25, "Branch Misprediction Ratio": 0.05, "DTLB Miss Ratio": 0.02},
        {"Memory Accesses": 30000, "LLC Miss Count": 600},
        {"op_retired": 0x3a, "op_spec": 0x3b, "stall_slot": 0x3f, "stall_slot_frontend": 0x3e, "stall_slot_backend": 0x3d,
         "l1d_cache": 4, "l1d_cache_refill": 3, "l2d_cache": 0x16, "l2d_cache_refill": 0x17, "br_retired": 0x21,
         "br_mis_pred_retired": 0x22, "l1d_tlb": 0x25, "dtlb_walk": 0x34, "mem_access": 0x13, "ll_cache_miss_rd": 0x37}),
}

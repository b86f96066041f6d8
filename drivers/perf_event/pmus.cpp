#include "drivers/perf_event/pmus.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "drivers/perf_event/perf_event.h"
#include "drivers/perf_event/perf_features.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

std::vector<SysfsFile> ReadSysfsFiles(const std::string& directory) {
  std::vector<SysfsFile> files;
  for (const std::string& name : ListDirectory(directory)) {
    if (Contains(name, ".")) continue;  // Such as an event's .scale and .unit.
    files.push_back({name, Trim(ReadSmallFile(directory + name))});
  }
  return files;
}

// The first CPU of each type of core that has an event of the group.
std::vector<int> CpusToTry(const EventGroup& group, const std::vector<int>& online) {
  std::vector<int> cpus;
  for (const EventSpec& event : group.events) {
    for (const EventCode& code : event.codes) {
      const int cpu =
          code.cpus.empty() ? online.at(0) : static_cast<int>(std::strtol(code.cpus.c_str(), nullptr, 10));
      if (std::count(cpus.begin(), cpus.end(), cpu) == 0) cpus.push_back(cpu);
    }
  }
  return cpus;
}

// The host knows which event this is about, and adds the remedy.
Problem Refusal(std::string cause) { return {std::move(cause), /*remedy=*/""}; }

Problem TryGroupOnCpu(const EventGroup& group, int cpu, const PerfFeatures& features) {
  std::vector<UniqueFd> opened;
  for (const EventSpec& event : group.events) {
    const EventCode* code = CodeFor(event, cpu);
    if (code == nullptr) continue;
    if (!event.user && !features.kernel_samples) {
      return Refusal(
          "it happens only in the kernel, which this user may not see (kernel.perf_event_paranoid is " +
          ParanoidLevel() + ")");
    }

    // Only the leader is disabled, because the kernel leaves disabled members out of its check.
    const bool is_leader = opened.empty();
    perf::Attr attr;
    if (is_leader) attr.flags |= perf::kDisabled | perf::kEnableOnExec;
    if (!features.kernel_samples) attr.flags |= perf::kUserCodeOnly;
    EncodeEvent(event, *code, attr);

    UniqueFd fd = OpenPerfEvent(attr, kCallingThread, cpu, is_leader ? kNoGroupLeader : opened.front().get());
    if (!fd && errno == ENOENT) return Refusal("this CPU has no such event");
    if (!fd) return Refusal("the kernel refuses it (" + ErrnoText(errno) + ")");
    opened.push_back(std::move(fd));
  }
  return {};
}

Problem TryGroup(const EventGroup& group, const std::vector<int>& online, const PerfFeatures& features) {
  if (features.unusable.failed()) return features.unusable;

  for (const int cpu : CpusToTry(group, online)) {
    Problem problem = TryGroupOnCpu(group, cpu, features);
    if (problem.failed()) return problem;
  }
  return {};
}

}  // namespace

std::vector<CorePmu> ReadCorePmus(const std::string& sysfs_devices) {
  std::vector<CorePmu> pmus;
  for (const std::string& name : ListDirectory(sysfs_devices)) {
    const std::string directory = sysfs_devices + "/" + name + "/";
    CorePmu pmu;
    pmu.name = name;
    pmu.cpus = Trim(ReadSmallFile(directory + "cpus"));
    // PMUs outside the cores have a file `cpumask` instead.
    if (name != "cpu" && pmu.cpus.empty()) continue;

    pmu.type = static_cast<uint32_t>(ReadNumber(directory + "type", /*fallback=*/perf::kTypeRaw));
    pmu.formats = ReadSysfsFiles(directory + "format/");
    pmu.events = ReadSysfsFiles(directory + "events/");
    const std::string slots = ReadSmallFile(directory + "caps/slots");
    pmu.slots = static_cast<uint32_t>(std::strtoul(slots.c_str(), nullptr, /*base=*/0));
    pmus.push_back(std::move(pmu));
  }
  return pmus;
}

const EventCode* CodeFor(const EventSpec& event, int cpu) {
  for (const EventCode& code : event.codes) {
    const std::vector<int> cpus = ParseCpuList(code.cpus);
    if (cpus.empty() || std::count(cpus.begin(), cpus.end(), cpu) > 0) return &code;
  }
  return nullptr;
}

void EncodeEvent(const EventSpec& event, const EventCode& code, perf::Attr& attr) {
  attr.type = code.type;
  attr.config = code.config;
  attr.config1 = code.config1;
  attr.config2 = code.config2;
  attr.period = event.metric.period;
  attr.flags |= (event.precise * uint64_t{perf::kPreciseUnit}) & perf::kPreciseMask;
  if (!event.user) attr.flags |= perf::kExcludeUser;
  if (!event.kernel) attr.flags |= perf::kUserCodeOnly;
}

TryGroupsReply TryEventGroups(const std::vector<EventGroup>& groups) {
  const PerfFeatures features = ProbePerfFeatures();
  const std::vector<int> online = OnlineCpus();
  TryGroupsReply reply;
  for (const EventGroup& group : groups) reply.refusals.push_back(TryGroup(group, online, features));
  return reply;
}

}  // namespace xprof

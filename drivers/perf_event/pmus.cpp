#include "drivers/perf_event/pmus.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "drivers/perf_event/perf_event.h"
#include "drivers/perf_event/perf_features.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

std::vector<SysfsFile> ReadEntries(const std::string& directory) {
  std::vector<SysfsFile> entries;
  for (const std::string& name : ListDirectory(directory)) {
    if (!Contains(name, "."))
      entries.push_back({name, Trim(ReadSmallFile(directory + name))});  // Not .scale or .unit.
  }
  return entries;
}

std::string TryOnCpu(const EventGroup& group, int cpu, bool may_see_kernel) {
  std::vector<UniqueFd> opened;
  for (const EventSpec& event : group.events) {
    const EventCode* code = CodeFor(event, cpu);
    if (code == nullptr) continue;
    if (!event.user && !may_see_kernel)
      return "it happens only in the kernel, which this user may not see (kernel.perf_event_paranoid is " +
             ParanoidLevel() + ")";
    perf::Attr attr;
    // The kernel leaves disabled members out of its check.
    attr.flags = (opened.empty() ? uint64_t{perf::kDisabled | perf::kEnableOnExec} : 0) |
                 (may_see_kernel ? 0 : perf::kExcludeKernel | perf::kExcludeHypervisor);
    Encode(event, *code, attr);
    opened.push_back(OpenPerfEvent(attr, 0, cpu, opened.empty() ? -1 : opened[0].get()));
    if (!opened.back())
      return errno == ENOENT ? "this CPU has no such event"
                             : "the kernel refuses it (" + ErrnoText(errno) + ")";
  }
  return {};
}

}  // namespace

std::vector<CorePmu> ReadCorePmus(const std::string& sysfs_devices) {
  std::vector<std::string> names = ListDirectory(sysfs_devices);
  std::sort(names.begin(), names.end());
  std::vector<CorePmu> pmus;
  for (const std::string& name : names) {
    const std::string directory = sysfs_devices + "/" + name + "/";
    const std::string cpus =
        Trim(ReadSmallFile(directory + "cpus"));  // PMUs outside the cores have a cpumask instead.
    if (name != "cpu" && cpus.empty()) continue;
    pmus.push_back(
        {name, static_cast<uint32_t>(ReadNumber(directory + "type", perf::kTypeRaw)), cpus,
         ReadEntries(directory + "format/"), ReadEntries(directory + "events/"),
         static_cast<uint32_t>(std::strtoul(ReadSmallFile(directory + "caps/slots").c_str(), nullptr, 0))});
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

void Encode(const EventSpec& event, const EventCode& code, perf::Attr& attr) {
  attr.type = code.type;
  attr.config = code.config;
  attr.config1 = code.config1;
  attr.config2 = code.config2;
  attr.period = event.metric.period;
  attr.flags |= (event.precise & 3) * uint64_t{perf::kPreciseUnit};
  if (!event.user) attr.flags |= perf::kExcludeUser;
  if (!event.kernel) attr.flags |= perf::kExcludeKernel | perf::kExcludeHypervisor;
}

TryGroupsReply JudgeGroups(const std::vector<EventGroup>& groups) {
  const PerfFeatures features = ProbePerfFeatures();
  const std::vector<int> online = OnlineCpus();
  TryGroupsReply verdict;
  for (const EventGroup& group : groups) {
    std::string refusal = features.unusable.what;
    std::vector<int> cpus;  // One of each type.
    for (const EventSpec& event : group.events) {
      for (const EventCode& code : event.codes) {
        const int cpu =
            code.cpus.empty() ? online.at(0) : static_cast<int>(std::strtol(code.cpus.c_str(), nullptr, 10));
        if (std::count(cpus.begin(), cpus.end(), cpu) == 0) cpus.push_back(cpu);
      }
    }
    for (const int cpu : cpus) {
      if (refusal.empty()) refusal = TryOnCpu(group, cpu, features.kernel_samples);
    }
    verdict.refusals.push_back({refusal});
  }
  return verdict;
}

}  // namespace xprof

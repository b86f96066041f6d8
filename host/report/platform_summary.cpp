#include "host/report/platform_summary.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <set>

#include "host/base/escape.h"
#include "host/report/titles.h"
#include "target/base/posix.h"
#include "target/base/text.h"

namespace xprof {
namespace {

Cell UtcTime(uint64_t unix_ns) {
  if (unix_ns == 0) return Cell::Text(kUnknownName);
  const auto seconds = static_cast<time_t>(unix_ns / kSecond);
  return Cell::Text(fmt::format("{:%H:%M:%S %d/%m/%Y} UTC", fmt::gmtime(seconds)));
}

std::string HostNames(const Profile& profile) {
  constexpr size_t kMostNames = 8;
  std::set<std::string> hosts;
  for (const StreamInfo& stream : profile.streams) hosts.insert(stream.description.host);
  hosts.erase("");

  std::vector<std::string> names(hosts.begin(), hosts.end());
  if (names.size() > kMostNames) {
    names.resize(kMostNames);
    names.push_back(fmt::format("and {} more", hosts.size() - kMostNames));
  }
  return Join(names, ", ");
}

const StreamInfo& FirstDescribedStream(const Profile& profile) {
  for (const StreamInfo& stream : profile.streams) {
    if (stream.IsDescribed()) return stream;
  }
  return profile.streams.front();
}

void AddOrigins(const Manifest& manifest, Outline& outline) {
  if (manifest.origins.empty()) return;
  std::vector<std::string> names;
  names.reserve(manifest.origins.size());
  for (const Origin& origin : manifest.origins) names.push_back(origin.name);
  outline.AddItem("Merged From", Cell::Text(Join(names, ", ")));
}

void AddVectors(const StreamRecord& machine, Outline& outline) {
  const bool is_known = !machine.vector_set.empty();
  outline.AddDetail("Vector Instruction Set",
                    is_known ? Cell::Text(machine.vector_set) : Cell::Unavailable());
  Outline::Entry& width = outline.AddDetail(
      "Vector Register Width", is_known ? Cell::Count(machine.vector_bits) : Cell::Unavailable());
  if (is_known) width.value_for_people = fmt::format("{} bits", machine.vector_bits);
}

void AddCpu(const StreamRecord& machine, Outline& outline) {
  outline.AddItem(title::kCpu);
  outline.AddDetail(title::kName, Cell::Text(machine.cpu_name));
  outline.AddDetail(title::kArchitecture, Cell::Text(machine.architecture));
  if (machine.cpu_hertz != 0) {
    Outline::Entry& frequency = outline.AddDetail("Frequency", Cell::Count(machine.cpu_hertz));
    frequency.value_for_people = fmt::format("{:.3f} GHz", static_cast<double>(machine.cpu_hertz) / 1e9);
  }
  outline.AddDetail(title::kCpuCount, Cell::Count(machine.cpu_count));
  AddVectors(machine, outline);
}

}  // namespace

void AddPlatformSummary(const Profile& profile, Outline& outline) {
  if (profile.streams.empty()) return;
  const StreamRecord& machine = FirstDescribedStream(profile).description;

  outline.AddSection("Collection and Platform Info");
  Outline::Entry& command =
      outline.AddItem("Application Command Line", Cell::Text(ShellCommand(machine.command)));
  command.role = Outline::Role::kCommandLine;
  outline.AddItem(title::kOperatingSystem, Cell::Text(machine.operating_system));
  outline.AddItem(title::kComputerName, Cell::Text(HostNames(profile)));
  Outline::Entry& size = outline.AddItem("Result Size", Cell::Count(profile.size_bytes));
  size.value_for_people = fmt::format("{:.1f} KB", static_cast<double>(profile.size_bytes) / 1e3);
  outline.AddItem("Collection start time", UtcTime(profile.StartUnixNs()));
  outline.AddItem("Collection stop time", UtcTime(profile.EndUnixNs()));
  outline.AddItem(title::kCollectorType, Cell::Text(machine.driver));
  AddOrigins(profile.manifest, outline);

  std::vector<const StreamRecord*> cpus = profile.DistinctCpus();
  if (cpus.empty()) cpus.push_back(&machine);
  for (const StreamRecord* cpu : cpus) AddCpu(*cpu, outline);
}

}  // namespace xprof

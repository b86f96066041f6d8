#include "host/load/device_names.h"

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

#include "target/base/text.h"

namespace xprof {
namespace {

using DeviceFacts = std::vector<std::string>;

// Its name, and then all else that may tell it apart, with what a user knows best first.
DeviceFacts FactsOf(const DeviceInfo& device) {
  const DeviceIdentity& identity = device.identity;
  const std::string tile = identity.tile >= 0 ? fmt::format("tile {}", identity.tile) : "";
  const std::string platform = fmt::format("platform {}", identity.platform);
  const std::string index = fmt::format("#{}", identity.index);
  return {device.runtime_name, device.host, identity.bus_address, tile, identity.uuid, platform, index};
}

// Counts the devices whose facts start in each way.
std::map<DeviceFacts, size_t> CountByLeadingFacts(const std::vector<DeviceInfo>& devices) {
  std::map<DeviceFacts, size_t> counts;
  for (const DeviceInfo& device : devices) {
    DeviceFacts leading;
    for (const std::string& fact : FactsOf(device)) {
      leading.push_back(fact);
      ++counts[leading];
    }
  }
  return counts;
}

// A fact goes into the name only if it rules out a device that the facts before it did not.
std::string DistinctName(const DeviceInfo& device, const std::map<DeviceFacts, size_t>& counts) {
  std::vector<std::string> telling;
  DeviceFacts leading;
  size_t count_before = 0;
  for (const std::string& fact : FactsOf(device)) {
    leading.push_back(fact);
    const size_t count = counts.at(leading);
    if (count < count_before && !fact.empty()) telling.push_back(fact);
    count_before = count;
  }
  if (telling.empty()) return device.runtime_name;
  return fmt::format("{} ({})", device.runtime_name, Join(telling, ", "));
}

}  // namespace

void NameDevices(Profile& profile) {
  const std::map<DeviceFacts, size_t> counts = CountByLeadingFacts(profile.devices);
  for (DeviceInfo& device : profile.devices) device.name = DistinctName(device, counts);

  for (LabelSet& set : profile.label_sets) {
    if (set.device == kNoDevice) continue;
    for (Label& entry : set.labels) {
      if (entry.key == label::kDevice) entry.value = profile.devices[set.device].name;
    }
  }
}

}  // namespace xprof

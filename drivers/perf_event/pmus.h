// What the CPU's performance monitoring units (PMUs) are, and which events they take.
#pragma once

#include <string>
#include <vector>

#include "drivers/perf_format/perf_abi.h"
#include "target/link/messages.h"

namespace xprof {

// One for each type of core. Kernels before 3.4 list one without formats, or none.
std::vector<CorePmu> ReadCorePmus(const std::string& sysfs_devices);

// Null when that CPU lacks the event.
const EventCode* CodeFor(const EventSpec& event, int cpu);
// Sets what is counted, in which modes, and the period. The other flags of `attr` stay.
void EncodeEvent(const EventSpec& event, const EventCode& code, perf::Attr& attr);

// Opens each group on this process. The kernel refuses one that could never be on the counters.
TryGroupsReply TryEventGroups(const std::vector<EventGroup>& groups);

}  // namespace xprof

// Targets as their agents would describe them, and kernels that take or refuse groups of events.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "host/pmu/event_plan.h"

namespace xprof {

inline TargetInfo X86Target(const std::string& vendor, int family, int model) {
  TargetInfo target;
  target.cpuinfo = "vendor_id\t: " + vendor + "\ncpu family\t: " + std::to_string(family) +
                   "\nmodel\t\t: " + std::to_string(model) + "\n";
  return target;
}

inline TargetInfo SkylakeTarget() { return X86Target("GenuineIntel", 6, 0x55); }
inline TargetInfo KnightsCornerTarget() { return X86Target("GenuineIntel", 11, 1); }
inline TargetInfo Zen3Target() { return X86Target("AuthenticAMD", 0x19, 1); }

// It has every event of the Arm top-down formulas. `slots` is zero where the kernel does not tell.
inline TargetInfo ArmTarget(uint32_t slots) {
  CorePmu pmu;
  pmu.name = "armv8_pmuv3";
  pmu.type = 8;
  pmu.cpus = "0-3";
  pmu.formats = {{"event", "config:0-15"}, {"long", "config1:0"}};
  pmu.events = {{"op_retired", "event=0x3a"},
                {"op_spec", "event=0x3b"},
                {"stall_slot_backend", "event=0x3d"},
                {"stall_slot_frontend", "event=0x3e"},
                {"stall_slot", "event=0x3f"}};
  pmu.slots = slots;

  TargetInfo target;
  target.cpuinfo = "CPU implementer\t: 0x41\n";
  target.core_pmus = {pmu};
  return target;
}

// Refuses a group that outnumbers the counters, or that has one of the missing events.
inline TryGroups KernelWithCounters(size_t counter_count, const std::set<std::string>& missing = {}) {
  return [=](const std::vector<EventGroup>& groups) {
    std::vector<GroupRefusal> refusals;
    for (const EventGroup& group : groups) {
      GroupRefusal refusal;
      if (group.events.size() > counter_count) refusal = "too many events";
      for (const EventSpec& event : group.events) {
        if (missing.contains(event.metric.name)) refusal = "this CPU has no such event";
      }
      refusals.push_back(refusal);
    }
    return refusals;
  };
}

inline EventPlan PlanEventsFor(const EventRequest& request, const TargetInfo& target,
                               const TryGroups& kernel) {
  MetricIds ids;
  return PlanEvents(request, target, kernel, ids);
}

}  // namespace xprof

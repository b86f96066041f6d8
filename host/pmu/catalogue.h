// Looks up the names of events for one target.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/pmu/cpu_family.h"
#include "host/pmu/event.h"
#include "host/pmu/generic_events.h"

namespace xprof {

// Knows perf's generic names, raw codes, the names in the target's sysfs, and libpfm4's table for the
// target's CPU. Whether the target can really count an event is for its kernel to say.
class Catalogue {
 public:
  explicit Catalogue(const TargetInfo& target);

  const CpuModel& cpu() const { return cpu_; }

  // Takes NAME[:MODIFIER]... Throws a usage error for a modifier that is wrong.
  Event Find(const std::string& text) const;
  std::vector<EventDescription> KnownEvents() const;

 private:
  Event FindWithoutModifiers(const std::string& name) const;
  void UseGenericEvent(const GenericEvent& generic, Event& event) const;
  void UseGenericEventOfRole(Event& event) const;
  // One code for each PMU that has an event of that name.
  std::vector<EventCode> NativeCodes(const std::string& name) const;
  std::optional<EventCode> NativeCode(const CorePmu& pmu, const std::string& name) const;

  CpuModel cpu_;
  std::vector<CorePmu> pmus_;  // One for each type of core, and never empty.
};

}  // namespace xprof

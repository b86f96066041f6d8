// The names of events on one target.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/pmu/cpu_family.h"

namespace xprof {

enum class EventRole : uint8_t { kOther, kCycles, kInstructions };

struct Event {
  EventSpec spec;  // No codes when the name is unknown.
  EventRole role = EventRole::kOther;
  bool has_own_period = false;
  std::string note;
};

class Catalogue {
 public:
  explicit Catalogue(const TargetInfo& target);

  const CpuModel& cpu() const { return cpu_; }

  // Takes NAME[:modifier]... Throws a usage error for a modifier that is wrong.
  Event Find(const std::string& text) const;
  // Names, with their descriptions. Whether the target can count one is for its kernel to say.
  std::vector<Label> Names() const;

 private:
  std::vector<EventCode> NativeCodes(const std::string& name) const;
  std::vector<EventCode> GenericCodes(uint32_t type, uint64_t config) const;
  void ApplyModifier(const std::string& modifier, Event& event) const;

  CpuModel cpu_;
  std::vector<CorePmu> pmus_;
};

// Splits at the commas that are outside pmu/.../ terms.
std::vector<std::string> SplitEventList(const std::string& text);

}  // namespace xprof

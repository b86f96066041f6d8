// What is known of events whatever the CPU: perf's generic names, and what the name of another event implies.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "host/pmu/event.h"

namespace xprof {

// An event that the kernel counts itself, or maps to one of the CPU's own.
struct GenericEvent {
  std::string_view name;
  uint32_t type = 0;
  uint64_t config = 0;
  uint64_t period = 0;
  std::string_view description;
  bool is_kernel_only = false;
};

std::span<const GenericEvent> GenericEvents();

// These take a name in any letter case. The first gives null if it is not a generic one.
const GenericEvent* FindGenericEvent(const std::string& name);
EventRole RoleOfEvent(const std::string& name);
uint64_t DefaultPeriodOf(const std::string& name);

}  // namespace xprof

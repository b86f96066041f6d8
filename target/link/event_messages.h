// Hardware and software events, and the messages by which the host tries them on a target's kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "target/base/problem.h"
#include "target/format/fields.h"
#include "target/format/metrics.h"

namespace xprof {

// An event as perf_event_open takes it, for the cores of one type.
struct EventCode {
  uint32_t type = 0;
  uint64_t config = 0;
  uint64_t config1 = 0;
  uint64_t config2 = 0;
  std::string cpus;  // A list such as 0-7,16; empty for all.
  XPROF_FIELDS(type, config, config1, config2, cpus)
};

struct EventSpec {
  MetricRecord metric;
  std::vector<EventCode> codes;  // One for each type of core that has the event.
  bool user = true;              // It counts in user mode.
  bool kernel = true;            // It counts in kernel mode, where that is allowed.
  uint8_t precise = 0;           // perf_event's precise_ip.
  XPROF_FIELDS(metric, codes, user, kernel, precise)
};

// Events that are on the counters together or not at all.
struct EventGroup {
  std::vector<EventSpec> events;
  uint32_t turn = 0;  // The groups of one turn fit on the counters together. Turns are numbered from zero.
  XPROF_FIELDS(events, turn)
};

// Answered by a TryGroupsReply.
struct TryGroupsRequest {
  static constexpr uint32_t kType = 13;
  std::vector<EventGroup> groups;
  XPROF_FIELDS(groups)
};

struct TryGroupsReply {
  static constexpr uint32_t kType = 14;
  std::vector<Problem> refusals;  // One for each group, which has not failed if the kernel opens it.
  XPROF_FIELDS(refusals)
};

}  // namespace xprof

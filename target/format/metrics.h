// What a stream measures: its metrics, their counted totals, and the formulas over them.
// The numbers of the enums and the order of the fields are part of the format (docs/result-format.md).
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "target/format/fields.h"

namespace xprof {

enum class Unit : uint8_t {
  kNanoseconds = 0,
  kEvents = 1,
  kBytes = 2,
  kMillionths = 3,  // Of a whole. Only counters have this unit, and the next two.
  kHertz = 4,
  kBytesPerSecond = 5,
};

// What a metric means. Code finds a metric by its role, and never by the title of its column.
enum class MetricRole : uint8_t {
  kOther = 0,  // Known only by its name.
  kEvent = 1,  // An event of a PMU or of the kernel. Its name says which one.
  kCpuTime = 2,
  kThreadHoldTime = 3,  // How long the agent held threads stopped, to read their deep stacks.
  kWaitTime = 4,
  kWaitCount = 5,
  kPreemptionTime = 6,  // A thread was ready to run and had no CPU.
  kCallCount = 7,       // Calls of a hot function, counted with breakpoints.
  kDeviceTime = 8,      // A kernel or a transfer ran on a device.
  kTransferBytes = 9,
  kHostApiTime = 10,  // A thread was inside a call of OpenCL or Level Zero.
  kTaskTime = 11,     // A thread was inside a task that the app named through ITT.
  kTaskCount = 12,
  kDeviceIdleTime = 13,  // No stream has it. A reader works it out, and puts it on the host's stacks.

  // Samples of a GPU's execution units, by instruction.
  kGpuActiveSamples = 14,
  kGpuStallSamples = 15,
  kGpuStallReason = 16,  // The part of the stall samples that has one reason. Its name says which.

  // A GPU's counters.
  kGpuActiveShare = 17,  // Of the execution units' time, like the next two.
  kGpuStalledShare = 18,
  kGpuIdleShare = 19,
  kGpuOccupancy = 20,  // The share of their thread slots that is taken.
  kGpuFrequency = 21,
  kGpuMemoryReads = 22,
  kGpuMemoryWrites = 23,
};

// How the values of a metric are stored, and so which reports can show it.
enum class MetricKind : uint8_t {
  kOrdinary = 0,     // Its samples or slices have stacks.
  kCountedOnly = 1,  // It has a total and no samples.
  kCopy = 2,         // A second count of an event, in the group of a ratio. It has no column.
  kPerFunction = 3,  // One sample for each function that it is known for, with no callers.
  kSpan = 4,  // A stretch of a thread's time that the app has named. Its labels apply to the samples inside.
  kCounter = 5,  // A value over time on a track, with no stack.
};

// How several values of a metric become one. The weights of samples and slices are always summed.
enum class Aggregation : uint8_t {
  kSum = 0,
  kMean = 1,  // Weighted by how long each value held.
  kMax = 2,
  kLast = 3,
};

// Declares a metric. A later record with the same id replaces an earlier one.
struct MetricRecord {
  static constexpr uint32_t kType = 3;
  uint32_t id = 0;
  std::string name;  // Where the reader knows a title for the role, that title replaces it.
  Unit unit = Unit::kNanoseconds;
  uint64_t period = 0;  // The nominal weight of one sample. See IsSampled().
  MetricKind kind = MetricKind::kOrdinary;
  MetricRole role = MetricRole::kOther;
  std::string title;  // For an event whose column is not named after it.
  Aggregation aggregation = Aggregation::kSum;
  // For an event: it is sampled by an interrupt, and not by a fault or by a precise counter.
  bool is_imprecise = false;
  XPROF_FIELDS(id, name, unit, period, kind, role, title, aggregation, is_imprecise)

  // Whether one occurrence in many is recorded. Otherwise each one is traced, or they are only counted.
  bool IsSampled() const { return period != 0; }
  bool IsEvent() const { return role == MetricRole::kEvent; }
  // Whether its samples may land past the instruction that they are about.
  bool HasSkid() const { return IsSampled() && (role == MetricRole::kCpuTime || is_imprecise); }
  // Such a sample stands for all that were taken at one instruction in a while, so it has no period.
  bool IsOfGpuInstructions() const {
    return role == MetricRole::kGpuActiveSamples || role == MetricRole::kGpuStallSamples ||
           role == MetricRole::kGpuStallReason;
  }
  // Whether its samples say which instruction was running.
  bool HasInstructions() const { return IsSampled() || IsOfGpuInstructions(); }
};

// What all metrics of one role have in common.
struct RoleInfo {
  MetricRole role;
  const char* title;
  Unit unit;
  MetricKind kind;
  // A slice's length counts for its own metric. These two roles, unless they are kOther, get one for the
  // slice itself and its bytes.
  MetricRole count_role;
  MetricRole bytes_role;
};

// Null for kOther, kEvent and kGpuStallReason, whose metrics differ from each other, and for a role of a
// later version.
const RoleInfo* FindRole(MetricRole role);

// The title of a role's column. FindRole() must know the role.
const char* TitleOf(MetricRole role);

// The metric that has this role. FindRole() must know the role.
MetricRecord MakeMetric(MetricRole role, uint32_t id, uint64_t period = 0);

// The metric of an event, such as cache-misses.
MetricRecord MakeEventMetric(std::string name, uint32_t id, uint64_t period = 0);

// The name of the metric of a stall reason is this and the reason, as in "Stall:Send".
constexpr const char* kStallReasonPrefix = "Stall:";
MetricRecord MakeStallReasonMetric(const std::string& reason, uint32_t id);

// The one id that the format fixes, so that CPU time stays readable when its declaration is lost.
constexpr uint32_t kCpuTimeMetric = 0;

// Hands out all other metric ids of a run. The host's plan starts one. The agent starts another, lets it skip
// the ids of the plan, and shares it among its sources of data. Any thread may use it.
class MetricIds {
 public:
  uint32_t Next() { return ++highest_; }
  // No later id will be this one or a lower one.
  void SkipPast(uint32_t id);

 private:
  std::atomic<uint32_t> highest_{kCpuTimeMetric};
};

// The total of a metric so far, counted and not sampled. A later record replaces an earlier one. For an event
// that was multiplexed, a reader scales the total and the stream's weights by enabled over running.
struct TotalRecord {
  static constexpr uint32_t kType = 4;
  uint32_t metric = 0;
  uint64_t total = 0;
  uint64_t enabled_ns = 0;
  uint64_t running_ns = 0;
  XPROF_FIELDS(metric, total, enabled_ns, running_ns)
};

// A value derived from metrics. It holds for the target that wrote it, in all runs of the app there.
struct FormulaRecord {
  static constexpr uint32_t kType = 17;
  std::string name;
  // Numbers, the operators + - * /, and the names of events. Empty when the target lacks one of the events.
  std::vector<std::string> postfix;
  bool is_percent = false;
  std::string limit;  // Such as "> 20"; empty when there is none.
  std::string advice;
  XPROF_FIELDS(name, postfix, is_percent, limit, advice)
};

}  // namespace xprof

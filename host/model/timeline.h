// The data of a profile: samples, slices and counters, and the threads, devices and queues that they are of.
// Their times are on their own stream's clock; Profile gives them on the result's.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/model/metric_info.h"
#include "target/format/records.h"

namespace xprof {

// How much of a result is kept in memory.
enum class Detail : uint8_t {
  kEverySample,
  // The unlabelled samples of each thread and stack become one, whose time and CPU mean nothing. Only the
  // slices on queues are kept; the others still count through their samples.
  kSums,
};

// From and until, on the result's clock.
struct TimeRange {
  uint64_t from_ns = 0;
  uint64_t until_ns = UINT64_MAX;

  bool Contains(uint64_t time_ns) const { return time_ns >= from_ns && time_ns < until_ns; }
};

struct ThreadInfo {
  uint32_t stream = 0;
  uint32_t process = 0;
  ThreadRecord record;
};

constexpr uint32_t kNoDevice = UINT32_MAX;

// One device of one host, however many processes and streams have used it.
struct DeviceInfo {
  std::string host;
  std::string runtime_name;
  DeviceIdentity identity;
  std::string name;  // For reports: the runtime's, and where devices share that, what tells them apart.
  uint32_t track = 0;
};

struct TrackInfo {
  TrackKind kind = TrackKind::kThread;
  uint32_t thread = 0;          // For kThread.
  uint32_t device = kNoDevice;  // For kDevice and kQueue.
  std::string queue;            // For kQueue: its number within the process.
  uint32_t pid = 0;             // For kQueue.
};

struct LabelSet {
  std::vector<Label> labels;
  uint32_t device = kNoDevice;  // The one that the labelled calls gave work to.

  auto begin() const { return labels.begin(); }
  auto end() const { return labels.end(); }
};

// A weight on a stack. Queries add up nothing else, so a slice has a sample for each metric that it counts
// for.
struct Sample {
  uint64_t time_ns = 0;
  uint64_t weight = 0;
  uint32_t stack = 0;
  uint32_t thread = 0;
  uint32_t labels = kNoLabels;
  uint16_t cpu = 0;
  MetricIndex metric = 0;
  StackEnd end = StackEnd::kComplete;
  uint32_t count = 1;  // How many recorded samples this one stands for. None for StackEnd::kNotSampled.
};

// A stretch of time on a track: a wait, a task, an API call, a kernel or a transfer.
//
// There may be millions, so a slice does not repeat what its first sample has: that sample's time is the
// start, its weight the length, and its stack and labels are the slice's. The samples of the slice's count
// and bytes follow it directly.
struct Slice {
  uint32_t sample = 0;
  uint32_t track = 0;
  // For a slice on a queue: when the sample's thread began the call that caused it.
  uint64_t cause_time_ns = kNoTime;
};

// It holds until the next reading of its metric and track, or else until its stream ends.
struct CounterReading {
  uint64_t time_ns = 0;
  int64_t value = 0;
  uint32_t stream = 0;
  uint32_t track = 0;
  MetricIndex metric = 0;
};

}  // namespace xprof

// The three kinds of data in a stream, and the tracks that they lie on. A sample is a weight on a stack, a
// slice has a start and a length, and a counter is a value over time.
// The numbers of the enums and the order of the fields are part of the format (docs/result-format.md).
//
// Each of the three begins with a time step: its time less that of the sample, slice or counter before it in
// the chunk, or less zero for the first.
#pragma once

#include <cstdint>
#include <string>

#include "target/format/code.h"
#include "target/format/fields.h"

namespace xprof {

// A weight on the stack that a thread had at one instant.
struct SampleRecord {
  static constexpr uint32_t kType = 11;
  int64_t time_step_ns = 0;
  uint32_t stack = 0;
  uint32_t thread = 0;
  uint32_t cpu = 0;
  uint32_t metric = 0;
  uint64_t weight = 0;
  StackEnd end = StackEnd::kComplete;
  uint32_t labels = 0;
  XPROF_FIELDS(time_step_ns, stack, thread, cpu, metric, weight, end, labels)
};

// Tells a device from the others of its host. Processes and APIs that see the same device give the same one.
struct DeviceIdentity {
  std::string uuid;         // In hexadecimal. Empty when the runtime gives none, like the next.
  std::string bus_address;  // PCI's, as in 0000:3a:00.0.
  int64_t tile = -1;        // Negative for a whole device.
  uint32_t index = 0;       // Among the devices that are equal in all the above and in name. Mostly zero.
  // The index of its OpenCL platform or Level Zero driver. It is set only without a UUID and an address.
  uint32_t platform = 0;
  XPROF_FIELDS(uuid, bus_address, tile, index, platform)
};

enum class TrackKind : uint8_t { kThread = 0, kDevice = 1, kQueue = 2 };

// In a slice, this id stands for the track of the slice's own thread, which needs no record.
constexpr uint32_t kOwnThreadTrack = 0;

// A line of the timeline. Its id holds for the whole stream, and it is declared before its first use.
struct TrackRecord {
  static constexpr uint32_t kType = 22;
  uint32_t id = 0;
  TrackKind kind = TrackKind::kThread;
  uint32_t parent = 0;    // For kThread, the id of the thread. For kQueue, the track of the device.
  std::string name;       // For kDevice, the runtime's name for it. For kQueue, its number in the process.
  uint32_t pid = 0;       // For kQueue: the process that made it.
  DeviceIdentity device;  // For kDevice. Its host is the stream's.
  XPROF_FIELDS(id, kind, parent, name, pid, device)
};

// A stretch of time: a wait, a task, an API call, a kernel or a transfer. Its time is its start.
//
// Its length counts for `metric`, on `stack`. The metric's role says whether the slice itself and its bytes
// count for further metrics (see RoleInfo), so a wait or a transfer is one record.
struct SliceRecord {
  static constexpr uint32_t kType = 23;
  int64_t time_step_ns = 0;
  uint32_t stack = 0;
  uint64_t length_ns = 0;
  uint32_t thread = 0;  // For a slice on a queue, the thread whose call caused it.
  uint32_t cpu = 0;
  uint32_t metric = 0;
  StackEnd end = StackEnd::kComplete;
  uint32_t labels = 0;
  uint32_t track = kOwnThreadTrack;
  uint64_t bytes = 0;
  uint64_t since_cause_ns = 0;  // For a slice on a queue: from the start of that call to its own start.
  XPROF_FIELDS(time_step_ns, stack, length_ns, thread, cpu, metric, end, labels, track, bytes, since_cause_ns)
};

// One reading of a metric of the kind kCounter. It holds until the next reading of that metric and track.
struct CounterRecord {
  static constexpr uint32_t kType = 24;
  int64_t time_step_ns = 0;
  uint32_t track = 0;
  uint32_t metric = 0;
  int64_t value = 0;
  XPROF_FIELDS(time_step_ns, track, metric, value)
};

}  // namespace xprof

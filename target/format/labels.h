// Labels: pairs of text that say what a traced call or a task was. Their keys and the values named here are
// stored in results, so they are part of the format (docs/result-format.md).
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/format/fields.h"

namespace xprof {

struct Label {
  std::string key;
  std::string value;
  XPROF_FIELDS(key, value)
};

// The id of the empty set, which needs no record.
constexpr uint32_t kNoLabels = 0;

// A set of labels that many samples or slices share. Its id holds within one epoch.
struct LabelsRecord {
  static constexpr uint32_t kType = 10;
  uint32_t id = 0;
  std::vector<Label> labels;
  // The track of the queue that the labelled calls put their work on, or zero. It ties a call to its device.
  // A GPU's samples know no queue, and have the track of the device itself.
  uint32_t queue_track = 0;
  XPROF_FIELDS(id, labels, queue_track)
};

namespace label {

// Of a call of OpenCL or Level Zero, and of the work that it starts.
constexpr const char* kComputingTask = "computing-task";  // The kernel's name, or else the call's.
constexpr const char* kPurpose = "purpose";               // One of the values in `purpose` below.
constexpr const char* kDevice = "device";                 // The name that the runtime gives it.
constexpr const char* kQueue = "queue";                   // Its number within the process.
// Of work that ran, and has no time of its own, so that its slices have no length. See `untimed` below.
constexpr const char* kUntimed = "untimed";

// Of a kernel's launch.
constexpr const char* kGlobalSize = "global";
constexpr const char* kLocalSize = "local";
constexpr const char* kBuild = "build";  // A hash of the program and its options.
constexpr const char* kBuildOptions = "options";
constexpr const char* kKernelSymbol = "symbol";  // A reader moves a mangled name here.
constexpr const char* kSimdWidth = "simd-width";
constexpr const char* kPrivateMemory = "private-memory";  // In bytes, like the next two.
constexpr const char* kLocalMemory = "local-memory";
constexpr const char* kSpillMemory = "spill-memory";

// Of a task that the app named through ITT.
constexpr const char* kTask = "task";
constexpr const char* kTaskDomain = "task-domain";

// The value of a work size that stands for several.
constexpr const char* kVarious = "various";

}  // namespace label

namespace untimed {

constexpr const char* kByRuntime = "runtime";  // The runtime gave no times.
constexpr const char* kInBatch = "batch";      // Its time is part of that of a purpose::kBatch.

}  // namespace untimed

namespace purpose {

constexpr const char* kCompute = "Compute";
constexpr const char* kTransfer = "Transfer";
constexpr const char* kBuild = "Build";
constexpr const char* kSynchronization = "Synchronization";
// Several commands that were recorded together, and are timed only as a whole.
constexpr const char* kBatch = "Batch";

}  // namespace purpose
}  // namespace xprof

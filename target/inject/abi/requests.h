// The rare things that a tracer inside the app tells the agent, or asks of it. Frequent events go through the
// ring of trace_ring.h instead.
//
// Each request has a connection of its own to the agent's socket, so the app never keeps a descriptor of
// ours. Those that a signal handler may make have their text after the record, where it can be sent without
// being copied. A tracer also sends these records of the result format as they are: NoteRecord, SourceRecord,
// PauseRecord, ThreadNameRecord and GeneratedFunctionRecord. So the numbers here start above the format's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "target/format/records.h"

namespace xprof {

// A site is all that many traced events have in common: the call, its stack, its queue and its labels. A
// tracer describes each site once, and its events then carry only the site's id, from 1 to kMaxTraceSites.
constexpr uint32_t kMaxTraceSites = 1 << 20;
constexpr uint32_t kNoSite = 0;

// A thread's ITT tasks are recorded to this depth, at which the open ones fit in one page.
constexpr size_t kMaxIttNesting = 250;

// The answer to every request. The number is zero unless the request says what it means.
struct TraceReply {
  static constexpr uint32_t kType = 64;
  uint32_t number = 0;
  XPROF_FIELDS(number)
};

// Asks for a TraceRing. The reply carries its descriptor.
struct RingRequest {
  static constexpr uint32_t kType = 65;
  uint32_t index = 0;  // Among the process's rings. It asks for ring zero first.
  XPROF_FIELDS(index)
};

struct DeviceDescription {
  std::string name;  // As the runtime gives it. Equal devices have the same one.
  DeviceIdentity identity;
  XPROF_FIELDS(name, identity)
};

// An OpenCL command queue, or a Level Zero command list.
struct QueueDescription {
  uint64_t number = 0;  // From 1, within the process. Zero for a call that uses no queue.
  DeviceDescription device;
  XPROF_FIELDS(number, device)
};

// Describes the site of an API call. The reply is the site's id.
struct SiteRequest {
  static constexpr uint32_t kType = 66;
  std::string api;     // Such as OpenCL.
  std::string call;    // Such as clFinish.
  std::string kernel;  // Empty unless the call launches one.
  QueueDescription queue;
  std::vector<Label> labels;               // The agent adds those that follow from the fields above.
  std::vector<uint64_t> return_addresses;  // Run-time addresses, innermost first.
  StackEnd end = StackEnd::kNotCollected;
  uint64_t libraries_version = 0;  // Changes with every dlopen and dlclose.
  XPROF_FIELDS(api, call, kernel, queue, labels, return_addresses, end, libraries_version)
};

// Describes the site of an ITT task. The task's domain and its name follow. The reply is the site's id.
struct IttSiteRequest {
  static constexpr uint32_t kType = 70;
  uint32_t domain_bytes = 0;
  XPROF_FIELDS(domain_bytes)
};

// The process records nothing more. The reason follows.
struct StoppedNotice {
  static constexpr uint32_t kType = 71;
  XPROF_FIELDS()
};

// The app has opened a file that may hold kernel source. Its path follows.
struct OpenedFileNotice {
  static constexpr uint32_t kType = 67;
  XPROF_FIELDS()
};

// The library may have added to its list of generated code for debuggers.
struct JitNotice {
  static constexpr uint32_t kType = 68;
  std::string library;
  uint64_t load_bias = 0;
  XPROF_FIELDS(library, load_bias)
};

// Type 69 is the TrialRequest of trial.h. Types 72 to 76 are in gpu_samples.h.

}  // namespace xprof

// What the tracers inside an app and the agent say to each other. Frequent events go through a ring in shared
// memory, so a crash loses none. Rare ones are a request and a reply on a socket, one connection each, so the
// app never holds a descriptor of ours.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "target/protocol/records.h"

namespace xprof {

// The socket's abstract name, a colon, and TraceFlags in decimal.
constexpr const char* kTraceVariable = "XPROF_TRACE";
constexpr const char* kTracerFile = "libxprof-tracer.so";
constexpr const char* kPreloadFile = "libxprof-preload.so";
constexpr const char* kProbeFile = "xprof-probe";

enum TraceFlag : uint32_t {
  kTraceCommands = 1,
  kTraceLaunchStacks = 2,
  kTraceKernelLines = 4,
  kTraceUnoptimized = 8,
  kTraceItt = 16,
};

// One API call, and the work that it gave a device, if any. Times are CLOCK_MONOTONIC.
struct TraceEvent {
  uint32_t site = 0;
  uint32_t tid = 0;
  uint64_t call_start_ns = 0;
  uint64_t call_end_ns = 0;
  uint64_t start_ns = 0;  // Zero when no device ran anything.
  uint64_t duration_ns = 0;
  uint64_t bytes = 0;
};

struct TraceRing {
  static constexpr uint64_t kCapacity = 1 << 15;
  alignas(64) std::atomic<uint64_t> head;
  std::atomic<uint64_t> unfinished;  // Commands that were enqueued and have no event yet.
  std::atomic<uint64_t> lost;
  alignas(64) std::atomic<uint64_t> tail;
  alignas(64) TraceEvent events[kCapacity];
};

struct TraceReply {
  static constexpr uint32_t kType = 64;
  uint32_t number = 0;
  XPROF_FIELDS(number)
};

// The reply carries the ring's descriptor.
struct RingRequest {
  static constexpr uint32_t kType = 65;
  XPROF_FIELDS()
};

// What many events share. The reply is its id.
struct SiteRequest {
  static constexpr uint32_t kType = 66;
  std::string api;   // Such as OpenCL.
  std::string call;  // Such as clFinish.
  std::string task;  // What runs on the device; empty when nothing does.
  std::vector<Label> labels;
  std::vector<uint64_t> chain;  // Return addresses, innermost first.
  StackEnd end = StackEnd::kNotCollected;
  uint64_t libraries_version = 0;  // Changes with every dlopen and dlclose.
  bool is_span = false;            // A task of the app's own, named `task`, and no call.
  XPROF_FIELDS(api, call, task, labels, chain, end, libraries_version, is_span)
};

// The app has opened a file that may hold kernel source.
struct OpenedFileNotice {
  static constexpr uint32_t kType = 67;
  std::string path;
  XPROF_FIELDS(path)
};

// The library may have added to its list of generated code for debuggers.
struct JitNotice {
  static constexpr uint32_t kType = 68;
  std::string library;
  uint64_t load_bias = 0;
  XPROF_FIELDS(library, load_bias)
};

// Asks for a build in a process of its own, where a crash does no harm. The reply is a TrialOutcome.
struct TrialRequest {
  static constexpr uint32_t kType = 69;
  std::string loader;
  std::string device;  // See DeviceIdentity().
  std::string source;
  std::string options;
  std::string working_dir;
  std::vector<std::string> environment;
  XPROF_FIELDS(loader, device, source, options, working_dir, environment)
};

enum class TrialOutcome : uint8_t { kNotTried, kBuilds, kFails, kCrashes };

// Label keys, and the values of kPurposeLabel.
constexpr const char* kTaskLabel = "computing-task";
constexpr const char* kPurposeLabel = "purpose";
constexpr const char* kSpanLabel = "task";
constexpr const char* kDomainLabel = "task-domain";
constexpr const char* kCompute = "Compute";
constexpr const char* kTransfer = "Transfer";
constexpr const char* kBuild = "Build";
constexpr const char* kSynchronization = "Synchronization";

constexpr const char* kDeviceTimeName = "Device Time";
constexpr const char* kTransferBytesName = "Data Transferred";
constexpr const char* kHostApiTimeName = "Host API Time";
constexpr const char* kTaskTimeName = "Task Time";

// For the self-test: notes that start with this are the probe's own measurements.
constexpr const char* kProbeNotePrefix = "probe\t";

}  // namespace xprof

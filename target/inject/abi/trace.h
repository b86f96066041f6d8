// What the tracers inside an app and the agent say to each other. Frequent events go through a ring in shared
// memory, so a crash loses none. Rare ones are a request and a reply on a socket, one connection each, so the
// app never holds a descriptor of ours. The requests that a signal handler may make have their text after the
// record, where it can be sent without being copied.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/format/records.h"
#include "target/inject/abi/trace_ring.h"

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

// Sites are numbered from 1 to this.
constexpr uint32_t kMaxTraceSites = 1 << 20;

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
  XPROF_FIELDS(api, call, task, labels, chain, end, libraries_version)
};

// For a task of the app's own. Its domain and its name follow. The reply is the site's id.
struct SpanSiteRequest {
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

// Asks for a build in a process of its own, where a crash or a hang does no harm. The reply is a
// TrialOutcome.
struct TrialRequest {
  static constexpr uint32_t kType = 69;
  std::string loader;
  std::string device;  // See DeviceIdentity().
  std::string source;
  std::string options;
  std::string working_dir;
  std::vector<std::string> environment;
  uint32_t limit_seconds = 0;
  bool only_compiles = false;  // As clCompileProgram does, which takes headers.
  std::vector<Label> headers;  // The name and the source of each.
  XPROF_FIELDS(loader, device, source, options, working_dir, environment, limit_seconds, only_compiles,
               headers)
};

// In the app's environment. It replaces the usual limit on a trial.
constexpr const char* kTrialLimitVariable = "XPROF_TRIAL_SECONDS";

enum class TrialOutcome : uint8_t { kNotTried, kBuilds, kFails, kCrashes, kHangs };

// What the probe writes to its stdout as a trial goes on. The last is its supervisor's.
enum class TrialLetter : char { kStarted = 'S', kBuilt = 'B', kFailed = 'F', kOutOfTime = 'T' };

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

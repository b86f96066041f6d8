// What the host and the agent say to each other. Both come from one build, so these may change freely as long
// as the number in the banner does.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/base/problem.h"
#include "target/format/fields.h"
#include "target/format/records.h"

namespace xprof {

// The line that an agent prints for --version and before its first frame. It is also how the host recognises
// an agent file that it cannot run.
#define XPROF_AGENT_BANNER_PREFIX "xprof-agent version "
#define XPROF_AGENT_BANNER XPROF_AGENT_BANNER_PREFIX XPROF_VERSION " protocol 2"
// What an agent that cannot start prints in place of the banner, before a line of cause and one of remedy.
#define XPROF_AGENT_REFUSAL "xprof-agent cannot start\n"

enum class DriverChoice : uint8_t { kAuto, kPerf, kPtrace };

struct ProbeRequest {
  static constexpr uint32_t kType = 1;
  XPROF_FIELDS()
};

struct DriverStatus {
  std::string name;
  Problem unusable;
  Problem limitation;
  XPROF_FIELDS(name, unusable, limitation)
};

// A file in a directory of sysfs.
struct SysfsFile {
  std::string name;
  std::string content;
  XPROF_FIELDS(name, content)
};

// A PMU of CPU cores, as sysfs describes it.
struct CorePmu {
  std::string name;
  uint32_t type = 0;
  std::string cpus;
  std::vector<SysfsFile> formats;  // Such as event and config:0-7.
  std::vector<SysfsFile> events;   // Such as cpu_cycles and event=0x11.
  uint32_t slots = 0;
  XPROF_FIELDS(name, type, cpus, formats, events, slots)
};

struct TargetInfo {
  static constexpr uint32_t kType = 2;
  StreamRecord machine;
  uint32_t uid = 0;
  uint64_t memory_bytes = 0;
  std::vector<std::string> pmus;
  Problem no_counters;
  std::string paranoid_level;  // Empty without perf_event.
  bool nmi_watchdog = false;
  uint64_t lockable_bytes = 0;
  uint64_t ring_bytes = 0;
  bool kernel_symbols = false;
  std::vector<DriverStatus> drivers;
  std::string scratch_dir;
  Problem no_scratch;
  std::vector<CorePmu> core_pmus;
  std::string cpuinfo;  // The start of /proc/cpuinfo.
  XPROF_FIELDS(machine, uid, memory_bytes, pmus, no_counters, paranoid_level, nmi_watchdog, lockable_bytes,
               ring_bytes, kernel_symbols, drivers, scratch_dir, no_scratch, core_pmus, cpuinfo)
};

struct AppSpec {
  std::vector<std::string> argv;
  std::vector<std::string> environment;  // NAME=VALUE, on top of the agent's own.
  std::string working_dir;
  bool uploaded = false;          // Run the upload named like argv[0], with the uploaded libraries.
  bool is_silent = false;         // Its stdin, stdout and stderr are /dev/null.
  bool is_shell_command = false;  // argv is one line for the user's shell.
  XPROF_FIELDS(argv, environment, working_dir, uploaded, is_silent, is_shell_command)
};

struct InspectRequest {
  static constexpr uint32_t kType = 3;
  AppSpec app;
  XPROF_FIELDS(app)
};

struct AppInfo {
  static constexpr uint32_t kType = 4;
  std::string path;  // Empty when the target has no such program.
  std::string identity;
  std::string missing_library;  // The first one; looked for in uploaded apps only.
  XPROF_FIELDS(path, identity, missing_library)
};

enum class UploadKind : uint8_t { kApp, kLibrary, kTracer };

// The file's bytes follow on the file channel.
struct UploadRequest {
  static constexpr uint32_t kType = 5;
  std::string name;
  UploadKind kind = UploadKind::kApp;
  uint64_t size = 0;
  std::string tracer_dir;  // For kTracer, which stays in the cache.
  XPROF_FIELDS(name, kind, size, tracer_dir)
};

// Answered by an AppInfo, whose identity is the hash of the files' hashes.
struct HashRequest {
  static constexpr uint32_t kType = 12;
  std::vector<std::string> paths;
  XPROF_FIELDS(paths)
};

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
  std::vector<EventCode> codes;
  bool user = true;
  bool kernel = true;  // Where that is allowed.
  uint8_t precise = 0;
  XPROF_FIELDS(metric, codes, user, kernel, precise)
};

// Events that are on the counters together or not at all.
struct EventGroup {
  std::vector<EventSpec> events;
  XPROF_FIELDS(events)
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

// A function whose calls can be counted, where one run had it.
struct FunctionEntry {
  uint64_t address = 0;
  std::string image;  // Its path.
  uint64_t offset = 0;
  XPROF_FIELDS(address, image, offset)
};

enum class CallCounting : uint8_t {
  kOff,
  kEstimate,     // In a single run, which moves the breakpoints among the hot functions.
  kFindHottest,  // The first of several runs. It counts nothing, and names the functions in its outcome.
  kExact,        // A later run, which watches some of those from start to end.
};

// x86-64 has this many hardware breakpoints, and the usual Arm cores have more.
constexpr size_t kBreakpointCount = 4;
constexpr size_t kMostCountedFunctions = 2 * kBreakpointCount;

// What to sample, if not the app and its descendants.
struct Scope {
  uint32_t pid = 0;
  std::string process_name;
  bool is_whole_system = false;
  bool attaches() const { return pid != 0 || !process_name.empty(); }
  XPROF_FIELDS(pid, process_name, is_whole_system)
};

struct Schedule {
  bool starts_paused = false;
  uint64_t resume_after_ns = 0;  // Zero for never, like the next.
  uint64_t duration_ns = 0;
  XPROF_FIELDS(starts_paused, resume_after_ns, duration_ns)
};

struct StartRequest {
  static constexpr uint32_t kType = 6;
  AppSpec app;
  DriverChoice driver = DriverChoice::kAuto;
  uint64_t interval_ns = 0;  // Zero lets the driver choose.
  bool stacks = true;
  uint32_t trace_flags = 0;
  std::string tracer_dir;  // Empty when there are no tracers for the target.
  bool samples_clock = true;
  std::vector<EventGroup> groups;
  uint32_t run = 0;
  std::string preamble;  // Records for the start of the stream.
  CallCounting call_counting = CallCounting::kOff;
  std::vector<FunctionEntry> counted_functions;  // For kExact.
  uint64_t stack_bytes = 0;                      // Zero for no limit.
  std::vector<Label> unwind_tables;              // .debug_frame sections, by build id.
  Scope scope;
  Schedule schedule;
  bool measures_waits = false;
  int64_t rank = -1;
  std::string host_name;        // Replaces the target's own.
  int64_t clock_offset_ns = 0;  // From the target's calendar to the host's.
  uint32_t silence_limit_s =
      0;  // The agent ends the app when the host is silent for so long. Zero for never.
  XPROF_FIELDS(app, driver, interval_ns, stacks, trace_flags, tracer_dir, samples_clock, groups, run,
               preamble, call_counting, counted_functions, stack_bytes, unwind_tables, scope, schedule,
               measures_waits, rank, host_name, clock_offset_ns, silence_limit_s)
};

// Answers an upload at once, and a start when the run is over.
struct Outcome {
  static constexpr uint32_t kType = 7;
  Problem problem;
  bool app_at_fault = false;
  std::vector<FunctionEntry> hottest;  // After kFindHottest.
  ExitRecord exit;
  bool never_began = false;  // The stream was begun, but nothing ran.
  XPROF_FIELDS(problem, app_at_fault, hottest, exit, never_began)
};

// A signal that xprof has got in the app's place. Answered by a SignalReceipt once the app has had it.
struct SignalRequest {
  static constexpr uint32_t kType = 8;
  uint8_t number = 0;
  bool is_from_terminal = false;
  bool is_from_app = false;
  XPROF_FIELDS(number, is_from_terminal, is_from_app)
};

struct SignalReceipt {
  static constexpr uint32_t kType = 30;
  XPROF_FIELDS()
};

enum class Control : uint8_t { kNone, kPause, kResume, kStop, kDataLimit };

struct ControlRequest {
  static constexpr uint32_t kType = 15;
  Control control = Control::kNone;
  XPROF_FIELDS(control)
};

// Comes back with the target's calendar time.
struct ClockRequest {
  static constexpr uint32_t kType = 16;
  uint64_t unix_ns = 0;
  XPROF_FIELDS(unix_ns)
};

// The host's stdout or stderr has no reader any more, and the app should find that out.
struct CloseOutputRequest {
  static constexpr uint32_t kType = 9;
  bool is_stderr = false;
  XPROF_FIELDS(is_stderr)
};

// Answered on the file channel: the image's bytes, then an empty frame.
struct FileRequest {
  static constexpr uint32_t kType = 10;
  uint32_t image = 0;
  bool is_declined = false;  // The host needs nothing of it, so the agent may let it go. There is no answer.
  XPROF_FIELDS(image, is_declined)
};

// Something to tell the user at once.
struct Notice {
  static constexpr uint32_t kType = 11;
  std::string text;
  XPROF_FIELDS(text)
};

}  // namespace xprof

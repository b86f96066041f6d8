// The messages that start a run, steer it, and end it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "target/base/problem.h"
#include "target/format/fields.h"
#include "target/format/records.h"
#include "target/link/app_messages.h"
#include "target/link/event_messages.h"
#include "target/link/exclusions.h"
#include "target/link/unwind_table.h"

namespace xprof {

enum class DriverChoice : uint8_t { kAuto, kPerf, kPtrace };

// A function whose calls can be counted, where one run had it.
struct FunctionEntry {
  uint64_t address = 0;  // At run time.
  std::string image;     // The path of its file.
  uint64_t offset = 0;   // In that file.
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
  bool is_whole_user = false;  // All that the agent's user runs, without xprof. There is no app.
  bool attaches() const { return pid != 0 || !process_name.empty(); }
  XPROF_FIELDS(pid, process_name, is_whole_system, is_whole_user)
};

struct Schedule {
  bool starts_paused = false;
  uint64_t resume_after_ns = 0;  // Zero for never, like the next.
  uint64_t duration_ns = 0;
  XPROF_FIELDS(starts_paused, resume_after_ns, duration_ns)
};

// Starts the one run of an agent. Its stream comes on the records channel, and then an Outcome.
struct StartRequest {
  static constexpr uint32_t kType = 6;
  AppSpec app;
  DriverChoice driver = DriverChoice::kAuto;
  uint64_t interval_ns = 0;  // Zero lets the driver choose.
  bool stacks = true;
  uint32_t trace_flags = 0;  // See target/inject/abi/trace.h.
  std::string tracer_dir;    // Empty when there are no tracers for the target.
  bool samples_clock = true;
  std::vector<EventGroup> groups;
  uint32_t run = 0;      // Counts the runs of the app on this target.
  std::string preamble;  // Records for the start of the stream.
  CallCounting call_counting = CallCounting::kOff;
  std::vector<FunctionEntry> counted_functions;  // For kExact.
  uint64_t stack_bytes = 0;                      // Zero for no limit.
  std::vector<UnwindTable> unwind_tables;
  Scope scope;
  Schedule schedule;
  bool measures_waits = false;
  int64_t rank = -1;            // Negative outside an MPI job.
  std::string host_name;        // Replaces the target's own.
  int64_t clock_offset_ns = 0;  // From the stream's clock to the host's wall clock. Zero if not known.
  // The agent ends the app when the host is silent for so long. Zero for never.
  uint32_t silence_limit_s = 0;
  bool is_offload_target = false;  // The app runs elsewhere. The agent sends SamplingBegan.
  bool may_stop_attached = false;  // A process that the agent did not start may be stopped, for its stacks.
  Exclusions exclusions;
  XPROF_FIELDS(app, driver, interval_ns, stacks, trace_flags, tracer_dir, samples_clock, groups, run,
               preamble, call_counting, counted_functions, stack_bytes, unwind_tables, scope, schedule,
               measures_waits, rank, host_name, clock_offset_ns, silence_limit_s, is_offload_target,
               may_stop_attached, exclusions)
};

// From an offload target, once nothing that starts there can be missed.
struct SamplingBegan {
  static constexpr uint32_t kType = 17;
  XPROF_FIELDS()
};

// Answers an upload at once, and a start when the run is over.
struct Outcome {
  static constexpr uint32_t kType = 7;
  Problem problem;
  bool app_at_fault = false;           // The problem is that the app could not be started.
  std::vector<FunctionEntry> hottest;  // After kFindHottest.
  ExitRecord exit;
  bool never_began = false;  // The stream was begun, but nothing ran.
  XPROF_FIELDS(problem, app_at_fault, hottest, exit, never_began)
};

// A signal that xprof has got in the app's place. Answered by a SignalReceipt once the app has had it.
struct SignalRequest {
  static constexpr uint32_t kType = 8;
  uint8_t number = 0;
  bool is_from_terminal = false;  // As Ctrl-C is.
  bool is_from_app = false;       // Its sender is a descendant of xprof.
  XPROF_FIELDS(number, is_from_terminal, is_from_app)
};

struct SignalReceipt {
  static constexpr uint32_t kType = 30;
  XPROF_FIELDS()
};

enum class Control : uint8_t {
  kNone,  // Only asks a collection for its state, and never reaches the agent.
  kPause,
  kResume,
  kStop,       // It ends a launched app too.
  kDataLimit,  // Like kStop, but a launched app goes on.
};

struct ControlRequest {
  static constexpr uint32_t kType = 15;
  Control control = Control::kNone;
  XPROF_FIELDS(control)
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

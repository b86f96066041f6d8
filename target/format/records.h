// The records of a sample stream; docs/result-format.md describes them. Numbers here are part of the format.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/format/fields.h"

namespace xprof {

enum class Unit : uint8_t { kNanoseconds = 0, kEvents = 1, kBytes = 2 };

enum class ImageKind : uint8_t {
  kFile = 0,       // Frames hold file offsets.
  kVdso = 1,       // Likewise.
  kKernel = 2,     // Frames hold run-time addresses.
  kAnonymous = 3,  // Generated code that nothing describes; run-time addresses.
  kJit = 4,        // An ELF object that a runtime generated; frames hold file offsets.
  kUnmapped = 5,   // Addresses outside every known mapping.
  kNamed = 6,      // No code: it stands for one device task or API call, and its path is the module to show.
};

// Why a stack has no further frame.
enum class StackEnd : uint8_t {
  kComplete = 0,       // It reaches the thread's entry.
  kKernelOnly = 1,     // The thread had no user state, as inside exec or exit.
  kCopyExhausted = 2,  // The stack is deeper than the bytes that were copied.
  kNoUnwindInfo = 3,
  kBadFrame = 4,         // The rules led somewhere impossible.
  kCutByPressure = 5,    // The agent shortened it to keep up.
  kFramePointers = 6,    // The kernel followed frame pointers, which cannot be checked.
  kNotCollected = 7,     // The user asked for no stacks.
  kCapped = 8,           // The user limited the stack size.
  kDamaged = 9,          // Set by readers: the stack's definition was in a damaged chunk.
  kUnreadableCode = 10,  // It reaches a binary that the agent could not read.
};
constexpr size_t kStackEndCount = 11;

inline bool IsIncomplete(StackEnd end) {
  return end != StackEnd::kComplete && end != StackEnd::kKernelOnly && end != StackEnd::kNotCollected;
}

enum class LossKind : uint8_t {
  kRingFull = 0,   // Samples that the kernel could not store.
  kAgentBusy = 1,  // Samples dropped because the unwinder was behind.
  kLinkSlow = 2,   // Samples dropped because the link was behind.
  kMappings = 3,   // Mapping and task records that the kernel could not store.
  kThrottled = 4,  // Times that the kernel suspended sampling.
  kNotTaken = 5,   // Periods that a late timer skipped. They are unsampled time, not lost samples.
};
constexpr size_t kLossKindCount = 6;

enum class Severity : uint8_t { kNote = 0, kWarning = 1 };

// What a note bears on, and so which later reports repeat it. The summary has them all.
enum class NoteTopic : uint8_t {
  kEveryReport = 0,
  kCallers = 1,  // Only the reports that show who called what.
  kRun = 2,      // None: it tells of the run, and the data are sound.
};

// Stack ids that need no definition.
constexpr uint32_t kRootStack = 0;
constexpr uint32_t kSkippedStack = 1;  // The parent of every incomplete stack.
constexpr uint32_t kFirstStack = 2;

constexpr uint32_t kCpuTimeMetric = 0;
constexpr uint64_t kNoTime = UINT64_MAX;  // In the clock record of a writer that learns the start only later.
constexpr const char* kHoldTimeName = "Thread Hold Time";
constexpr const char* kWaitTimeName = "Wait Time";
constexpr const char* kWaitCountName = "Wait Count";
constexpr const char* kPreemptionTimeName = "Preemption Time";
constexpr const char* kMissedWaitName = "[Wait whose stack was missed]";

struct StreamRecord {
  static constexpr uint32_t kType = 1;
  std::string host;
  int64_t rank = -1;
  uint32_t run = 0;
  std::string architecture;
  std::string operating_system;
  std::string cpu_name;
  uint32_t cpu_count = 0;
  uint64_t cpu_hertz = 0;
  std::vector<std::string> command;
  std::string driver;
  bool samples_kernel = false;
  XPROF_FIELDS(host, rank, run, architecture, operating_system, cpu_name, cpu_count, cpu_hertz, command,
               driver, samples_kernel)
};

// One instant on the stream's clock and on the calendar. The first marks the start of the run, and the last
// how far the stream reaches.
struct ClockRecord {
  static constexpr uint32_t kType = 2;
  uint64_t time_ns = 0;
  uint64_t unix_ns = 0;
  XPROF_FIELDS(time_ns, unix_ns)
};

enum class MetricKind : uint8_t {
  kOrdinary = 0,
  kCountedOnly = 1,  // It has a total and no samples.
  kCopy = 2,         // A second count of an event, in the group of a ratio. It has no column.
  kPerFunction = 3,  // One sample for each function that it is known for, with no callers.
  kSpan = 4,  // A stretch of a thread's time that the app has named. Its labels apply to the samples inside.
};

struct MetricRecord {
  static constexpr uint32_t kType = 3;
  uint32_t id = 0;
  std::string name;
  Unit unit = Unit::kNanoseconds;
  uint64_t period = 0;  // Zero when every occurrence is recorded.
  MetricKind kind = MetricKind::kOrdinary;
  bool is_event = false;  // Of a PMU, or one of the kernel's software events.
  std::string title;      // Its column, if that is not its name.
  XPROF_FIELDS(id, name, unit, period, kind, is_event, title)
};

// Counted, not sampled. A later record replaces an earlier one. A reader scales the total and the stream's
// weights by enabled over running.
struct TotalRecord {
  static constexpr uint32_t kType = 4;
  uint32_t metric = 0;
  uint64_t total = 0;
  uint64_t enabled_ns = 0;
  uint64_t running_ns = 0;
  XPROF_FIELDS(metric, total, enabled_ns, running_ns)
};

// A process between two execs.
struct ProcessRecord {
  static constexpr uint32_t kType = 5;
  uint32_t id = 0;
  uint32_t pid = 0;
  std::string name;
  int64_t rank = -1;  // In an MPI job of `rank_count`.
  uint32_t rank_count = 0;
  XPROF_FIELDS(id, pid, name, rank, rank_count)
};

// An exec gives the thread a new id, with the same tid and start time.
struct ThreadRecord {
  static constexpr uint32_t kType = 6;
  uint32_t id = 0;
  uint32_t process = 0;
  uint32_t tid = 0;
  std::string name;
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  XPROF_FIELDS(id, process, tid, name, start_ns, end_ns)
};

struct ImageRecord {
  static constexpr uint32_t kType = 7;
  uint32_t id = 0;
  ImageKind kind = ImageKind::kFile;
  std::string path;
  std::string identity;  // See IdentityOf(). Empty when the agent could not read the image.
  uint64_t size = 0;
  uint64_t load_ns = 0;
  uint64_t unload_ns = 0;
  std::string function;       // For kNamed.
  uint32_t pid = 0;           // For kAnonymous: the process that mapped it.
  bool is_transient = false;  // Its file may not outlive the run, so the host takes a copy.
  std::string problem;        // Why the agent could not read it.
  XPROF_FIELDS(id, kind, path, identity, size, load_ns, unload_ns, function, pid, is_transient, problem)
};

struct FrameRecord {
  static constexpr uint32_t kType = 8;
  uint32_t id = 0;
  uint32_t image = 0;
  uint64_t offset = 0;
  bool is_return = false;  // The call is the instruction before.
  XPROF_FIELDS(id, image, offset, is_return)
};

// Defines the stacks first_id, first_id + 1, ..., each the one before plus one frame.
struct StacksRecord {
  static constexpr uint32_t kType = 9;
  uint32_t first_id = 0;
  uint32_t parent = 0;
  std::vector<uint32_t> frames;
  XPROF_FIELDS(first_id, parent, frames)
};

struct Label {
  std::string key;
  std::string value;
  XPROF_FIELDS(key, value)
};

// Id 0 is the empty set.
struct LabelsRecord {
  static constexpr uint32_t kType = 10;
  uint32_t id = 0;
  std::vector<Label> labels;
  XPROF_FIELDS(id, labels)
};

struct SampleRecord {
  static constexpr uint32_t kType = 11;
  int64_t time_step_ns = 0;  // From the sample before it in the chunk; from zero for the first.
  uint32_t stack = 0;
  uint32_t thread = 0;
  uint32_t cpu = 0;
  uint32_t metric = 0;
  uint64_t weight = 0;
  StackEnd end = StackEnd::kComplete;
  uint32_t labels = 0;
  uint64_t duration_ns = 0;
  uint64_t delay_ns = 0;  // For device work: since the call that asked for it.
  XPROF_FIELDS(time_step_ns, stack, thread, cpu, metric, weight, end, labels, duration_ns, delay_ns)
};

// The count since the start of the stream.
struct LossRecord {
  static constexpr uint32_t kType = 12;
  LossKind kind = LossKind::kRingFull;
  uint64_t count = 0;
  XPROF_FIELDS(kind, count)
};

struct NoteRecord {
  static constexpr uint32_t kType = 13;
  Severity severity = Severity::kNote;
  std::string text;
  NoteTopic topic = NoteTopic::kEveryReport;
  XPROF_FIELDS(severity, text, topic)
};

struct ExitRecord {
  static constexpr uint32_t kType = 14;
  uint32_t code = 0;
  uint32_t signal = 0;
  std::string signal_name;
  uint64_t user_ns = 0;  // Of the app and all its descendants.
  uint64_t system_ns = 0;
  bool was_told_to_stop = false;  // By xprof, so the code says nothing of the app.
  XPROF_FIELDS(code, signal, signal_name, user_ns, system_ns, was_told_to_stop)
};

// The text of a program that was compiled during the run. A later record of the same name replaces it.
struct SourceRecord {
  static constexpr uint32_t kType = 16;
  std::string name;  // What the line tables call it.
  std::string path;  // A file on the target with the same text, if one is known.
  std::string text;
  XPROF_FIELDS(name, path, text)
};

// A metric derived from others.
struct FormulaRecord {
  static constexpr uint32_t kType = 17;
  std::string name;
  std::vector<std::string>
      postfix;  // Numbers, + - * /, and metric names. Empty when an event was not to be had.
  bool is_percent = false;
  std::string limit;  // Such as "> 20"; empty when there is none.
  std::string advice;
  XPROF_FIELDS(name, postfix, is_percent, limit, advice)
};

struct GeneratedLine {
  uint64_t offset = 0;  // Where it starts.
  uint32_t line = 0;
  XPROF_FIELDS(offset, line)
};

// What a JIT compiler has put into anonymous memory. It may come long after the samples there.
struct GeneratedFunctionRecord {
  static constexpr uint32_t kType = 18;
  uint32_t pid = 0;
  uint64_t load_ns = 0;
  bool is_time_exact = false;  // Else the code may be older.
  uint64_t address = 0;
  uint64_t size = 0;
  std::string name;
  std::string source_file;
  std::vector<GeneratedLine> lines;
  std::string code;
  XPROF_FIELDS(pid, load_ns, is_time_exact, address, size, name, source_file, lines, code)
};

struct PauseRecord {
  static constexpr uint32_t kType = 19;
  uint64_t time_ns = 0;
  bool is_paused = false;
  XPROF_FIELDS(time_ns, is_paused)
};

// A name that the app gave a thread, which outranks the kernel's.
struct ThreadNameRecord {
  static constexpr uint32_t kType = 20;
  uint64_t time_ns = 0;
  uint32_t tid = 0;
  std::string name;
  XPROF_FIELDS(time_ns, tid, name)
};

// Why no sample could be taken of a program.
enum class GapCause : uint8_t {
  kUnknown = 0,
  kUnreadable = 1,   // Its user may execute it but not read it, so the kernel dropped the events at the exec.
  kGainsRights = 2,  // It is setuid or setgid, or has file capabilities; likewise.
  k32Bit = 3,        // The ptrace driver samples 64-bit programs only.
  kLeftUntraced = 4,  // It cannot bear being traced, so the ptrace driver let it go.
  kNoTimer = 5,       // The ptrace driver could not give it a timer.
};

constexpr size_t kMaxGapsInStream = 100;

// A program that escaped the sampler. The exit record tells how much CPU time escaped.
struct GapRecord {
  static constexpr uint32_t kType = 21;
  GapCause cause = GapCause::kUnknown;
  std::string program;
  XPROF_FIELDS(cause, program)
};

// A stream without it is incomplete.
struct EndRecord {
  static constexpr uint32_t kType = 15;
  XPROF_FIELDS()
};

}  // namespace xprof

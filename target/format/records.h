// The records that describe a run as a whole: its machine, clock, processes, losses and end. This header also
// brings in all other records of a stream.
// The numbers of the enums and the order of the fields are part of the format (docs/result-format.md).
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "target/format/code.h"
#include "target/format/fields.h"
#include "target/format/labels.h"
#include "target/format/metrics.h"
#include "target/format/timeline.h"

namespace xprof {

// The values of StreamRecord::driver.
constexpr const char* kPerfEventDriverName = "perf_event";
constexpr const char* kPtraceDriverName = "ptrace";
constexpr const char* kImportDriverName = "perf record";

// Where a logical CPU lies. Cores and packages are each numbered from zero through the whole machine, in the
// order of their first CPUs, so no two packages share the number of a core.
struct CpuPlace {
  uint32_t cpu = 0;
  uint32_t core = 0;
  uint32_t package = 0;
  XPROF_FIELDS(cpu, core, package)
};

// The machine and the command of one run of the app.
struct StreamRecord {
  static constexpr uint32_t kType = 1;
  std::string host;
  int64_t rank = -1;  // Negative unless this stream is one rank's of an MPI job.
  uint32_t run = 0;   // Above zero where the app was run again, for more events or for call counts.
  std::string architecture;
  std::string operating_system;
  std::string cpu_name;
  uint32_t cpu_count = 0;
  uint64_t cpu_hertz = 0;
  std::vector<std::string> command;
  std::string driver;
  bool samples_kernel = false;
  bool is_offload_target = false;   // It has what ran on a card while the app ran on the host.
  bool stops_at_overflows = false;  // perf_event stopped each thread for its samples, which are of user code.
  // The widest floating-point vectors that the CPU and the kernel offer to the app. The set is "SSE2", "AVX",
  // "AVX2", "AVX-512", "KNC", "NEON", "SVE", "RVV", or "none" with a width of zero. It is empty, and the
  // width zero too, where they are not known.
  uint32_t vector_bits = 0;
  std::string vector_set;
  bool is_emulated = false;        // Software carries out the instructions. False where that cannot be told.
  std::vector<CpuPlace> topology;  // In the order of the CPUs. It lacks those whose place is not known.
  bool has_exclusions = false;  // The user had programs or a mode of the CPU left out, also from the totals.
  XPROF_FIELDS(host, rank, run, architecture, operating_system, cpu_name, cpu_count, cpu_hertz, command,
               driver, samples_kernel, is_offload_target, stops_at_overflows, vector_bits, vector_set,
               is_emulated, topology, has_exclusions)
};

// No time at all. A writer that learns the start of the run only later puts it into its first clock record.
constexpr uint64_t kNoTime = UINT64_MAX;

// One instant on the stream's own clock and on the wall clock. The earliest marks the start of the run, and
// the latest how far the stream reaches.
struct ClockRecord {
  static constexpr uint32_t kType = 2;
  uint64_t time_ns = 0;
  uint64_t unix_ns = 0;  // Zero when it is not known.
  XPROF_FIELDS(time_ns, unix_ns)
};

// One instant on the stream's own clock and on the host's wall clock, as a round trip over the link found it.
// The host adds these throughout a run that has several machines, whose clocks may drift apart.
struct ClockPairRecord {
  static constexpr uint32_t kType = 25;
  uint64_t time_ns = 0;
  uint64_t unix_ns = 0;   // The middle of the round trip.
  uint64_t error_ns = 0;  // Half its length. The true instant is no further than this from `unix_ns`.
  XPROF_FIELDS(time_ns, unix_ns, error_ns)
};

// A process between two execs. A later record with the same id replaces an earlier one.
struct ProcessRecord {
  static constexpr uint32_t kType = 5;
  uint32_t id = 0;
  uint32_t pid = 0;
  std::string name;
  int64_t rank = -1;  // In an MPI job of `rank_count` ranks.
  uint32_t rank_count = 0;
  XPROF_FIELDS(id, pid, name, rank, rank_count)
};

// A later record with the same id replaces an earlier one. An exec gives the thread a new id, with the same
// tid and start time.
struct ThreadRecord {
  static constexpr uint32_t kType = 6;
  uint32_t id = 0;
  uint32_t process = 0;
  uint32_t tid = 0;
  std::string name;
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;  // Zero while it lives.
  XPROF_FIELDS(id, process, tid, name, start_ns, end_ns)
};

// A name that the app gave a thread, which outranks the kernel's.
struct ThreadNameRecord {
  static constexpr uint32_t kType = 20;
  uint64_t time_ns = 0;
  uint32_t tid = 0;
  std::string name;
  XPROF_FIELDS(time_ns, tid, name)
};

struct PauseRecord {
  static constexpr uint32_t kType = 19;
  uint64_t time_ns = 0;
  bool is_paused = false;
  XPROF_FIELDS(time_ns, is_paused)
};

// The app waited from then until then, while xprof tried one of its kernel builds in another process.
struct TrialBuildRecord {
  static constexpr uint32_t kType = 26;
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  XPROF_FIELDS(start_ns, end_ns)
};

enum class LossKind : uint8_t {
  kRingFull = 0,   // Samples that the kernel could not store.
  kAgentBusy = 1,  // Samples dropped because the unwinder was behind.
  kLinkSlow = 2,   // Samples dropped because the link was behind.
  kMappings = 3,   // Mapping and task records that the kernel could not store.
  kThrottled = 4,  // Times that the kernel suspended sampling.
  kNotTaken = 5,   // Periods that a late timer skipped. They are unsampled time, not lost samples.
};
constexpr size_t kLossKindCount = 6;

// How many losses of one kind there were since the start of the stream.
struct LossRecord {
  static constexpr uint32_t kType = 12;
  LossKind kind = LossKind::kRingFull;
  uint64_t count = 0;
  XPROF_FIELDS(kind, count)
};

// Why no sample could be taken of a program.
enum class GapCause : uint8_t {
  kUnknown = 0,
  kUnreadable = 1,   // Its user may execute it but not read it, so the kernel dropped the events at the exec.
  kGainsRights = 2,  // It is setuid or setgid, or has file capabilities, which has the same effect.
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

enum class Severity : uint8_t { kNote = 0, kWarning = 1 };

// What a note bears on, and so which later reports repeat it. The summary shows every note.
enum class NoteTopic : uint8_t {
  kEveryReport = 0,
  kCallers = 1,  // Only the reports that show who called what.
  kRun = 2,      // No other report: the note tells of the run, and the data are sound.
};

// A message for the user.
struct NoteRecord {
  static constexpr uint32_t kType = 13;
  Severity severity = Severity::kNote;
  std::string text;
  NoteTopic topic = NoteTopic::kEveryReport;
  XPROF_FIELDS(severity, text, topic)
};

// How the app ended.
struct ExitRecord {
  static constexpr uint32_t kType = 14;
  uint32_t code = 0;
  uint32_t signal = 0;
  std::string signal_name;
  uint64_t user_ns = 0;  // Of the app and all its descendants, like the next.
  uint64_t system_ns = 0;
  bool was_told_to_stop = false;  // By xprof, so the code says nothing about the app.
  XPROF_FIELDS(code, signal, signal_name, user_ns, system_ns, was_told_to_stop)
};

// A stream without it is incomplete.
struct EndRecord {
  static constexpr uint32_t kType = 15;
  XPROF_FIELDS()
};

}  // namespace xprof

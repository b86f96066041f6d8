// The one life cycle of everything that adds data to a run: the driver, the call counter, the tracer server,
// the JIT files and stolen time.
//
//   construct   before the app is forked
//   Probe       the app's process exists, but the stream has not begun
//   Start       the stream has begun, and the app is about to be let go
//   Tick        again and again while the app runs, with SetPaused and AdjustTotals in between
//   Finish      the app is gone; one more AdjustTotals and then AddToOutcome follow
//
// A source may be destroyed at any step, and must then stop its own threads.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "target/base/problem.h"
#include "target/link/messages.h"

namespace xprof {

// The agent's main thread makes every call, except where a method says otherwise. That thread also serves
// ptrace stops, and the app stands still while it does anything else. So between Start and Finish, a source
// must do all slow work, such as reading a large file, on a thread of its own.
class DataSource {
 public:
  // What Tick returns when nothing is due.
  static constexpr uint64_t kNeverDue = UINT64_MAX;

  DataSource() = default;
  DataSource(const DataSource&) = delete;
  DataSource& operator=(const DataSource&) = delete;
  virtual ~DataSource() = default;

  // Finds out, by trying, whether the source can watch `pid` and its descendants, and takes hold of them if
  // so. The process is either the app's, held before its exec, or one that is running already; `pid` is zero
  // if there is no app. It must not record anything yet. A problem makes the run try the next driver, or
  // else fail.
  virtual Problem Probe(pid_t /*pid*/) { return {}; }

  // Throws std::system_error if it cannot start a thread.
  virtual void Start() {}

  // Does the timed work that is due, and returns when more is due, on the monotonic clock. It is also called
  // earlier than that, whenever the main thread wakes.
  virtual uint64_t Tick(uint64_t /*now_ns*/) { return kNeverDue; }

  // The recorder drops what falls into a pause, so this only spares the app the cost of measuring. It may be
  // called from any thread, and before Start.
  virtual void SetPaused(bool /*is_paused*/) {}

  // Before each checkpoint: takes out of the driver's totals what this source's own work has added to them.
  virtual void AdjustTotals(std::vector<TotalRecord>& /*totals*/) {}

  // Records all that is left.
  virtual void Finish() {}

  // Adds what the host needs for a further run of the app.
  virtual void AddToOutcome(Outcome& /*outcome*/) {}
};

}  // namespace xprof

// Notices the processes that lose their events, and finds those that can be given new ones.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "drivers/perf/process_view.h"
#include "drivers/perf_format/perf_abi.h"
#include "target/base/bytes.h"
#include "target/record/sample_sink.h"

namespace xprof {

// When a process executes a program that is setuid or unreadable, the kernel takes its events away, and
// writes the same record as for an exit. So a process that outlives its exit record is suspected of having
// escaped the sampler, and one pass over the rings later that is either confirmed or refuted. An escaped
// process is then watched, since it may go on to a plain program, as a wrapper does.
//
// The thread that drains the rings owns this, because a wrapper may live for a millisecond only.
class EscapeWatch {
 public:
  EscapeWatch(ProcessView& view, SampleSink& sink) : view_(view), sink_(sink) {}

  // For the app's process. Its events begin with its first exec, so it can lose them without any record.
  void AwaitExecOf(uint32_t pid) { pid_without_records_ = pid; }
  // In any order within a pass.
  void OnTaskRecord(const perf::RecordHeader& header, ByteReader body);
  // After each pass over the rings. Tells the sink of escapes, and returns the processes that lack events and
  // may now be given some.
  std::vector<uint32_t> EndPass(uint64_t now_ns);
  // For a process from EndPass whose new events are open. If it has started a child meanwhile, that child may
  // have inherited all of them, some or none. Then this returns true: the caller must close the events again,
  // and a later pass returns both processes.
  bool TakeBackIfItHasForked(uint32_t pid);
  // How long it can wait for the next pass.
  uint64_t PatienceNs(uint64_t now_ns) const;

 private:
  struct Suspect {
    uint32_t pid = 0;
    uint64_t exit_time = 0;
    GapRecord gap;
  };

  bool HasStartedSince(uint32_t pid, uint64_t time) const;
  void ConfirmSuspects(uint64_t now_ns);
  void FindSuspects();
  void AddChildrenWithoutEvents(uint32_t pid, std::vector<uint32_t>& pids);
  std::vector<uint32_t> TakeVisibleProcesses();

  ProcessView& view_;
  SampleSink& sink_;
  uint32_t pid_without_records_ = 0;
  // By pid, on perf_event's clock.
  std::map<uint32_t, uint64_t> start_times_;  // The latest fork or exec of each process that has events.
  std::map<uint32_t, uint64_t> exit_times_;   // The exits of this pass.
  std::vector<Suspect> suspects_;             // From the last pass.
  std::set<uint32_t> escaped_;
  uint64_t last_escape_ns_ = 0;
  uint64_t next_look_ns_ = 0;  // At the escaped processes.
};

}  // namespace xprof

// Notices the processes that lose their events, and finds those that can be given new ones.
//
// When a process executes a program that is setuid or unreadable, the kernel takes its events away and writes
// the same record as for an exit. So a process that outlives that record has escaped.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "drivers/perf_format/perf_abi.h"
#include "target/base/bytes.h"
#include "target/record/sample_sink.h"

namespace xprof {

// What /proc tells of a process.
class ProcessView {
 public:
  enum class Sight : uint8_t { kGone, kHidden, kVisible };

  virtual ~ProcessView() = default;
  // False unless it has executed a program and is not exiting.
  virtual bool Describe(uint32_t pid, GapRecord& gap);
  virtual Sight Look(uint32_t pid);
  virtual std::vector<uint32_t> ChildrenOf(uint32_t pid);
};

// For the thread that drains the rings, since a wrapper may live for a millisecond only.
class EscapeWatch {
 public:
  EscapeWatch(ProcessView& view, SampleSink& sink) : view_(view), sink_(sink) {}

  // Its events begin with its first exec, so it can lose them without any record.
  void AwaitExecOf(uint32_t pid) { unheard_pid_ = pid; }
  // In any order within a pass.
  void OnTaskRecord(const perf::RecordHeader& header, ByteReader body);
  // After each pass over the rings. Returns the processes that lack events and may have them.
  std::vector<uint32_t> EndPass(uint64_t now_ns);
  // How soon it wants the next pass.
  uint64_t PatienceNs(uint64_t now_ns) const;

 private:
  struct Suspect {
    uint32_t pid;
    uint64_t exit_ns;
    GapRecord gap;
  };

  bool HasStartedSince(uint32_t pid, uint64_t time_ns) const;
  void JudgeSuspects(uint64_t now_ns);
  void FindSuspects();
  std::vector<uint32_t> FindVisible();

  ProcessView& view_;
  SampleSink& sink_;
  uint32_t unheard_pid_ = 0;
  std::map<uint32_t, uint64_t> starts_ns_;  // The latest fork or exec of each process that has events.
  std::map<uint32_t, uint64_t> exits_ns_;   // Those of this pass.
  std::vector<Suspect> suspects_;
  std::set<uint32_t> escaped_;
  uint64_t last_escape_ns_ = 0;
  uint64_t next_look_ns_ = 0;
};

}  // namespace xprof

// Knows which processes have events, when the agent attaches to one after another. No system calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "drivers/perf_format/perf_abi.h"
#include "target/base/bytes.h"
#include "target/record/time_sorter.h"
#include "target/system/task_id.h"

namespace xprof {

// The calls of EventSet::AddThread that attached to one process.
struct OriginRange {
  size_t first = 0;
  size_t last = 0;
};

// A family is a process that was attached to, with the descendants that have inherited its events. Closing
// the events ends those copies too, so they stay open while any member lives. Times are on perf_event's
// clock.
class AttachedFamilies {
 public:
  // `watched` is a thread of the process. Its exit record takes the process out of the family.
  void Add(TaskId watched, OriginRange origins, uint64_t time);
  void Remove(uint32_t pid);

  // In any order within a pass over the rings.
  void OnTaskRecord(const perf::RecordHeader& header, ByteReader body);
  void EndPass();

  // For a process that has just run. False if it needs events of its own.
  bool NoteActivity(uint32_t pid, uint64_t time);
  // These forget families, whose events the caller must close: those without members...
  std::vector<OriginRange> TakeEnded();
  // ... and the one that has been idle for longest, if it has not run since `time`.
  std::vector<OriginRange> TakeOneIdleSince(uint64_t time);

  bool empty() const { return families_.empty(); }

 private:
  struct Family {
    OriginRange origins;
    uint64_t attach_time = 0;
    uint64_t activity_time = 0;
    size_t member_count = 0;
    std::set<uint32_t> forked_tids;  // The threads that have forked soon after the attaching.
  };
  struct Member {
    size_t family = 0;  // By its first origin.
    uint32_t watched_tid = 0;
    uint64_t since = 0;
    bool is_doubtful = false;  // It may have its parent's fork record without its parent's events.
  };
  struct Change {
    uint32_t type = 0;
    uint64_t time = 0;
    TaskId task;
    TaskId parent;  // Of a fork.
  };

  void Apply(const Change& change);
  void ApplyFork(const Change& fork);
  void Join(uint32_t pid, const Member& member);

  TimeSorter<Change> changes_;
  std::map<size_t, Family> families_;   // By first origin.
  std::map<uint32_t, Member> members_;  // By pid.
};

}  // namespace xprof

// Finds out, look after look, which processes have run and for how long. It needs no rights at all.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "drivers/user/process_table.h"
#include "drivers/user/unseen_children.h"

namespace xprof {

// What one process has done since the look before.
struct ProcessActivity {
  uint32_t pid = 0;
  bool is_users = false;
  std::string name;
  uint32_t cpu = 0;
  uint64_t cpu_ns = 0;
  uint64_t system_ns = 0;  // A part of that, in steps of a hundredth of a second.
  uint64_t unseen_ns = 0;  // Of its descendants, and shown by no look. It comes one look late.
};

struct Look {
  uint64_t since_ns = 0;  // The time of the look before.
  uint64_t time_ns = 0;
  std::vector<ProcessActivity> activities;  // The busiest first. Every new process has one.
  std::vector<uint32_t> ended;              // Their last activity may be in this look.
  uint64_t earlier_since_ns = 0;  // The since_ns of the look before, in which unseen time was spent.

  // For the census's owner to set.
  bool is_in_pause = false;
  bool was_earlier_in_pause = false;
};

// A process that has not run cannot have changed its user or its program, or waited for a child. So a look at
// an idle target reads one small file, and one clock for each process. Other users' processes are followed
// too, since an SSH server's child becomes the user's.
class Census {
 public:
  // What ran before this moment does not count. `table` must outlive the census.
  Census(const ProcessTable& table, uint64_t now_ns);

  Look TakeLook(uint64_t now_ns);

 private:
  struct Entry {
    ProcessState state;
    uint64_t cpu_ns = 0;
    bool is_gone = false;
    bool is_new() const { return state.owner == Owner::kGone; }
  };

  void AddNewProcesses(uint64_t now_ns);
  // False if the process is gone.
  bool Visit(uint32_t pid, Entry& entry, Look& look);
  uint32_t NearestLivingProcess(uint32_t pid) const;

  const ProcessTable& table_;
  std::map<uint32_t, Entry> entries_;  // By pid.
  std::set<uint32_t> ignored_;         // Those of Owner::kNobody.
  UnseenChildren unseen_;
  uint64_t last_look_ns_;
  uint64_t last_since_ns_ = 0;
  std::string birth_mark_;
  uint64_t next_listing_ns_ = 0;
};

}  // namespace xprof

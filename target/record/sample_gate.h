// Keeps out the samples that the user has excluded, and takes their part out of the run's totals.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "target/format/records.h"
#include "target/link/exclusions.h"
#include "target/record/stack_sample.h"
#include "target/record/task_table.h"

namespace xprof {

// The kernel counts a total over all processes and modes. Left whole, it would make the excluded time look
// like time that the sampler has missed. So each total shrinks to the share of its samples that was kept.
//
// For one thread at a time.
class SampleGate {
 public:
  // `tasks` must outlive it.
  explicit SampleGate(TaskTable& tasks) : tasks_(tasks) {}

  // It must come before the first task.
  void Exclude(const Exclusions& exclusions);

  // For whatever is not a driver's sample, such as a wait.
  bool AdmitsTask(uint64_t time_ns, TaskId task);
  // Call it once for each sample outside a pause, since it also counts the sample's weight.
  bool AdmitSample(const StackSample& sample);

  TotalRecord KeptPartOf(TotalRecord total) const;
  ExitRecord KeptPartOf(ExitRecord exit) const;
  std::vector<NoteRecord> NotesOnExclusions() const;

 private:
  struct Tally {
    uint64_t kept = 0;
    uint64_t all = 0;

    uint64_t dropped() const { return all - kept; }
    void Add(uint64_t weight, bool is_kept);
    uint64_t KeptPartOf(uint64_t whole) const;
  };

  bool AdmitsMode(bool is_in_kernel) const;
  std::string NamesOfExcludedPrograms() const;
  std::string ExplainExcludedTime() const;

  TaskTable& tasks_;
  Exclusions exclusions_;
  std::map<uint32_t, Tally> tallies_;  // By metric.
  Tally user_time_;
  Tally system_time_;
  std::set<std::string> excluded_programs_;  // Only as many as a note can tell of.
};

}  // namespace xprof

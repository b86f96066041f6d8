// Stands between a sampler and the recorder. It passes on what is of the user's processes, and brings the
// census's looks into the time order of the samples, for the ledger.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "drivers/source/process_offers.h"
#include "drivers/user/census.h"
#include "drivers/user/cpu_ledger.h"
#include "drivers/user/process_table.h"
#include "target/record/sample_sink.h"

namespace xprof {

// A process is the user's if its parent was, until an exec or a look shows otherwise. Nothing of any other
// process gets into the result, not even its name.
//
// Any thread may use it. Its lock is held while tasks are reported, but not while a sample is unwound.
class UserFilter final : public SampleSink {
 public:
  // All three must outlive this.
  UserFilter(const ProcessTable& table, ProcessOffers& offers, SampleSink& next)
      : table_(table), offers_(offers), next_(next) {}

  // Before any other call. `ledger` must outlive this, and is used under this one's lock.
  // `sees_every_process` says that the sampler has the events of a process before that is the user's.
  void Connect(CpuLedger& ledger, bool sees_every_process);

  // A look waits until the sampler has reported something later, or has been silent for `patience_ns`.
  void AddLook(Look look, uint64_t patience_ns);
  // After the sampler has finished.
  void Finish();
  // The weight of the samples that were recorded.
  uint64_t WeightOf(uint32_t metric);

  void OnFork(uint64_t time_ns, TaskId parent, TaskId child) override;
  void OnExec(uint64_t time_ns, uint32_t pid, const std::string& name, bool is_certain) override;
  void OnRename(uint64_t time_ns, TaskId task, const std::string& name) override;
  void OnExit(uint64_t time_ns, TaskId task) override;
  void OnMapping(uint64_t time_ns, TaskId task, const Mapping& mapping) override;
  void OnAllMappings(uint64_t time_ns, TaskId task, const std::vector<Mapping>& mappings) override;
  SampleOutcome OnStackSample(const StackSample& sample) override;
  void OnWait(const Wait& /*wait*/) override {}  // Waits are not measured in this scope.
  void OnLoss(LossKind kind, uint64_t count) override { next_.OnLoss(kind, count); }
  void OnGap(const GapRecord& /*gap*/) override {}  // The ledger finds the time that escapes.
  void OnTopicalNote(const NoteRecord& note) override { next_.OnTopicalNote(note); }
  uint32_t NewMetricId() override { return next_.NewMetricId(); }

 private:
  struct KeptProcess {
    bool is_reported = false;   // The sampler tells of its execs and its end.
    bool is_in_census = false;  // A look has shown it, so another will show its end.
    std::string name;           // As the recorder has it.
    uint64_t exit_ns = 0;       // Of its first thread, if the sampler has told of that.
  };

  // These need the lock.
  bool AdvanceTo(uint64_t time_ns, uint32_t pid);
  void SettleLooksUntil(uint64_t time_ns);
  void Settle(const Look& look);
  void Introduce(const ProcessActivity& activity, const Look& look);
  void Drop(uint32_t pid, uint64_t time_ns);

  const ProcessTable& table_;
  ProcessOffers& offers_;
  SampleSink& next_;
  CpuLedger* ledger_ = nullptr;
  bool sees_every_process_ = false;

  std::mutex mutex_;                      // For the rest.
  std::map<uint32_t, KeptProcess> kept_;  // By pid.
  std::deque<Look> looks_;                // Not settled yet.
  bool has_heard_sampler_ = false;        // Since the latest look.
  uint64_t silent_since_ns_ = 0;
  std::map<uint32_t, uint64_t> weights_;  // By metric.
};

}  // namespace xprof

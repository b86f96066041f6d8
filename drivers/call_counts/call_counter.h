// Counts the calls of the hottest functions with hardware breakpoints. It stands between a driver and the
// recorder, where it learns what is hot, and drops the samples that the breakpoints themselves cause.
//
// In a single run four functions are watched at a time, and each count is scaled by the share of the
// function's samples that fell into its turns. With several runs, the first finds the functions and later
// ones count from start to end, at the same addresses.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "drivers/call_counts/breakpoints.h"
#include "target/record/recorder.h"

namespace xprof {

class CallCounter final : public SampleSink {
 public:
  // Before the app is forked.
  CallCounter(const StartRequest& request, Recorder& recorder);

  // Before the app is let go.
  void Start(pid_t pid);
  uint64_t OnTime(uint64_t now_ns);
  void DeductCost(std::vector<TotalRecord>& totals);
  void Finish();
  std::vector<FunctionEntry> Hottest();

  StackEnd OnSample(const RawSample& sample) override;
  void OnMapping(uint64_t time_ns, TaskId task, const Mapping& mapping) override;
  void OnFork(uint64_t time_ns, TaskId parent, TaskId child) override {
    recorder_.OnFork(time_ns, parent, child);
  }
  void OnExec(uint64_t time_ns, uint32_t pid, const std::string& name, bool is_certain) override {
    recorder_.OnExec(time_ns, pid, name, is_certain);
  }
  void OnRename(uint64_t time_ns, TaskId task, const std::string& name) override {
    recorder_.OnRename(time_ns, task, name);
  }
  void OnExit(uint64_t time_ns, TaskId task) override { recorder_.OnExit(time_ns, task); }
  void OnAllMappings(uint64_t time_ns, TaskId task, const std::vector<Mapping>& mappings) override {
    recorder_.OnAllMappings(time_ns, task, mappings);
  }
  void OnLoss(LossKind kind, uint64_t count) override { recorder_.OnLoss(kind, count); }
  void OnGap(const GapRecord& gap) override { recorder_.OnGap(gap); }
  void OnNote(Severity severity, const std::string& text) override { recorder_.OnNote(severity, text); }
  void OnTopicalNote(const NoteRecord& note) override { recorder_.OnTopicalNote(note); }

 private:
  using Lock = std::lock_guard<std::mutex>;

  struct Function {
    FunctionEntry entry;
    Frame frame{};
    TaskId task;  // The last one seen in it.
    std::vector<UniqueFd> breakpoints;
    std::map<uint64_t, std::pair<uint64_t, uint32_t>> turns;  // By start: the end, and the process.
    uint64_t weight = 0;
    uint64_t watched_weight = 0;
    uint64_t watched_samples = 0;
    uint64_t hits = 0;
    bool is_given_up = false;
    bool WasWatched(const RawSample& sample) const;
    bool HasSoundEstimate() const;
  };

  std::vector<Function*> Ranking();
  void Watch(Function& function, const std::vector<pid_t>& tids, bool from_exec);
  void StopWatching(Function& function);
  void WarnUncounted(const std::string& why);
  void WriteCount(const Function& function, uint64_t count);

  const CallCounting mode_;
  Recorder& recorder_;
  const BreakpointCost cost_;
  std::mutex mutex_;
  std::map<std::pair<uint64_t, uint64_t>, Function> functions_;  // By image and offset.
  std::map<std::pair<uint32_t, uint64_t>, Function*> by_address_;
  uint32_t leading_metric_ = UINT32_MAX;
  std::map<uint32_t, uint64_t> dropped_;
  uint64_t total_weight_ = 0;
  uint64_t next_turn_ns_ = 0;
  bool has_fixed_addresses_ = true;
};

}  // namespace xprof

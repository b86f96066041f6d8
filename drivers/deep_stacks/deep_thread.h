// Takes the deep stacks of one of the app's threads, on a tracer thread of its own.
//
// For each sampled event the app's thread gets an alarm: a slower copy that wakes the tracer and leaves the
// app alone. At each alarm the tracer makes one brief stop. In between, the thread is not traced.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "drivers/deep_stacks/brief_stop.h"
#include "drivers/deep_stacks/stop_ledger.h"
#include "drivers/deep_stacks/stop_pacer.h"
#include "drivers/deep_stacks/tracer_thread.h"
#include "drivers/tracee/tracing_hazards.h"

namespace xprof {

// What the deep threads of a run share.
struct DeepStackContext {
  struct Event {
    uint32_t metric;
    perf::Attr attr;  // For user code only, and with the rings' period.
  };

  explicit DeepStackContext(SampleSink& samples) : sink(samples) {}

  SampleSink& sink;
  std::vector<Event> events;
  uint64_t copy_bytes = 0;
  uint64_t limit_bytes = 0;
  std::function<void()> await_mappings;  // Returns once the sink has heard of all the code that is mapped.
  std::function<void()> wake_main;
  TracingHazards hazards;
  std::atomic<uint64_t> held_ns{0};
};

class DeepThread {
 public:
  DeepThread(TaskId task, DeepStackContext& context);

  TaskId task() const { return task_; }
  TracerThread& tracer() { return tracer_; }
  // After the tracer is done: whether it would be no use to try again with this thread.
  bool was_refused() const { return was_refused_; }

  // For the thread that delivers the rings' samples.
  StopCover TakeUserSample(const RawSample& sample);
  bool IsOwnKernelWork(const RawSample& sample);
  // For a thread whose shallow stacks the rings cannot give either.
  void CoverAllStacks() { cover_ = StopCover::kAllStacks; }

 private:
  struct Alarm {
    const DeepStackContext::Event* event;
    UniqueFd fd;
    uint64_t period = 0;
    uint64_t due_count = 0;  // How often it has gone off unanswered.
    uint64_t answered_ns = 0;
  };

  void Serve();
  bool CreateAlarms();
  bool FollowPacer(Alarm& alarm);
  bool AimAtTracer(const Alarm& alarm);
  bool AwaitAlarms();
  bool Answer(Alarm& alarm);
  bool Attempt(const Alarm& alarm, StopLedger::Overdue overdue);
  bool IsSafeToStop();
  BriefStop::Plan PlanStop(const DeepStackContext::Event& event, uint64_t look_ns);
  void TakeSample(const TraceeRegisters& registers, const Alarm& alarm, StopLedger::Overdue overdue);
  void SetAttemptStart(uint64_t time_ns);
  void ExplainCut(const std::string& why);
  void Refuse(const std::string& why);

  const TaskId task_;
  DeepStackContext& context_;
  std::atomic<StopCover> cover_{StopCover::kDeepStacks};
  std::atomic<uint32_t> cpu_{0};  // Of its last sample in a ring.
  std::atomic<bool> was_refused_{false};

  std::mutex mutex_;
  std::condition_variable attempt_ended_;
  uint64_t attempt_ns_ = kNoTime;  // The start of an attempt whose stop is not in the ledger yet.
  StopLedger ledger_;

  // The tracer's.
  std::vector<Alarm> alarms_;
  StopPacer pacer_;
  std::minstd_rand random_;
  uint64_t last_stop_ns_ = 0;
  bool has_met_ignored_signal_ = false;
  std::string stack_buffer_;

  TracerThread tracer_;  // Last, so that it ends first.
};

}  // namespace xprof

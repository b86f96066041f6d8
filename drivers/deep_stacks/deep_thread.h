// Takes the deep stacks of one of the app's threads, on a tracer thread of its own.
//
// For each sampled event the app's thread gets an "alarm": a copy of the event with a longer period, whose
// overflow wakes the tracer and leaves the app alone. At each alarm the tracer attempts one BriefStop. In
// between, the thread is not traced.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "drivers/deep_stacks/brief_stop.h"
#include "drivers/deep_stacks/stop_ledger.h"
#include "drivers/deep_stacks/stop_obstacles.h"
#include "drivers/deep_stacks/stop_pacer.h"
#include "drivers/deep_stacks/tracer_thread.h"
#include "drivers/tracee/tracing_hazards.h"
#include "target/record/sample_sink.h"

namespace xprof {

// A sampled event whose deep stacks are wanted.
struct DeepEvent {
  uint32_t metric;
  perf::Attr attr;  // For user code only, and with the rings' period.
};

// What the deep threads of a run share. Only the last two change once the run has begun.
struct DeepStackContext {
  explicit DeepStackContext(SampleSink& samples) : sink(samples) {}

  SampleSink& sink;
  std::vector<DeepEvent> events;
  uint64_t copy_bytes = 0;               // How much of a stack the kernel copies into the rings.
  uint64_t limit_bytes = 0;              // The most that a stop may read; zero for no limit.
  std::function<void()> await_mappings;  // Returns once the sink has heard of all the code that is mapped.
  std::function<void()> wake_main;       // Leads to a call of TracerThread::Tend().
  TracingHazards hazards;
  std::atomic<uint64_t> held_ns{0};  // For how long stops have held the app's threads, in all.
};

// Two threads use it: the tracer, and the one that delivers the rings' samples. They meet in the ledger.
class DeepThread {
 public:
  DeepThread(TaskId task, DeepStackContext& context);

  TaskId task() const { return task_; }
  TracerThread& tracer() { return tracer_; }
  // After the tracer is done: whether it would be no use to try again with this thread.
  bool was_refused() const { return was_refused_; }

  // These are for the delivering thread; see StopLedger.
  StopCover TakeUserSample(const StackSample& sample);
  bool IsOwnKernelWork(const StackSample& sample);
  // For a thread whose shallow stacks the rings cannot give either.
  void CoverAllStacks() { cover_ = StopCover::kAllStacks; }

 private:
  static constexpr uint64_t kNoAttempt = UINT64_MAX;

  struct Alarm {
    const DeepEvent* event;
    UniqueFd fd;
    uint64_t period = 0;
    uint64_t due_count = 0;  // How often it has gone off unanswered.
    uint64_t answered_ns = 0;
  };
  // What the tracer's body does after a step.
  enum class Next : uint8_t {
    kGoOn,    // It waits for more alarms.
    kReturn,  // It is done with this thread, or has left and will run again on a new thread.
  };

  // The tracer's body, and its steps.
  void Serve();
  Next CreateAlarms();
  Next FollowPacer(Alarm& alarm);
  Next AimAtTracer(const Alarm& alarm);
  Next AwaitAlarms();
  Next Answer(Alarm& alarm);
  Next Attempt(const Alarm& alarm, StopLedger::Overdue overdue);
  Next OnObstacle(StopObstacle obstacle);
  Next Stop(const Alarm& alarm, const StopPlan& plan, StopLedger::Overdue overdue);
  void TakeSample(const TraceeRegisters& registers, const Alarm& alarm, StopLedger::Overdue overdue);
  void SetAttemptStart(uint64_t time_ns);
  void ExplainCut(const std::string& why);
  Next Refuse(const std::string& why);

  const TaskId task_;
  DeepStackContext& context_;
  TraceeAccess& access_;
  std::atomic<StopCover> cover_{StopCover::kDeepStacks};
  std::atomic<uint32_t> cpu_{0};  // Of its last sample in a ring.
  std::atomic<bool> was_refused_{false};

  std::mutex mutex_;  // For the next three.
  std::condition_variable attempt_ended_;
  uint64_t attempt_ns_ = kNoAttempt;  // The start of an attempt whose stop is not in the ledger yet.
  StopLedger ledger_;

  // Only the tracer uses these.
  std::vector<Alarm> alarms_;
  StopPacer pacer_;
  StopHistory history_;
  std::minstd_rand random_;
  uint64_t last_stop_ns_ = 0;
  std::string stack_buffer_;

  TracerThread tracer_;  // Last, so that it ends first.
};

}  // namespace xprof

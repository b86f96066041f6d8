// One run of the app, from launch to its last descendant's exit. Uses the main thread, which alone may wait
// for children and call ptrace.
#pragma once

#include <memory>

#include <csignal>
#include "drivers/call_counts/call_counter.h"
#include "target/agent/app_process.h"
#include "target/agent/job_control.h"
#include "target/agent/pause_switch.h"
#include "target/agent/process_tree.h"
#include "target/agent/stdio_relay.h"
#include "target/inject/server/trace_server.h"
#include "target/jit/jit_files.h"
#include "target/record/recorder.h"

namespace xprof {

// From the thread that listens to the host to the main one.
class Orders {
 public:
  struct Batch {
    std::vector<Control> controls;
    std::vector<SignalRequest> signals;
  };

  void Give(Control control) { Add(given_.controls, control); }
  void Give(const SignalRequest& signal) { Add(given_.signals, signal); }
  Batch Take() {
    const std::lock_guard<std::mutex> lock(mutex_);
    return std::exchange(given_, {});
  }

 private:
  template <typename Order>
  void Add(std::vector<Order>& orders, const Order& order) {
    const std::lock_guard<std::mutex> lock(mutex_);
    orders.push_back(order);
    kill(getpid(), SIGCHLD);  // Wakes the main thread.
  }

  std::mutex mutex_;
  Batch given_;
};

struct RunContext {
  Orders& orders;
  const InheritedState& inherited;
  ProcessTree& tree;
  Link& link;
  Recorder& recorder;
  StdioRelay* relay;  // Null for a local run.
};

// Passes a message from the host on to the run, if it is an order or a signal.
void PassToRun(const RunContext& context, const std::string& message);

class Run {
 public:
  Run(const RunContext& context, StartRequest request, AppCommand command);

  // Returns when the run is over, with its stream ended unless the host or the keeper has gone.
  Outcome Execute();

 private:
  Outcome Prepare();
  Problem StartThreads();
  ClockRecord ReadClocks() const;
  bool GoesOn();
  void Obey(Control control);
  Problem Launch();
  bool Supervise();
  bool ReapChildren();
  void AwaitSignal(uint64_t until_ns);
  void OnHostSignal(const SignalRequest& signal);
  void MentionLostHost() const;
  void Checkpoint(const ClockRecord& now);

  RunContext context_;
  const StartRequest request_;
  AppCommand command_;
  JitFiles jit_files_;

  std::unique_ptr<CallCounter> calls_;
  std::unique_ptr<Driver> driver_;
  std::unique_ptr<PauseSwitch> pauses_;
  std::unique_ptr<TraceServer> tracing_;
  std::unique_ptr<AppProcess> app_;  // Null when nothing is launched.
  std::unique_ptr<JobControl> job_;  // Likewise.
  pid_t pid_ = 0;
  const pid_t keeper_ = getppid();
  const ClockRecord origin_{NowNs(), NowNs(CLOCK_REALTIME)};
  ClockRecord started_;
  ClockRecord stopped_;
  uint64_t resume_ns_ = Link::kForever;
  uint64_t stop_ns_ = Link::kForever;
  int app_status_ = 0;
};

}  // namespace xprof

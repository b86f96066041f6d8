// One run, from the launch of the app to its last descendant's exit, or from attaching to the order to stop.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <cstdint>
#include <memory>

#include "target/agent/app_command.h"
#include "target/agent/app_process.h"
#include "target/agent/host_requests.h"
#include "target/agent/inherited_state.h"
#include "target/agent/job_access.h"
#include "target/agent/job_control.h"
#include "target/agent/orphan_watch.h"
#include "target/agent/process_tree.h"
#include "target/agent/run_sources.h"
#include "target/agent/stdio_relay.h"
#include "target/link/link.h"
#include "target/record/recorder.h"
#include "target/system/proc_files.h"

namespace xprof {

// What a run shares with the session around it, which outlives it.
struct RunContext {
  HostRequests& host_requests;
  const InheritedState& inherited;
  ProcessTree& tree;
  Link& link;
  Recorder& recorder;
  StdioRelay* relay;  // Null for a local run.
};

// It belongs to the agent's main thread, which alone waits for children.
class Run {
 public:
  // `command` has no words if nothing is to be launched.
  Run(const RunContext& context, StartRequest request, AppCommand command);

  // Returns when the run is over. Its stream has then been ended, unless the host or the keeper has gone.
  Outcome Execute();

 private:
  enum class Ending : uint8_t {
    kRegular,    // What was sampled has ended, or the collection was stopped.
    kAbandoned,  // The host or the keeper has gone.
  };

  Problem FindSubject();
  Problem LaunchAndBeginStream();
  void BeginStream(const Problem& why_not_better_driver);
  void LetAppGo();
  Outcome Finish(Ending ending);
  Problem ExplainAppFailure(const ExitRecord& exit) const;

  Ending Supervise();
  bool SubjectGoesOn();
  bool ReapChildren();
  void HandleDueRequests(uint64_t now_ns);
  void AwaitSignal(uint64_t until_ns);
  void HandleControl(Control control);
  void StopCollecting();
  void HandleHostSignal(const SignalRequest& signal);
  void MentionLostHost() const;

  ClockRecord ReadClocks() const;
  bool was_stopped() const { return stopped_.time_ns != 0; }

  RunContext context_;
  const StartRequest request_;
  AppCommand command_;
  SystemJobAccess job_access_;

  std::unique_ptr<OrphanWatch> orphans_;  // Null unless the app's orphans cannot be adopted.
  RunSources sources_;
  std::unique_ptr<AppProcess> app_;  // Null when nothing is launched.
  std::unique_ptr<JobControl> job_;  // Likewise.
  pid_t pid_ = 0;                    // The app's, or that of the process attached to; else zero.
  int app_wait_status_ = 0;
  CpuTime children_cpu_before_;

  const pid_t keeper_ = getppid();
  const ClockRecord origin_{NowNs(), NowNs(CLOCK_REALTIME)};
  ClockRecord started_;
  ClockRecord stopped_;  // Zero until the collection is stopped.
  uint64_t resume_due_ns_ = DataSource::kNeverDue;
  uint64_t stop_due_ns_ = DataSource::kNeverDue;
};

}  // namespace xprof

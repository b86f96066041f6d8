// Gives a launched app the signals that xprof got in its place, each once, and ends it when the user insists.
//
// The app's "first process" is the one that the agent started. Its "leftovers" are the processes that still
// run after the first has exited. A run lasts as long as any of them.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "target/agent/job_access.h"
#include "target/agent/signal_matcher.h"
#include "target/link/messages.h"

namespace xprof {

// It belongs to the agent's main thread.
class JobControl {
 public:
  enum class Place : uint8_t {
    kLocal,   // The app shares xprof's terminal and, at first, its process group.
    kRemote,  // It runs on a target, in a process group of its own.
  };

  // The first process has not been let go yet.
  JobControl(JobAccess& access, pid_t first_process, Place place);

  // xprof has got a signal.
  void OnRequest(const SignalRequest& request);
  // The first process has ended.
  void OnAppExit(int wait_status);
  // Sends SIGTERM to all of the app, and SIGKILL to what is left a little later.
  void Terminate();
  // Does what is due, and returns when to call it again at the latest.
  uint64_t Tick(uint64_t now_ns);

 private:
  static constexpr uint64_t kNotDue = UINT64_MAX;

  // Who has had a signal.
  enum class Reach : uint8_t {
    kFirstProcess,     // We sent it to the first process alone.
    kGroup,            // We sent it to the first process's group.
    kGroupOrWholeJob,  // The witness saw it. A batch system may have sent it to the other groups too.
  };
  struct Delivery {
    int signal = 0;
    Reach reach = Reach::kFirstProcess;
    uint64_t time_ns = 0;
  };
  // What the next Ctrl-C does, beyond reaching the app.
  enum class NextInterrupt : uint8_t {
    kIsTheFirst,  // Nothing: the app decides.
    kEndsApp,     // What is left of the app is killed a little later.
  };

  void FollowApp();
  void ListenToWitness();
  void Deliver(const SignalMatcher::Verdict& verdict);
  Reach Send(const SignalRequest& request) const;
  void PassToLeftovers(const Delivery& delivery) const;
  void OnInterrupt();
  bool AreLeftoversDeafToInterrupts() const;
  void MentionSurvival();
  void MentionLeftovers();
  void KillAfterGrace();
  void Kill();

  JobAccess& access_;
  const pid_t first_process_;
  const Place place_;
  SignalMatcher matcher_;
  pid_t group_ = kNoGroup;  // The first process's, as last seen.
  bool has_first_process_exited_ = false;
  Delivery last_request_to_end_;
  NextInterrupt next_interrupt_ = NextInterrupt::kIsTheFirst;
  bool has_mentioned_prompt_ = false;
  bool must_announce_kill_ = false;

  // When each piece of timed work is due.
  uint64_t follow_app_ns_ = 0;
  uint64_t pass_to_leftovers_ns_ = kNotDue;
  uint64_t mention_survival_ns_ = kNotDue;
  uint64_t mention_leftovers_ns_ = kNotDue;
  uint64_t kill_ns_ = kNotDue;
};

}  // namespace xprof

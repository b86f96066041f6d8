// Gives a launched app the signals that xprof got in its place, each once, and ends it when the user insists.
// For the agent's main thread.
#pragma once

#include "target/agent/process_tree.h"
#include "target/agent/signal_matcher.h"
#include "target/link/link.h"

namespace xprof {

class JobControl {
 public:
  enum class Place : uint8_t { kLocal, kRemote };

  // `app` is the app's first process, and has not been let go yet.
  JobControl(const ProcessTree& tree, Link& link, pid_t app, Place place);

  void OnRequest(const SignalRequest& request);
  void OnAppExit(int wait_status);
  // SIGTERM to all of the app, and SIGKILL to what is left a little later.
  void Terminate();
  // Returns when to call it again at the latest.
  uint64_t OnTime(uint64_t now_ns);

 private:
  // Who has had a signal.
  enum class Reach : uint8_t { kFirstProcess, kGroup, kGroupOrWholeJob };
  struct Delivery {
    int signal = 0;
    Reach reach = Reach::kFirstProcess;
    uint64_t time_ns = 0;
  };

  void FollowApp();
  void ListenToWitness();
  void Deliver(const SignalMatcher::Verdict& verdict);
  Reach Send(const SignalRequest& request) const;
  void PassToLeftovers(const Delivery& delivery) const;
  void OnInterrupt();
  void MentionSurvival();
  void MentionLeftovers();
  void KillAfterGrace();
  void Kill();

  const ProcessTree& tree_;
  Link& link_;
  const pid_t app_;
  const Place place_;
  SignalMatcher matcher_;
  pid_t group_ = kNoGroup;  // The first process's, as last seen.
  bool has_exited_ = false;
  Delivery last_request_to_end_;
  bool next_interrupt_ends_app_ = false;
  bool has_mentioned_prompt_ = false;
  bool should_announce_kill_ = false;

  uint64_t follow_app_ns_ = 0;
  uint64_t pass_to_leftovers_ns_ = Link::kForever;
  uint64_t mention_survival_ns_ = Link::kForever;
  uint64_t mention_leftovers_ns_ = Link::kForever;
  uint64_t kill_ns_ = Link::kForever;
};

}  // namespace xprof

#include "target/agent/job_control.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <termios.h>

#include <algorithm>
#include <cstdlib>

#include "target/base/text.h"
#include "target/link/signals.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// What an app gets to clean up in, once it has to end.
constexpr uint64_t kEndingGraceNs = 3 * kSecond;
// What has not ended after this long is taken to go on.
constexpr uint64_t kSettlingNs = kSecond;
constexpr uint64_t kFollowAppNs = 250 * kMillisecond;
constexpr uint64_t kWitnessPollNs = 5 * kMillisecond;

// A blocked signal counts, since that is how sigwait and signalfd are used.
bool HandlesSignal(pid_t pid, int signal) {
  const std::string status = ReadSmallFile(ProcPath(pid, "status"));
  const uint64_t caught = std::strtoull(FieldOf(status, "SigCgt").c_str(), nullptr, 16);
  const uint64_t blocked = std::strtoull(FieldOf(status, "SigBlk").c_str(), nullptr, 16);
  return ((caught | blocked) >> (signal - 1) & 1) != 0;
}

// A terminal sends these to a whole group, and shells count on that: one that alone gets SIGINT goes on
// waiting for its child.
bool IsMeantForGroups(int signal) {
  return signal == SIGINT || signal == SIGQUIT || signal == SIGTSTP || signal == SIGCONT;
}

// Line editors such as readline take the terminal out of its canonical mode while they prompt.
bool TerminalIsAtPrompt() {
  const UniqueFd terminal(open("/dev/tty", O_RDONLY | O_CLOEXEC));
  termios modes{};
  return terminal && tcgetattr(terminal.get(), &modes) == 0 && (modes.c_lflag & ICANON) == 0 &&
         tcgetpgrp(terminal.get()) == getpgrp();
}

}  // namespace

JobControl::JobControl(const ProcessTree& tree, Link& link, pid_t app, Place place)
    : tree_(tree), link_(link), app_(app), place_(place) {
  FollowApp();
}

void JobControl::OnRequest(const SignalRequest& request) {
  // The host's terminal is not a remote app's, so there is no need to ask the witness.
  if (request.is_from_terminal && place_ == Place::kRemote && !matcher_.has_requests()) {
    Deliver({request, /*has_reached_app=*/false});
    return;
  }
  ListenToWitness();
  matcher_.AddRequest(request, NowNs());
}

void JobControl::OnAppExit(int wait_status) {
  const uint64_t now_ns = NowNs();
  has_exited_ = true;
  mention_survival_ns_ = Link::kForever;
  mention_leftovers_ns_ = now_ns + kSettlingNs;
  const Delivery& last = last_request_to_end_;
  if (last.signal == 0 || now_ns > last.time_ns + kEndingGraceNs) return;
  // A process that handled the signal may have told its children to end, and they need a moment.
  pass_to_leftovers_ns_ = WIFSIGNALED(wait_status) ? now_ns : now_ns + kSettlingNs;
}

void JobControl::Terminate() {
  tree_.Signal(SIGTERM);
  KillAfterGrace();
}

uint64_t JobControl::OnTime(uint64_t now_ns) {
  if (now_ns >= follow_app_ns_ || matcher_.has_requests()) ListenToWitness();
  for (const SignalMatcher::Verdict& verdict : matcher_.TakeVerdicts(now_ns)) Deliver(verdict);
  if (now_ns >= pass_to_leftovers_ns_) {
    pass_to_leftovers_ns_ = Link::kForever;
    PassToLeftovers(last_request_to_end_);
    mention_leftovers_ns_ = now_ns + kSettlingNs;
  }
  if (now_ns >= mention_survival_ns_) MentionSurvival();
  if (now_ns >= mention_leftovers_ns_) MentionLeftovers();
  if (now_ns >= kill_ns_) Kill();
  if (matcher_.has_requests()) return now_ns + kWitnessPollNs;
  return std::min(
      {follow_app_ns_, pass_to_leftovers_ns_, mention_survival_ns_, mention_leftovers_ns_, kill_ns_});
}

// Programs such as timeout and setsid move to a group of their own.
void JobControl::FollowApp() {
  follow_app_ns_ = NowNs() + kFollowAppNs;
  const pid_t group = has_exited_ ? group_ : getpgid(app_);
  if (group == group_ || group == kNoGroup) return;
  group_ = group;
  tree_.witness().Follow(group);
}

void JobControl::ListenToWitness() {
  FollowApp();
  for (const Sighting& sighting : tree_.witness().TakeSightings()) {
    const bool is_ours = sighting.sender == getpid();
    if (!is_ours && sighting.followed_group == group_)
      matcher_.AddSighting(sighting.signal, sighting.time_ns);
  }
}

void JobControl::Deliver(const SignalMatcher::Verdict& verdict) {
  const SignalRequest& request = verdict.request;
  const Reach reach = verdict.has_reached_app ? Reach::kGroupOrWholeJob : Send(request);
  const Delivery delivery{request.number, reach, NowNs()};
  const bool asks_to_end = AsksToEnd(request.number) && !request.is_from_app;
  if (asks_to_end) last_request_to_end_ = delivery;
  if (has_exited_ && (asks_to_end || reach == Reach::kFirstProcess)) PassToLeftovers(delivery);
  if (asks_to_end && request.number == SIGINT) OnInterrupt();
  if (request.number == SIGTSTP) matcher_.OnHostStopped();
  link_.SendControl(SignalReceipt());
}

JobControl::Reach JobControl::Send(const SignalRequest& request) const {
  // No witness can tell whether the host's whole group had a remote app's signal, so that is assumed.
  if (place_ == Place::kRemote || request.is_from_terminal || IsMeantForGroups(request.number)) {
    ProcessTree::SignalGroup(group_, request.number);
    return Reach::kGroup;
  }
  if (!has_exited_) kill(app_, request.number);
  return Reach::kFirstProcess;
}

// A run lasts as long as any process of the app, so those that outlive the first must hear of it too.
void JobControl::PassToLeftovers(const Delivery& delivery) const {
  for (const pid_t pid : ProcessTree::Members()) {
    const bool has_had_it = delivery.reach != Reach::kFirstProcess && getpgid(pid) == group_;
    const bool may_be_handling_it =
        delivery.reach == Reach::kGroupOrWholeJob && HandlesSignal(pid, delivery.signal);
    if (!has_had_it && !may_be_handling_it) kill(pid, delivery.signal);
  }
}

void JobControl::OnInterrupt() {
  // What a script leaves in the background ignores SIGINT, so a second one could do no more than the first.
  bool is_pointless_to_wait = false;
  if (has_exited_ && mention_leftovers_ns_ == Link::kForever) {
    const std::vector<pid_t> members = ProcessTree::Members();
    is_pointless_to_wait =
        std::none_of(members.begin(), members.end(), [](pid_t pid) { return HandlesSignal(pid, SIGINT); });
  }
  if (next_interrupt_ends_app_ || is_pointless_to_wait) {
    mention_survival_ns_ = Link::kForever;
    if (kill_ns_ == Link::kForever) should_announce_kill_ = true;
    KillAfterGrace();
    return;
  }
  next_interrupt_ends_app_ = true;
  if (mention_leftovers_ns_ == Link::kForever) mention_survival_ns_ = NowNs() + kSettlingNs;
}

// At a prompt Ctrl-C is an everyday key, so there only one that follows at once counts as the second.
void JobControl::MentionSurvival() {
  mention_survival_ns_ = Link::kForever;
  if (place_ == Place::kRemote || !TerminalIsAtPrompt()) {
    link_.SendControl(Notice{"The app goes on after Ctrl-C. A second Ctrl-C ends it and the run."});
    return;
  }
  next_interrupt_ends_app_ = false;
  if (has_mentioned_prompt_) return;
  has_mentioned_prompt_ = true;
  link_.SendControl(Notice{
      "The app goes on after Ctrl-C. At its prompt, only a second Ctrl-C within 1 s ends it and the run."});
}

void JobControl::MentionLeftovers() {
  mention_leftovers_ns_ = Link::kForever;
  const std::vector<pid_t> members = ProcessTree::Members();
  if (members.empty() || kill_ns_ != Link::kForever) return;
  const std::string name = Trim(ReadSmallFile(ProcPath(members[0], "comm")));
  link_.SendControl(Notice{"The app has exited, but " + std::to_string(members.size()) +
                           " of its processes still run, such as " + name +
                           ". Ctrl-C ends them and the run."});
}

void JobControl::KillAfterGrace() { kill_ns_ = std::min(kill_ns_, NowNs() + kEndingGraceNs); }

// It is repeated, since a process may fork while the others are being found.
void JobControl::Kill() {
  constexpr uint64_t kRepeatNs = 100 * kMillisecond;
  if (should_announce_kill_)
    link_.SendControl(Notice{"The run has not ended 3 s after Ctrl-C; killing what is left of the app"});
  should_announce_kill_ = false;
  tree_.Signal(SIGKILL);
  kill_ns_ = NowNs() + kRepeatNs;
}

}  // namespace xprof

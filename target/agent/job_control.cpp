#include "target/agent/job_control.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string>
#include <vector>

#include "target/base/posix.h"
#include "target/link/signals.h"

namespace xprof {
namespace {

// The time that an app gets to clean up, once it has to end.
constexpr uint64_t kEndingGraceNs = 3 * kSecond;
// What has not ended this long after a signal, or after the first process, is taken to go on.
constexpr uint64_t kSettlingNs = kSecond;
// How often to look whether the app has changed its process group.
constexpr uint64_t kFollowAppNs = 250 * kMillisecond;
// How often to ask the witness while a signal is held back.
constexpr uint64_t kWitnessPollNs = 5 * kMillisecond;

// A terminal sends these to a whole group, and shells count on that: a shell that alone gets SIGINT goes on
// waiting for its child.
bool IsMeantForGroups(int signal) {
  return signal == SIGINT || signal == SIGQUIT || signal == SIGTSTP || signal == SIGCONT;
}

}  // namespace

JobControl::JobControl(JobAccess& access, pid_t first_process, Place place)
    : access_(access), first_process_(first_process), place_(place) {
  FollowApp();
}

void JobControl::OnRequest(const SignalRequest& request) {
  // The host's terminal cannot reach a remote app, so there is no need to ask the witness. But the signal
  // must not overtake those that are held back.
  const bool cannot_have_reached_app = request.is_from_terminal && place_ == Place::kRemote;
  if (cannot_have_reached_app && !matcher_.has_requests()) {
    Deliver({request, /*has_reached_app=*/false});
    return;
  }
  ListenToWitness();
  matcher_.AddRequest(request, access_.NowNs());
}

void JobControl::OnAppExit(int wait_status) {
  const uint64_t now_ns = access_.NowNs();
  has_first_process_exited_ = true;
  mention_survival_ns_ = kNotDue;
  mention_leftovers_ns_ = now_ns + kSettlingNs;

  const bool was_asked_to_end =
      last_request_to_end_.signal != 0 && now_ns <= last_request_to_end_.time_ns + kEndingGraceNs;
  if (!was_asked_to_end) return;
  // A process that handled the signal may have told its children to end, and they need a moment.
  pass_to_leftovers_ns_ = WIFSIGNALED(wait_status) ? now_ns : now_ns + kSettlingNs;
}

void JobControl::Terminate() {
  access_.SignalAll(SIGTERM);
  KillAfterGrace();
}

uint64_t JobControl::Tick(uint64_t now_ns) {
  if (now_ns >= follow_app_ns_ || matcher_.has_requests()) ListenToWitness();
  for (const SignalMatcher::Verdict& verdict : matcher_.TakeVerdicts(now_ns)) Deliver(verdict);

  if (now_ns >= pass_to_leftovers_ns_) {
    pass_to_leftovers_ns_ = kNotDue;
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

// Programs such as timeout and setsid move to a process group of their own, and the witness must go along.
void JobControl::FollowApp() {
  follow_app_ns_ = access_.NowNs() + kFollowAppNs;
  if (has_first_process_exited_) return;
  const pid_t group = access_.GroupOf(first_process_);
  if (group == group_ || group == kNoGroup) return;
  group_ = group;
  access_.MoveWitness(group);
}

void JobControl::ListenToWitness() {
  FollowApp();
  for (const Sighting& sighting : access_.TakeSightings()) {
    const bool is_ours = sighting.sender == getpid();
    const bool was_in_apps_group = sighting.followed_group == group_;
    if (!is_ours && was_in_apps_group) matcher_.AddSighting(sighting.signal, sighting.time_ns);
  }
}

void JobControl::Deliver(const SignalMatcher::Verdict& verdict) {
  const SignalRequest& request = verdict.request;
  const Reach reach = verdict.has_reached_app ? Reach::kGroupOrWholeJob : Send(request);
  const Delivery delivery{request.number, reach, access_.NowNs()};

  // A signal that the app has sent to its own group is not the user's wish to end the run.
  const bool asks_to_end = AsksToEnd(request.number) && !request.is_from_app;
  if (asks_to_end) last_request_to_end_ = delivery;
  const bool concerns_leftovers = asks_to_end || reach == Reach::kFirstProcess;
  if (has_first_process_exited_ && concerns_leftovers) PassToLeftovers(delivery);

  if (asks_to_end && request.number == SIGINT) OnInterrupt();
  if (request.number == SIGTSTP) matcher_.OnHostStopped();
  access_.AcknowledgeSignal();
}

JobControl::Reach JobControl::Send(const SignalRequest& request) const {
  // No witness can tell whether the host's whole group had a remote app's signal, so that is assumed.
  if (place_ == Place::kRemote || request.is_from_terminal || IsMeantForGroups(request.number)) {
    access_.SignalGroup(group_, request.number);
    return Reach::kGroup;
  }
  if (!has_first_process_exited_) access_.SignalProcess(first_process_, request.number);
  return Reach::kFirstProcess;
}

// The leftovers keep the run going, so they must hear of the signal too, but none of them twice.
void JobControl::PassToLeftovers(const Delivery& delivery) const {
  for (const pid_t pid : access_.Members()) {
    const bool has_had_it = delivery.reach != Reach::kFirstProcess && access_.GroupOf(pid) == group_;
    // If the whole job had it, then only a process that handles it can still be running.
    const bool may_be_handling_it =
        delivery.reach == Reach::kGroupOrWholeJob && access_.HandlesSignal(pid, delivery.signal);
    if (!has_had_it && !may_be_handling_it) access_.SignalProcess(pid, delivery.signal);
  }
}

void JobControl::OnInterrupt() {
  const bool is_about_to_mention_leftovers = mention_leftovers_ns_ != kNotDue;
  const bool has_settled_leftovers = has_first_process_exited_ && !is_about_to_mention_leftovers;
  const bool is_pointless_to_wait = has_settled_leftovers && AreLeftoversDeafToInterrupts();
  if (next_interrupt_ == NextInterrupt::kEndsApp || is_pointless_to_wait) {
    mention_survival_ns_ = kNotDue;
    if (kill_ns_ == kNotDue) must_announce_kill_ = true;
    KillAfterGrace();
    return;
  }

  next_interrupt_ = NextInterrupt::kEndsApp;
  if (!is_about_to_mention_leftovers) mention_survival_ns_ = access_.NowNs() + kSettlingNs;
}

// What a script leaves in the background ignores SIGINT, so a second one could do no more than the first.
bool JobControl::AreLeftoversDeafToInterrupts() const {
  const std::vector<pid_t> members = access_.Members();
  return std::none_of(members.begin(), members.end(),
                      [this](pid_t pid) { return access_.HandlesSignal(pid, SIGINT); });
}

void JobControl::MentionSurvival() {
  mention_survival_ns_ = kNotDue;
  if (place_ == Place::kRemote || !access_.TerminalIsAtPrompt()) {
    access_.TellUser("The app goes on after Ctrl-C. A second Ctrl-C ends it and the run.");
    return;
  }

  // At a prompt Ctrl-C is an everyday key, so there only one that follows at once counts as the second.
  next_interrupt_ = NextInterrupt::kIsTheFirst;
  if (has_mentioned_prompt_) return;
  has_mentioned_prompt_ = true;
  access_.TellUser(
      "The app goes on after Ctrl-C. At its prompt, only a second Ctrl-C within 1 s ends it and the run.");
}

void JobControl::MentionLeftovers() {
  mention_leftovers_ns_ = kNotDue;
  const std::vector<pid_t> members = access_.Members();
  if (members.empty() || kill_ns_ != kNotDue) return;
  access_.TellUser("The app has exited, but " + std::to_string(members.size()) +
                   " of its processes still run, such as " + access_.NameOf(members[0]) +
                   ". Ctrl-C ends them and the run.");
}

void JobControl::KillAfterGrace() { kill_ns_ = std::min(kill_ns_, access_.NowNs() + kEndingGraceNs); }

void JobControl::Kill() {
  if (must_announce_kill_) {
    access_.TellUser("The run has not ended 3 s after Ctrl-C; killing what is left of the app");
    must_announce_kill_ = false;
  }
  access_.SignalAll(SIGKILL);

  // A process may fork while the others are being found, so this is repeated until the run ends.
  constexpr uint64_t kRepeatNs = 100 * kMillisecond;
  kill_ns_ = access_.NowNs() + kRepeatNs;
}

}  // namespace xprof

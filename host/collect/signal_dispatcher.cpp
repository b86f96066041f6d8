#include "host/collect/signal_dispatcher.h"

#include <algorithm>
#include <chrono>
#include <csignal>

#include "target/link/signals.h"

namespace xprof {
namespace {

// An agent answers a signal within a fraction of a second, unless it is stuck or the link is dead.
constexpr uint64_t kUsualReceiptDelayNs = kSecond;
constexpr uint64_t kReceiptPatienceNs = 12 * kSecond;

bool HasNoRunYet(const SignalRecipient* recipient) {
  return recipient->run_state == SignalRecipient::RunState::kNotRequested;
}

bool MayStillSendReceipt(const SignalRecipient* recipient) {
  return recipient->missing_receipts > 0 && recipient->run_state != SignalRecipient::RunState::kOver &&
         recipient->link.state() == LinkState::kOpen;
}

bool HasRemoteApp(const SignalRecipient* recipient) { return recipient->location == AppLocation::kRemote; }

// An agent without the app must sample on, since the app may survive any signal. It hears only when xprof
// falls silent and when it is back. Otherwise it gets the number zero, whose receipt shows that it is alive.
SignalRequest SignalFor(const SignalRecipient& recipient, const SignalRequest& signal) {
  const bool is_about_silence = signal.number == SIGTSTP || signal.number == SIGCONT;
  if (recipient.location != AppLocation::kElsewhere || is_about_silence) return signal;
  return {.number = 0};
}

}  // namespace

SignalDispatcher::SignalDispatcher(SignalRecipient& first, std::atomic<bool>& was_asked_to_end)
    : was_asked_to_end_(was_asked_to_end), recipients_{&first}, thread_([this] { Run(); }) {}

SignalDispatcher::~SignalDispatcher() {
  is_stopping_ = true;
  SignalCatcher::Wake();
  thread_.join();
}

void SignalDispatcher::Add(SignalRecipient& recipient) {
  const std::lock_guard lock(mutex_);
  recipients_.push_back(&recipient);
}

void SignalDispatcher::Remove(SignalRecipient& recipient) {
  const std::lock_guard lock(mutex_);
  std::erase(recipients_, &recipient);
}

bool SignalDispatcher::HasRecipients() {
  const std::lock_guard lock(mutex_);
  return !recipients_.empty();
}

void SignalDispatcher::Run() {
  constexpr int kTickMs = 200;
  constexpr int kNoTimeout = -1;

  while (!is_stopping_) {
    const std::optional<SignalRequest> signal = catcher_.Next(give_up_ns_ ? kTickMs : kNoTimeout);
    if (signal) Dispatch(*signal);
    if (give_up_ns_ && NowNs() >= *give_up_ns_) CloseUnansweringLinks();
  }
}

void SignalDispatcher::Dispatch(const SignalRequest& signal) {
  WaitWhileAnyRecipient(HasNoRunYet);
  if (AsksToEnd(signal.number) && !signal.is_from_app) {
    was_asked_to_end_ = true;
    if (!give_up_ns_) give_up_ns_ = NowNs() + kReceiptPatienceNs;
  }
  Broadcast(signal);
  if (signal.number == SIGTSTP) SuspendXprof();
}

void SignalDispatcher::Broadcast(const SignalRequest& signal) {
  const std::lock_guard lock(mutex_);
  last_sent_ns_ = NowNs();
  for (SignalRecipient* recipient : recipients_) {
    ++recipient->missing_receipts;
    recipient->link.SendControl(SignalFor(*recipient, signal));
  }
}

void SignalDispatcher::SuspendXprof() {
  // The agents must have heard of the signal first, or they would take our silence for a lost link.
  WaitWhileAnyRecipient(MayStillSendReceipt);
  SignalCatcher::StopThisProcess();

  // The time that xprof stood still does not count against the agents.
  if (give_up_ns_) give_up_ns_ = NowNs() + kReceiptPatienceNs;
  // If the kernel did not stop us, no SIGCONT will come, but a remote app has been stopped.
  if (AnyRecipient(HasRemoteApp)) SignalCatcher::PretendContinued();
}

// So that Ctrl-C ends xprof even if an agent is stuck, or its last data crawl over the link.
void SignalDispatcher::CloseUnansweringLinks() {
  const std::lock_guard lock(mutex_);
  const bool may_answer_yet = NowNs() < last_sent_ns_ + kUsualReceiptDelayNs;
  if (may_answer_yet) return;

  give_up_ns_.reset();
  for (SignalRecipient* recipient : recipients_) {
    if (recipient->missing_receipts > 0) recipient->link.Close();
  }
}

bool SignalDispatcher::AnyRecipient(Condition condition) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(recipients_, condition);
}

void SignalDispatcher::WaitWhileAnyRecipient(Condition condition) {
  constexpr std::chrono::milliseconds kPollInterval(2);

  const uint64_t deadline_ns = NowNs() + kReceiptPatienceNs;
  while (AnyRecipient(condition) && NowNs() < deadline_ns) std::this_thread::sleep_for(kPollInterval);
}

}  // namespace xprof

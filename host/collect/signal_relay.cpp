#include "host/collect/signal_relay.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "host/collect/signal_catcher.h"
#include "target/link/signals.h"

namespace xprof {
namespace {

// An agent answers a signal within a fraction of a second, unless it is stuck or the link is dead.
constexpr uint64_t kReceiptPatienceNs = 12 * kSecond;

std::atomic<bool> has_ended_a_run = false;

}  // namespace

class SignalDispatcher {
 public:
  explicit SignalDispatcher(SignalRelay* first) : relays_{first}, thread_([this] { Run(); }) {}
  SignalDispatcher(const SignalDispatcher&) = delete;
  SignalDispatcher& operator=(const SignalDispatcher&) = delete;
  ~SignalDispatcher() {
    is_stopping_ = true;
    SignalCatcher::Wake();
    thread_.join();
  }

  void Add(SignalRelay* relay) {
    const std::lock_guard lock(mutex_);
    relays_.push_back(relay);
  }

  // True if it was the last.
  bool Remove(SignalRelay* relay) {
    const std::lock_guard lock(mutex_);
    std::erase(relays_, relay);
    return relays_.empty();
  }

 private:
  void Run() {
    constexpr int kTickMs = 200;
    while (!is_stopping_) {
      const std::optional<SignalRequest> signal = catcher_.Next(give_up_ns_ == Link::kForever ? -1 : kTickMs);
      if (signal) Dispatch(*signal);
      if (NowNs() >= give_up_ns_) CloseUnansweringLinks();
    }
  }

  void Dispatch(const SignalRequest& signal) {
    WaitWhileAny([](const SignalRelay* relay) { return !relay->is_requested_; });
    if (AsksToEnd(signal.number) && !signal.is_from_app) {
      has_ended_a_run = true;
      give_up_ns_ = std::min(give_up_ns_, NowNs() + kReceiptPatienceNs);
    }
    Broadcast(signal);
    if (signal.number == SIGTSTP) Suspend();
  }

  void Broadcast(const SignalRequest& signal) {
    const std::lock_guard lock(mutex_);
    last_sent_ns_ = NowNs();
    for (SignalRelay* relay : relays_) {
      ++relay->unanswered_;
      relay->link_.SendControl(signal);
    }
  }

  // The agents must have heard of it first, or they would take our silence for a lost link.
  void Suspend() {
    WaitWhileAny([](const SignalRelay* relay) { return relay->AwaitsReceipt(); });
    SignalCatcher::StopThisProcess();
    if (give_up_ns_ != Link::kForever) give_up_ns_ = NowNs() + kReceiptPatienceNs;
    // If the kernel did not stop us, no SIGCONT will come, but a remote app has been stopped.
    if (Any([](const SignalRelay* relay) { return relay->place_ == SignalRelay::Place::kRemote; }))
      SignalCatcher::PretendContinued();
  }

  // So that Ctrl-C ends xprof even if an agent is stuck, or its last data crawl over the link.
  void CloseUnansweringLinks() {
    constexpr uint64_t kUsualAnswerNs = kSecond;
    const std::lock_guard lock(mutex_);
    const bool may_answer_yet = NowNs() < last_sent_ns_ + kUsualAnswerNs;
    if (may_answer_yet) return;
    give_up_ns_ = Link::kForever;
    for (SignalRelay* relay : relays_) {
      if (relay->unanswered_ > 0) relay->link_.Close();
    }
  }

  bool Any(bool (*condition)(const SignalRelay*)) {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(relays_, condition);
  }

  void WaitWhileAny(bool (*condition)(const SignalRelay*)) {
    const uint64_t deadline_ns = NowNs() + kReceiptPatienceNs;
    while (Any(condition) && NowNs() < deadline_ns) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }

  SignalCatcher catcher_;
  std::mutex mutex_;
  std::vector<SignalRelay*> relays_;
  uint64_t last_sent_ns_ = 0;
  uint64_t give_up_ns_ = Link::kForever;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

namespace {

std::mutex dispatcher_mutex;
std::unique_ptr<SignalDispatcher> dispatcher;

}  // namespace

SignalRelay::SignalRelay(Link& link, Place place) : link_(link), place_(place) {
  const std::lock_guard lock(dispatcher_mutex);
  if (dispatcher) {
    dispatcher->Add(this);
  } else {
    dispatcher = std::make_unique<SignalDispatcher>(this);
  }
}

SignalRelay::~SignalRelay() {
  const std::lock_guard lock(dispatcher_mutex);
  if (dispatcher->Remove(this)) dispatcher.reset();
}

bool SignalRelay::HasEndedARun() { return has_ended_a_run; }

bool SignalRelay::AwaitsReceipt() const {
  return unanswered_ > 0 && !is_over_ && link_.state() == LinkState::kOpen;
}

}  // namespace xprof

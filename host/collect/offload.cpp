#include "host/collect/offload.h"

#include <fmt/format.h>

#include <chrono>
#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "host/collect/fan_out.h"
#include "host/collect/signal_relay.h"
#include "host/collect/target_run.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// With several machines at work, an error must say which one it is about.
Error OnMachine(const std::string& machine, const Error& error) {
  if (Contains(error.what(), machine)) return error;
  return {fmt::format("on {}, {}", machine, error.what()), error.remedy(), error.status()};
}

// Until the app runs, nobody else acts on such a signal.
void ThrowIfAskedToEnd() {
  if (SignalRelay::WasAskedToEnd()) throw Error("xprof was told to end before the app had started", "");
}

// One card's run, which has a thread of its own. One other thread at a time may call the methods.
class CardRun {
 public:
  CardRun(const CollectionMember& member, ImageStore& store)
      : name_(member.target.Label()), run_(member.target, member.plan, store) {}
  CardRun(const CardRun&) = delete;
  CardRun& operator=(const CardRun&) = delete;
  // A run that was not finished is given up.
  ~CardRun() {
    if (!execution_.valid()) return;
    run_.link().Close();
    execution_.wait();
  }

  void Start(const ResultDir& result, unsigned member) {
    member_ = member;
    execution_ = std::async(std::launch::async, [this, result] { Execute(result); });
  }

  // Throws if it never will, or if the user gives up.
  void AwaitSampling() {
    constexpr std::chrono::milliseconds kSignalCheckInterval(100);
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, kSignalCheckInterval, [this] { return is_sampling_ || is_over_; })) {
      ThrowIfAskedToEnd();
    }
    if (is_sampling_) return;
    lock.unlock();
    execution_.get();
    throw OnMachine(name_,
                    failure_.value_or(Error("sampling did not begin", "run 'xprof -self-test' there")));
  }

  // Any thread may call this one.
  void Send(Control control) { run_.link().SendControl(ControlRequest{control}); }

  // Waits for the last samples and binaries, after a stop.
  void Finish(const ResultDir& result) {
    execution_.get();
    if (failure_ && !has_stream_) RecordFailedMember(name_, *failure_, result.StreamPath(member_));
  }

 private:
  void Execute(const ResultDir& result) {
    RunHooks hooks{.follows_clock = true};
    hooks.on_sampling_began = [this] { Announce(is_sampling_); };
    try {
      const Problem problem = run_.CollectPreparedRun(result, member_, hooks).problem;
      has_stream_ = true;
      if (problem.failed()) failure_.emplace(problem.what, problem.remedy);
    } catch (const Error& error) {
      failure_ = error;
    } catch (...) {
      Announce(is_over_);
      throw;
    }
    Announce(is_over_);
  }

  void Announce(bool& flag) {
    const std::lock_guard lock(mutex_);
    flag = true;
    changed_.notify_all();
  }

  const std::string name_;
  TargetRun run_;
  unsigned member_ = 0;

  // The run's thread sets these, and they are read once it is over.
  std::optional<Error> failure_;
  bool has_stream_ = false;

  std::mutex mutex_;  // For the two flags.
  std::condition_variable changed_;
  bool is_sampling_ = false;
  bool is_over_ = false;

  std::future<void> execution_;
};

using CardRuns = std::vector<std::unique_ptr<CardRun>>;

std::unique_ptr<CardRun> PrepareCard(const CollectionMember& member, ImageStore& store) {
  try {
    return std::make_unique<CardRun>(member, store);
  } catch (const Error& error) {
    throw OnMachine(member.target.Label(), error);
  }
}

CardRuns PrepareCards(const TargetOptions& targets, const CollectionPlan& plan, ImageStore& store) {
  std::vector<CollectionMember> members = MembersWithOnePlan(targets, plan);
  std::vector<std::future<std::unique_ptr<CardRun>>> preparations;
  preparations.reserve(members.size());
  for (CollectionMember& member : members) {
    member.plan.request.host_name = member.target.name;  // A card may have the host name of its host.
    preparations.push_back(std::async(std::launch::async, PrepareCard, std::cref(member), std::ref(store)));
  }

  CardRuns cards;
  cards.reserve(members.size());
  for (auto& preparation : preparations) cards.push_back(preparation.get());
  return cards;
}

TargetRun PrepareHost(const CollectionPlan& plan, ImageStore& store) {
  try {
    return {TargetOptions(), plan, store};
  } catch (const Error& error) {
    if (plan.events.named.empty()) throw;
    const std::string remedy =
        error.remedy() + "; for events that only the card has, use -collect-with runsa-knc";
    throw OnMachine("this machine", {error.what(), remedy, error.status()});
  }
}

// Returns once all of them are sampling. The host is member 0.
void StartCards(const CardRuns& cards, const ResultDir& result) {
  for (unsigned index = 0; index < cards.size(); ++index) cards[index]->Start(result, /*member=*/index + 1);
  for (const auto& card : cards) card->AwaitSampling();
  ThrowIfAskedToEnd();
}

// Whatever pauses the host pauses the cards too: the schedule, -command, or the app itself.
void RunAppBesideCards(TargetRun& host, const CardRuns& cards, const ResultDir& result) {
  const auto tell_cards = [&](Control control) {
    for (const auto& card : cards) card->Send(control);
  };
  RunHooks hooks;
  hooks.on_pause = [&](bool is_paused) { tell_cards(is_paused ? Control::kPause : Control::kResume); };
  hooks.on_run_over = [&] { tell_cards(Control::kStop); };
  host.CollectPreparedRun(result, /*member=*/0, hooks);
}

}  // namespace

OffloadPlans PlanOffload(const CollectionPlan& plan, bool are_events_for_card) {
  OffloadPlans plans{.host = plan, .card = plan};
  if (are_events_for_card) plans.host.events = {};
  // Only samples of the clock tell when a side worked.
  plans.host.request.samples_clock = true;

  // The rest needs an app of the agent's own, or is about the one here.
  StartRequest& card = plans.card.request;
  card = plans.host.request;
  card.is_offload_target = true;
  card.app = {};
  card.driver = DriverChoice::kAuto;
  card.trace_flags = 0;
  card.call_counting = CallCounting::kOff;
  card.measures_waits = false;
  card.exclusions.rules.clear();
  const bool is_whole_system = plan.request.scope.is_whole_system;
  card.scope = {.is_whole_system = is_whole_system, .is_whole_user = !is_whole_system};
  card.schedule = {.starts_paused = plan.request.schedule.starts_paused};
  return plans;
}

ResultDir CollectWithOffload(const TargetOptions& targets, const OffloadPlans& plans, ImageStore& store,
                             const std::function<ResultDir()>& make_result) {
  TargetRun host = PrepareHost(plans.host, store);
  CardRuns cards = PrepareCards(targets, plans.card, store);

  ResultDir result = make_result();
  try {
    StartCards(cards, result);
    RunAppBesideCards(host, cards, result);
  } catch (...) {
    cards.clear();  // Nothing may write to the result any more.
    result.Discard();
    throw;
  }
  for (const auto& card : cards) card->Finish(result);
  return result;
}

}  // namespace xprof

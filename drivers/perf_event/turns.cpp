#include "drivers/perf_event/turns.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "drivers/perf_event/perf_event.h"
#include "drivers/perf_event/pmus.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

// It is opened on the calling thread. A leader is disabled.
UniqueFd OpenTrialEvent(const EventSpec& event, int leader) {
  perf::Attr attr;
  attr.read_format = kEventCountsFormat;
  EncodeEvent(event, event.codes.front(), attr);
  attr.period = 0;
  attr.flags = perf::kUserCodeOnly;
  if (leader == kNoGroupLeader) attr.flags |= perf::kDisabled;
  return OpenPerfEvent(attr, kCallingThread, kAnyCpu, leader);
}

// Returns the leader, which is enabled. `opened` keeps the events.
int StartTrialGroup(const EventGroup& group, std::vector<UniqueFd>& opened) {
  const size_t first = opened.size();
  opened.push_back(OpenTrialEvent(group.events.front(), kNoGroupLeader));
  const int leader = opened[first].get();
  for (size_t index = 1; index < group.events.size(); ++index) {
    opened.push_back(OpenTrialEvent(group.events[index], leader));
  }
  EnableEvent(opened[first]);
  return leader;
}

bool HasRun(int event) { return ReadEventCounts(event).running_ns != 0; }

void SpinFor(uint64_t cpu_ns) {
  const uint64_t end_ns = NowNs(CLOCK_THREAD_CPUTIME_ID) + cpu_ns;
  while (NowNs(CLOCK_THREAD_CPUTIME_ID) < end_ns) {
  }
}

}  // namespace

size_t Turns::EventCountOfAll() const {
  return std::accumulate(event_counts.begin(), event_counts.end(), size_t{0});
}

size_t Turns::EventCountOfLargest() const {
  return event_counts.empty() ? 0 : *std::max_element(event_counts.begin(), event_counts.end());
}

bool NeedsCounter(const EventSpec& event) {
  return !event.codes.empty() && event.codes.front().type != perf::kTypeSoftware;
}

Turns TurnsOf(const std::vector<EventGroup>& groups) {
  Turns turns;
  std::map<uint32_t, size_t> by_hosts_number;
  for (const EventGroup& group : groups) {
    if (std::none_of(group.events.begin(), group.events.end(), NeedsCounter)) {
      turns.of_group.push_back(kEveryTurn);
      continue;
    }
    const size_t turn = by_hosts_number.emplace(group.turn, turns.count()).first->second;
    if (turn == turns.count()) turns.event_counts.push_back(0);
    turns.event_counts[turn] += group.events.size();
    turns.of_group.push_back(turn);
  }
  return turns;
}

uint64_t TurnLengthNs(uint64_t change_ns) {
  constexpr uint64_t kShortestTurnNs = 20 * kMillisecond;
  constexpr uint64_t kTurnInChanges = 10;
  return std::max(kShortestTurnNs, kTurnInChanges * change_ns);
}

size_t FirstTurns::ChooseNext(size_t turn_count) {
  // Of all steps, this is the one whose multiples keep furthest from a whole number of rounds.
  constexpr double kGoldenSection = 0.6180339887498949;

  const auto turn = static_cast<size_t>(place_in_round_ * static_cast<double>(turn_count));
  place_in_round_ += kGoldenSection;
  if (place_in_round_ >= 1) place_in_round_ -= 1;
  return turn;
}

void TurnClock::OnTurnBegun(uint64_t now_ns, uint64_t change_ns) {
  if (end_ns_ == 0) turn_start_ns_ = now_ns;
  end_ns_ = now_ns + length_ns_;
  changes_in_round_ns_ += change_ns;
  ++turns_in_round_;
  if (turns_in_round_ < time_had_ns_.size()) return;

  length_ns_ = TurnLengthNs(changes_in_round_ns_ / turns_in_round_);
  turns_in_round_ = 0;
  changes_in_round_ns_ = 0;
}

size_t TurnClock::ChooseNextTurn(uint64_t now_ns) {
  time_had_ns_[turn_] += now_ns - turn_start_ns_;
  turn_start_ns_ = now_ns;
  const auto least = std::min_element(time_had_ns_.begin(), time_had_ns_.end());
  turn_ = static_cast<size_t>(least - time_had_ns_.begin());
  return turn_;
}

bool KernelGivesFairTurns(const std::vector<EventGroup>& groups) {
  // Far more events than the trial has ticks, which are 10 ms long at most.
  constexpr int kIdleEventCount = 16;
  constexpr int kLookCount = 80;
  constexpr uint64_t kLookGapNs = 500 * kMicrosecond;

  std::vector<UniqueFd> opened;
  std::vector<int> waiting;
  for (const EventGroup& group : groups) {
    const EventSpec& first = group.events.front();
    if (!NeedsCounter(first)) continue;
    // Only later kernels know several types of core.
    if (!first.codes.front().cpus.empty()) return true;

    // Disabled events are passed over as those of other CPUs are.
    while (opened.size() < kIdleEventCount) opened.push_back(OpenTrialEvent(first, kNoGroupLeader));
    waiting.push_back(StartTrialGroup(group, opened));
  }

  SpinFor(kLookGapNs);
  waiting.erase(std::remove_if(waiting.begin(), waiting.end(), HasRun), waiting.end());
  if (waiting.empty()) return true;
  for (int look = 0; look < kLookCount; ++look) {
    SpinFor(kLookGapNs);
    if (std::any_of(waiting.begin(), waiting.end(), HasRun)) return true;
  }
  return false;
}

}  // namespace xprof

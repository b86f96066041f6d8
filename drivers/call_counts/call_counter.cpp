#include "drivers/call_counts/call_counter.h"

#include <sys/personality.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>

#include "target/system/proc_files.h"

namespace xprof {
namespace {

constexpr uint32_t kCallCountMetric = 210;
constexpr size_t kBreakpoints = 4;
constexpr size_t kMostFunctions = 8;
constexpr uint64_t kTurnNs = 40 * kMillisecond;
constexpr uint64_t kFewestSamples = 40;
// A hit costs some microseconds, and slows what follows it. That would distort a shorter function's own
// time.
constexpr uint64_t kShortestCallNs = 10 * kMicrosecond;
constexpr uint64_t kShortestCallInHits = 3;
constexpr size_t kMaxCachedAddresses = 100000;

}  // namespace

bool CallCounter::Function::WasWatched(const RawSample& sample) const {
  auto turn = turns.upper_bound(sample.time_ns);
  return turn != turns.begin() && sample.time_ns < (--turn)->second.first &&
         sample.task.pid == turn->second.second;
}

// The count is scaled by a share of samples, whose relative standard error is the binomial one.
bool CallCounter::Function::HasSoundEstimate() const {
  constexpr double kLargestError = 0.05;
  if (watched_samples < kFewestSamples) return false;
  const double watched_share = static_cast<double>(watched_weight) / static_cast<double>(weight);
  return std::sqrt((1 - watched_share) / static_cast<double>(watched_samples)) <= kLargestError;
}

CallCounter::CallCounter(const StartRequest& request, Recorder& recorder)
    : mode_(request.call_counting),
      recorder_(recorder),
      cost_(mode_ == CallCounting::kEstimate ? MeasureBreakpointCost() : BreakpointCost()) {
  if (mode_ != CallCounting::kEstimate)
    has_fixed_addresses_ = personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE) != -1;
  for (const FunctionEntry& entry : request.counted_functions) functions_[{0, entry.address}].entry = entry;
}

void CallCounter::Start(pid_t pid) {
  next_turn_ns_ = NowNs() + kTurnNs;
  if (!has_fixed_addresses_) {
    return WarnUncounted(
        "address randomisation cannot be turned off here. Without "
        "-allow-multiple-runs they are estimated.");
  }
  for (auto& entry : functions_) Watch(entry.second, {pid}, true);
}

StackEnd CallCounter::OnSample(const RawSample& sample) {
  if (sample.is_wait) return recorder_.OnSample(sample);
  const uint64_t pc = sample.registers != nullptr ? sample.registers->pc
                      : sample.user_chain.empty() ? 0
                                                  : sample.user_chain[0];
  {
    const Lock lock(mutex_);
    if (by_address_.size() > kMaxCachedAddresses) by_address_.clear();
    const auto cached = by_address_.emplace(std::make_pair(sample.task.pid, pc), nullptr);
    Function found;
    if (cached.second && recorder_.FindEntry(sample.time_ns, sample.task, pc, found.entry, found.frame)) {
      const auto key = std::make_pair(found.frame.image, found.frame.offset);
      const FunctionEntry entry = found.entry;
      cached.first->second = &functions_.emplace(key, std::move(found)).first->second;
      cached.first->second->entry = entry;
      cached.first->second->task = sample.task;
    }
    Function* function = cached.first->second;
    const bool was_watched = function != nullptr && function->WasWatched(sample);
    // The thread is at the breakpoint for as long as the hit is handled; on arm64 also one step past it.
    if (was_watched &&
        pc - function->entry.address <= (kNativeArchitecture == Architecture::kAarch64 ? 4 : 0)) {
      dropped_[sample.metric] += sample.weight;
      return StackEnd::kComplete;
    }
    leading_metric_ = std::min(leading_metric_, sample.metric);
    if (sample.metric == leading_metric_) total_weight_ += sample.weight;
    if (sample.metric == leading_metric_ && function != nullptr) {
      function->weight += sample.weight;
      function->watched_weight += was_watched ? sample.weight : 0;
      function->watched_samples += was_watched ? 1 : 0;
    }
  }
  return recorder_.OnSample(sample);
}

// A breakpoint is on an address, and any process of the run may have other code there.
void CallCounter::OnMapping(uint64_t time_ns, TaskId task, const Mapping& mapping) {
  recorder_.OnMapping(time_ns, task, mapping);
  const Lock lock(mutex_);
  by_address_.clear();
  if (mode_ != CallCounting::kExact) return;
  for (auto& entry : functions_) {
    Function& function = entry.second;
    if (function.entry.address < mapping.start || function.entry.address >= mapping.end) continue;
    const bool is_it = mapping.path == function.entry.image &&
                       function.entry.address - mapping.start + mapping.file_offset == function.entry.offset;
    function.is_given_up |= !is_it;
    function.task = task;
    function.frame = recorder_.FrameIn(task, mapping, function.entry.offset);
  }
}

std::vector<CallCounter::Function*> CallCounter::Ranking() {
  std::vector<Function*> ranking;
  for (auto& entry : functions_) {
    if (entry.second.weight > 0 && entry.second.weight >= total_weight_ / 100)
      ranking.push_back(&entry.second);
  }
  std::sort(ranking.begin(), ranking.end(),
            [](const Function* a, const Function* b) { return a->weight > b->weight; });
  ranking.resize(std::min(ranking.size(), kMostFunctions));
  return ranking;
}

std::vector<FunctionEntry> CallCounter::Hottest() {
  std::vector<FunctionEntry> entries;
  if (mode_ != CallCounting::kFindHottest || !has_fixed_addresses_) return entries;
  for (const Function* function : Ranking()) entries.push_back(function->entry);
  return entries;
}

uint64_t CallCounter::OnTime(uint64_t now_ns) {
  if (mode_ != CallCounting::kEstimate || cost_.slows_what_follows) return ~uint64_t{0};
  if (now_ns < next_turn_ns_) return next_turn_ns_;
  const Lock lock(mutex_);
  for (auto& entry : functions_) StopWatching(entry.second);
  std::vector<Function*> ranking = Ranking();
  std::stable_sort(ranking.begin(), ranking.end(),
                   [](const Function* a, const Function* b) { return a->turns.size() < b->turns.size(); });
  size_t watched = 0;
  for (Function* function : ranking) {
    if (function->is_given_up || watched++ >= kBreakpoints) continue;
    Watch(*function, ListThreads(static_cast<pid_t>(function->task.pid)), false);
  }
  return next_turn_ns_ = NowNs() + kTurnNs;
}

void CallCounter::Watch(Function& function, const std::vector<pid_t>& tids, bool from_exec) {
  const uint64_t flags = perf::kInherit | (from_exec ? perf::kDisabled | perf::kEnableOnExec : 0);
  for (const pid_t tid : tids) {
    UniqueFd breakpoint = tid > 0 ? OpenBreakpoint(function.entry.address, tid, flags) : UniqueFd();
    if (breakpoint) {
      function.breakpoints.push_back(std::move(breakpoint));
    } else if (tid > 0 && errno != ESRCH) {
      function.is_given_up = true;
      WarnUncounted("the kernel refuses a hardware breakpoint (" + ErrnoText(errno) +
                    "). See 'xprof -self-test'.");
    }
  }
  if (!function.breakpoints.empty()) function.turns[NowNs()] = {~uint64_t{0}, function.task.pid};
}

void CallCounter::StopWatching(Function& function) {
  if (function.breakpoints.empty()) return;
  uint64_t hits = 0;
  for (const UniqueFd& breakpoint : function.breakpoints) hits += ReadEventCounts(breakpoint.get()).value;
  auto& turn = *function.turns.rbegin();
  turn.second.first = NowNs();
  function.hits += hits;
  // It would also slow the app down badly.
  const bool is_too_frequent = hits * std::max(kShortestCallNs, kShortestCallInHits * cost_.hit_ns) >
                               (turn.second.first - turn.first) * function.breakpoints.size();
  function.breakpoints.clear();
  if (mode_ != CallCounting::kEstimate || !is_too_frequent) return;
  function.is_given_up = true;
  recorder_.OnNote(Severity::kNote,
                   "Some hot functions are called too often for an estimate of their calls; "
                   "-allow-multiple-runs counts them exactly.");
}

void CallCounter::DeductCost(std::vector<TotalRecord>& totals) {
  const Lock lock(mutex_);
  for (TotalRecord& total : totals) total.total -= std::min(total.total, dropped_[total.metric]);
}

void CallCounter::Finish() {
  if (mode_ == CallCounting::kFindHottest) return;
  if (cost_.slows_what_follows) {
    return WarnUncounted(
        "on this CPU a breakpoint slows the code after it, which would skew "
        "both times and counts. -allow-multiple-runs counts them exactly, in further runs.");
  }
  const bool is_exact = mode_ == CallCounting::kExact;
  recorder_.AddMetric({kCallCountMetric, "Call Count", Unit::kEvents, 0, MetricKind::kPerFunction});
  size_t counted = 0;
  for (auto& entry : functions_) {
    Function& function = entry.second;
    StopWatching(function);
    if (function.is_given_up || function.hits == 0 ||
        (is_exact ? function.task.pid == 0 : !function.HasSoundEstimate()))
      continue;
    const double scale =
        is_exact ? 1 : static_cast<double>(function.weight) / static_cast<double>(function.watched_weight);
    WriteCount(function, static_cast<uint64_t>(static_cast<double>(function.hits) * scale));
    ++counted;
  }
  if (is_exact && counted < functions_.size()) {
    recorder_.OnNote(Severity::kNote,
                     "Some hot functions have no call count, because other code of the run had their "
                     "address. Start the program without a wrapper.");
  }
  recorder_.OnNote(
      Severity::kNote,
      counted == 0 ? "No call count could be had: that takes a run of half a second or more, and hot "
                     "functions with unwind data."
      : is_exact   ? "Call counts are exact, from further runs of the app."
                 : "Call counts are estimated, from the part of the run in which each function was watched.");
}

void CallCounter::WarnUncounted(const std::string& why) {
  recorder_.OnTopicalNote({Severity::kWarning, "Calls are not counted: " + why, NoteTopic::kRun});
}

void CallCounter::WriteCount(const Function& function, uint64_t count) {
  TracedSite site{{function.frame}, StackEnd::kNotCollected};
  site.heeds_pauses = false;
  SampleRecord sample;
  sample.metric = kCallCountMetric;
  sample.weight = count;
  recorder_.AddTraced(NowNs(), function.task, site, sample);
}

}  // namespace xprof

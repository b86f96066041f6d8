#include "drivers/call_counts/call_counter.h"

#include <sys/personality.h>

#include <algorithm>

#include "target/arch/arch.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// How long the breakpoints stay on the same functions. Each gets many such intervals in a run of a second.
constexpr uint64_t kWatchIntervalNs = 40 * kMillisecond;

// It holds for the processes that this one starts from now on.
bool TurnOffAddressRandomisation() {
  constexpr unsigned long kOnlyAsk = 0xffffffff;
  return personality(personality(kOnlyAsk) | ADDR_NO_RANDOMIZE) != -1;
}

// Zero if the sample has no user part.
uint64_t UserAddressOf(const CapturedStack& stack) {
  if (stack.registers != nullptr) return stack.registers->pc;
  return stack.user_chain.empty() ? 0 : stack.user_chain.front();
}

// A thread stands at a breakpoint for as long as the kernel handles the hit, or one instruction past it where
// the kernel steps over that.
bool IsAtBreakpoint(uint64_t address, const CountedFunction& function) {
  const uint64_t entry_address = function.entry.address;
  return address >= entry_address && address <= entry_address + NativeArch().breakpoint.stepped_bytes;
}

}  // namespace

CallCounter::CallCounter(const StartRequest& request, SampleSink& samples, CodeLookup& code,
                         TraceSink& traces)
    : ForwardingSink(samples), mode_(request.call_counting), code_(code), traces_(traces) {
  if (mode_ == CallCounting::kEstimate) {
    cost_ = MeasureBreakpointCost();
  } else {
    can_find_functions_ = TurnOffAddressRandomisation();
  }
  for (const FunctionEntry& entry : request.counted_functions) functions_[{0, entry.address}].entry = entry;
}

Problem CallCounter::Probe(pid_t pid) {
  pid_ = pid;
  return {};
}

void CallCounter::Start() {
  next_move_ns_ = NowNs() + kWatchIntervalNs;
  if (!can_find_functions_) {
    WarnUncounted(
        "address randomisation cannot be turned off here. Without -allow-multiple-runs they are estimated.");
    return;
  }

  // Only an exact count has functions yet.
  const std::lock_guard<std::mutex> lock(mutex_);
  for (auto& entry : functions_) Watch(entry.second, {pid_}, BreakpointStart::kAtExec);
}

SampleOutcome CallCounter::OnStackSample(const StackSample& sample) {
  if (!TallySample(sample)) return SampleOutcome::Dropped();
  return ForwardingSink::OnStackSample(sample);
}

bool CallCounter::TallySample(const StackSample& sample) {
  const uint64_t address = UserAddressOf(sample.stack);
  std::unique_lock<std::mutex> lock(mutex_);
  CountedFunction* function = FunctionAt(address, sample, lock);

  const bool shows_hit = function != nullptr && IsAtBreakpoint(address, *function) &&
                         function->tally.WasWatchedAt(sample.time_ns, sample.task.pid);
  if (shows_hit) {
    dropped_weights_[sample.metric] += sample.weight;
    return false;
  }

  leading_metric_ = std::min(leading_metric_, sample.metric);
  if (sample.metric != leading_metric_) return true;
  total_weight_ += sample.weight;
  if (function != nullptr) function->tally.AddSample(sample.time_ns, sample.task.pid, sample.weight);
  return true;
}

CountedFunction* CallCounter::FunctionAt(uint64_t address, const StackSample& sample,
                                         std::unique_lock<std::mutex>& lock) {
  constexpr size_t kMostCachedAddresses = 100000;  // A few megabytes.

  const auto key = std::make_pair(sample.task.pid, address);
  const auto cached = functions_by_address_.find(key);
  if (cached != functions_by_address_.end()) return cached->second;

  const uint64_t mapping_count_before = mapping_count_;
  FunctionEntry entry;
  Frame frame{};
  lock.unlock();
  const bool is_countable = code_.FindEntry(sample.time_ns, sample.task, address, entry, frame);
  lock.lock();

  CountedFunction* function = nullptr;
  if (is_countable) {
    function = &functions_[{frame.image, frame.offset}];
    function->entry = entry;
    function->frame = frame;
    function->task = sample.task;
  }

  if (functions_by_address_.size() > kMostCachedAddresses) functions_by_address_.clear();
  const bool may_be_stale = mapping_count_ != mapping_count_before;
  if (!may_be_stale) functions_by_address_.emplace(key, function);
  return function;
}

void CallCounter::OnMapping(uint64_t time_ns, TaskId task, const Mapping& mapping) {
  ForwardingSink::OnMapping(time_ns, task, mapping);

  const std::lock_guard<std::mutex> lock(mutex_);
  ++mapping_count_;
  functions_by_address_.clear();
  if (mode_ != CallCounting::kExact) return;
  for (auto& entry : functions_) MatchMapping(task, mapping, entry.second);
}

// A breakpoint is on an address in every process of the run, and any of them may have other code there.
void CallCounter::MatchMapping(TaskId task, const Mapping& mapping, CountedFunction& function) {
  const FunctionEntry& entry = function.entry;
  if (entry.address < mapping.start || entry.address >= mapping.end) return;

  const uint64_t file_offset = entry.address - mapping.start + mapping.file_offset;
  const bool is_same_code = mapping.path == entry.image && file_offset == entry.offset;
  if (!is_same_code) function.is_given_up = true;
  function.task = task;
  function.frame = code_.FrameIn(task, mapping, entry.offset);
}

uint64_t CallCounter::Tick(uint64_t now_ns) {
  if (mode_ != CallCounting::kEstimate || cost_.slows_what_follows) return kNeverDue;
  if (now_ns < next_move_ns_) return next_move_ns_;

  const std::lock_guard<std::mutex> lock(mutex_);
  for (auto& entry : functions_) StopWatching(entry.second);
  for (CountedFunction* function : ChooseFunctionsToWatch(functions_, total_weight_)) {
    Watch(*function, ListThreads(static_cast<pid_t>(function->task.pid)), BreakpointStart::kNow);
  }
  next_move_ns_ = NowNs() + kWatchIntervalNs;
  return next_move_ns_;
}

void CallCounter::Watch(CountedFunction& function, const std::vector<pid_t>& tids, BreakpointStart start) {
  for (const pid_t tid : tids) {
    if (tid <= 0) continue;  // To the kernel, that would mean the agent itself, or every task.
    const Problem problem = function.breakpoints.Add(function.entry.address, tid, start);
    if (!problem.failed()) continue;

    function.is_given_up = true;
    WarnUncounted(problem.what + ". " + problem.remedy + ".");
  }
  if (!function.breakpoints.empty()) function.tally.BeginWatching(NowNs(), function.task.pid);
}

void CallCounter::StopWatching(CountedFunction& function) {
  if (function.breakpoints.empty()) return;

  const uint64_t hit_count = function.breakpoints.ReadHitCount();
  const size_t thread_count = function.breakpoints.size();
  function.tally.EndWatching(NowNs(), hit_count);
  function.breakpoints.Clear();

  if (mode_ == CallCounting::kEstimate && function.tally.WasCalledTooOften(thread_count, cost_.hit_ns)) {
    function.is_given_up = true;
    OnNote(Severity::kNote,
           "Some hot functions are called too often for an estimate of their calls; "
           "-allow-multiple-runs counts them exactly.");
  }
}

void CallCounter::AdjustTotals(std::vector<TotalRecord>& totals) {
  const std::lock_guard<std::mutex> lock(mutex_);
  for (TotalRecord& total : totals) total.total -= std::min(total.total, dropped_weights_[total.metric]);
}

void CallCounter::Finish() {
  if (mode_ == CallCounting::kFindHottest) return;
  if (cost_.slows_what_follows) {
    WarnUncounted(
        "on this CPU a breakpoint slows the code after it, which would skew "
        "both times and counts. -allow-multiple-runs counts them exactly, in further runs.");
    return;
  }

  const uint32_t metric = traces_.AddMetric(MetricRole::kCallCount);
  const std::lock_guard<std::mutex> lock(mutex_);
  size_t counted_count = 0;
  for (auto& entry : functions_) {
    StopWatching(entry.second);
    if (RecordCount(entry.second, metric)) ++counted_count;
  }
  NoteHowCallsWereCounted(counted_count);
}

bool CallCounter::RecordCount(const CountedFunction& function, uint32_t metric) {
  const CallTally& tally = function.tally;
  const bool is_exact = mode_ == CallCounting::kExact;
  const bool was_mapped = function.task.pid != 0;
  const bool is_sound = is_exact ? was_mapped : tally.HasSoundEstimate();
  if (function.is_given_up || tally.hit_count() == 0 || !is_sound) return false;

  TracedSite site;
  site.frames = {function.frame};
  site.end = StackEnd::kNotCollected;
  site.heeds_pauses = false;  // The run may end in a pause.
  SampleRecord sample;
  sample.metric = metric;
  sample.weight = is_exact ? tally.hit_count() : tally.EstimateCallCount();
  traces_.AddSample(NowNs(), function.task, site, sample);
  return true;
}

void CallCounter::NoteHowCallsWereCounted(size_t counted_count) {
  const bool is_exact = mode_ == CallCounting::kExact;
  if (is_exact && counted_count < functions_.size()) {
    OnNote(Severity::kNote,
           "Some hot functions have no call count, because other code of the run had their "
           "address. Start the program without a wrapper.");
  }

  if (counted_count == 0) {
    OnNote(Severity::kNote,
           "No call count could be had: that takes a run of half a second or more, and hot "
           "functions with unwind data.");
  } else if (is_exact) {
    OnNote(Severity::kNote, "Call counts are exact, from further runs of the app.");
  } else {
    OnNote(Severity::kNote,
           "Call counts are estimated, from the part of the run in which each function was watched.");
  }
}

void CallCounter::AddToOutcome(Outcome& outcome) {
  if (mode_ != CallCounting::kFindHottest || !can_find_functions_) return;

  const std::lock_guard<std::mutex> lock(mutex_);
  for (const CountedFunction* function : HottestFunctions(functions_, total_weight_)) {
    outcome.hottest.push_back(function->entry);
  }
}

void CallCounter::WarnUncounted(const std::string& why) {
  OnTopicalNote({Severity::kWarning, "Calls are not counted: " + why, NoteTopic::kRun});
}

}  // namespace xprof

#include "drivers/perf/escape_watch.h"

#include <algorithm>

#include "drivers/perf_format/sample_parser.h"
#include "drivers/perf_format/task_records.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

// A wrapper soon executes the real program, so the looks begin close together, and then grow apart.
uint64_t LookGapNs(uint64_t since_escape_ns) {
  constexpr uint64_t kShortestGapNs = kMillisecond;
  constexpr uint64_t kLongestGapNs = 50 * kMillisecond;
  constexpr uint64_t kAgeInGaps = 8;
  return std::min(std::max(since_escape_ns / kAgeInGaps, kShortestGapNs), kLongestGapNs);
}

}  // namespace

void EscapeWatch::OnTaskRecord(const perf::RecordHeader& header, ByteReader body) {
  const bool is_exit = header.type == perf::kRecordExit;
  const bool is_start = header.type == perf::kRecordFork || header.type == perf::kRecordComm;
  if (!is_exit && !is_start) return;
  const TaskId task = SubjectOf(header, body);
  if (task.pid != task.tid) return;

  if (task.pid == pid_without_records_) pid_without_records_ = 0;
  uint64_t& latest_time = is_exit ? exit_times_[task.pid] : start_times_[task.pid];
  latest_time = std::max(latest_time, RecordTime(header, body));
}

std::vector<uint32_t> EscapeWatch::EndPass(uint64_t now_ns) {
  ConfirmSuspects(now_ns);
  FindSuspects();
  if (escaped_.empty() || now_ns < next_look_ns_) return {};

  next_look_ns_ = now_ns + LookGapNs(now_ns - last_escape_ns_);
  return TakeVisibleProcesses();
}

bool EscapeWatch::TakeBackIfItHasForked(uint32_t pid) {
  std::vector<uint32_t> children;
  AddChildrenWithoutEvents(pid, children);

  // A child that has ended stays listed until it is waited for, which must not keep its parent unsampled.
  const auto is_alive = [this](uint32_t child) {
    return view_.VisibilityOf(child) != ProcessView::Visibility::kGone;
  };
  if (std::none_of(children.begin(), children.end(), is_alive)) return false;

  start_times_.erase(pid);
  escaped_.insert(pid);
  return true;
}

uint64_t EscapeWatch::PatienceNs(uint64_t now_ns) const {
  if (!suspects_.empty()) return 0;
  if (escaped_.empty()) return UINT64_MAX;
  return next_look_ns_ > now_ns ? next_look_ns_ - now_ns : 0;
}

bool EscapeWatch::HasStartedSince(uint32_t pid, uint64_t time) const {
  const auto start = start_times_.find(pid);
  return start != start_times_.end() && start->second >= time;
}

// There are two harmless ways for a pid to outlive its exit record: another thread of the process calls exec,
// or a new process gets the same pid. Both write a record before /proc shows a program, so by the end of the
// pass after the suspicion, that record has been read.
void EscapeWatch::ConfirmSuspects(uint64_t now_ns) {
  for (const Suspect& suspect : suspects_) {
    if (HasStartedSince(suspect.pid, suspect.exit_time)) continue;

    sink_.OnGap(suspect.gap);
    escaped_.insert(suspect.pid);
    if (suspect.pid == pid_without_records_) pid_without_records_ = 0;
    last_escape_ns_ = now_ns;
    next_look_ns_ = now_ns;
  }
  suspects_.clear();
}

void EscapeWatch::FindSuspects() {
  // Until the app has a record, it is treated like a process that exited before all records.
  if (pid_without_records_ != 0) exit_times_.emplace(pid_without_records_, 0);

  for (const auto& exit : exit_times_) {
    Suspect suspect;
    suspect.pid = exit.first;
    suspect.exit_time = exit.second;
    if (HasStartedSince(suspect.pid, suspect.exit_time)) continue;

    start_times_.erase(suspect.pid);
    if (view_.DescribeEscape(suspect.pid, suspect.gap)) suspects_.push_back(suspect);
  }
  exit_times_.clear();
}

// What an escaped process starts has no events either, unlike the children that it had before.
void EscapeWatch::AddChildrenWithoutEvents(uint32_t pid, std::vector<uint32_t>& pids) {
  for (const uint32_t child : view_.ChildrenOf(pid)) {
    const bool has_events = start_times_.count(child) != 0;
    if (has_events) continue;
    const bool is_new = escaped_.insert(child).second;
    if (is_new) pids.push_back(child);
  }
}

std::vector<uint32_t> EscapeWatch::TakeVisibleProcesses() {
  std::vector<uint32_t> visible;
  std::vector<uint32_t> pids(escaped_.begin(), escaped_.end());  // It grows during the loop.
  for (size_t index = 0; index < pids.size(); ++index) {
    const uint32_t pid = pids[index];
    AddChildrenWithoutEvents(pid, pids);

    const ProcessView::Visibility visibility = view_.VisibilityOf(pid);
    if (visibility == ProcessView::Visibility::kHidden) continue;
    escaped_.erase(pid);
    if (visibility == ProcessView::Visibility::kGone) continue;

    start_times_[pid] = 0;  // It is about to have events.
    visible.push_back(pid);
  }
  return visible;
}

}  // namespace xprof

#include "drivers/perf/escape_watch.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "drivers/perf_format/perf_records.h"
#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"
#include "target/system/program_rights.h"

namespace xprof {
namespace {

constexpr unsigned long kForkedWithoutExec = 0x40;  // PF_FORKNOEXEC
// A wrapper soon executes the real program, so the looks begin close together.
constexpr uint64_t kShortestLookGapNs = kMillisecond;
constexpr uint64_t kLongestLookGapNs = 50 * kMillisecond;
constexpr uint64_t kAgeInLookGaps = 8;

// An exec sets the name and the rights first, and the arguments last.
bool HasArguments(uint32_t pid) {
  return !ReadSmallFile(ProcPath(static_cast<pid_t>(pid), "cmdline"), 1).empty();
}

}  // namespace

bool ProcessView::Describe(uint32_t pid, GapRecord& gap) {
  constexpr uint64_t kLongestExecNs = 20 * kMillisecond;
  constexpr useconds_t kPauseMicroseconds = 30;
  const TaskId leader{pid, pid};
  if (HasEnded(leader) || (KernelFlagsOf(leader) & kForkedWithoutExec) != 0) return false;
  const uint64_t deadline_ns = NowNs() + kLongestExecNs;
  while (!HasArguments(pid) && !HasEnded(leader) && NowNs() < deadline_ns) usleep(kPauseMicroseconds);
  gap.program = NameOf(leader);
  gap.cause = WhyHidden(pid);
  // It has gone on to a plain program already, which only a wrapper does so soon.
  if (gap.cause == GapCause::kUnknown && !HasEnded(leader)) {
    gap.cause = GapCause::kGainsRights;
    gap.program = "the wrapper of " + NameOf(leader);
  }
  return !gap.program.empty();
}

ProcessView::Sight ProcessView::Look(uint32_t pid) {
  if (HasEnded({pid, pid})) return Sight::kGone;
  const bool is_visible = access(ProcPath(static_cast<pid_t>(pid), "exe").c_str(), F_OK) == 0;
  return is_visible && HasArguments(pid) ? Sight::kVisible : Sight::kHidden;
}

std::vector<uint32_t> ProcessView::ChildrenOf(uint32_t pid) {
  std::vector<uint32_t> children;
  for (const pid_t tid : ListThreads(static_cast<pid_t>(pid))) {
    const std::string path = TaskPath({pid, static_cast<uint32_t>(tid)}, "children");
    for (const std::string& word : Split(ReadSmallFile(path), ' '))
      children.push_back(static_cast<uint32_t>(std::strtoul(word.c_str(), nullptr, 10)));
  }
  return children;
}

void EscapeWatch::OnTaskRecord(const perf::RecordHeader& header, ByteReader body) {
  const bool is_exit = header.type == perf::kRecordExit;
  if (!is_exit && header.type != perf::kRecordFork && header.type != perf::kRecordComm) return;
  const TaskId task = SubjectOf(header, body);
  if (task.pid != task.tid) return;
  if (task.pid == unheard_pid_) unheard_pid_ = 0;
  uint64_t& latest_ns = is_exit ? exits_ns_[task.pid] : starts_ns_[task.pid];
  latest_ns = std::max(latest_ns, RecordTime(header, body));
}

std::vector<uint32_t> EscapeWatch::EndPass(uint64_t now_ns) {
  JudgeSuspects(now_ns);
  FindSuspects();
  if (escaped_.empty() || now_ns < next_look_ns_) return {};
  const uint64_t gap_ns = (now_ns - last_escape_ns_) / kAgeInLookGaps;
  next_look_ns_ = now_ns + std::min(std::max(gap_ns, kShortestLookGapNs), kLongestLookGapNs);
  return FindVisible();
}

uint64_t EscapeWatch::PatienceNs(uint64_t now_ns) const {
  if (!suspects_.empty()) return 0;
  if (escaped_.empty()) return UINT64_MAX;
  return next_look_ns_ - std::min(next_look_ns_, now_ns);
}

bool EscapeWatch::HasStartedSince(uint32_t pid, uint64_t time_ns) const {
  const auto found = starts_ns_.find(pid);
  return found != starts_ns_.end() && found->second >= time_ns;
}

// A process also outlives its leader when another thread calls exec, and an id can be used again. Both write
// a record before /proc shows a program, so the pass after the look has brought it.
void EscapeWatch::JudgeSuspects(uint64_t now_ns) {
  for (const Suspect& suspect : suspects_) {
    if (HasStartedSince(suspect.pid, suspect.exit_ns)) continue;
    sink_.OnGap(suspect.gap);
    escaped_.insert(suspect.pid);
    if (suspect.pid == unheard_pid_) unheard_pid_ = 0;
    last_escape_ns_ = now_ns;
    next_look_ns_ = now_ns;
  }
  suspects_.clear();
}

void EscapeWatch::FindSuspects() {
  if (unheard_pid_ != 0) exits_ns_.emplace(unheard_pid_, 0);
  for (const auto& exit : exits_ns_) {
    Suspect suspect{exit.first, exit.second};
    if (HasStartedSince(suspect.pid, suspect.exit_ns)) continue;
    starts_ns_.erase(suspect.pid);
    if (view_.Describe(suspect.pid, suspect.gap)) suspects_.push_back(suspect);
  }
  exits_ns_.clear();
}

std::vector<uint32_t> EscapeWatch::FindVisible() {
  std::vector<uint32_t> visible;
  std::vector<uint32_t> pids(escaped_.begin(), escaped_.end());
  for (size_t index = 0; index < pids.size(); ++index) {
    const uint32_t pid = pids[index];
    // What it starts has no events either, unlike the children that it had before.
    for (const uint32_t child : view_.ChildrenOf(pid)) {
      if (starts_ns_.count(child) == 0 && escaped_.insert(child).second) pids.push_back(child);
    }
    const ProcessView::Sight sight = view_.Look(pid);
    if (sight == ProcessView::Sight::kHidden) continue;
    escaped_.erase(pid);
    if (sight == ProcessView::Sight::kGone) continue;
    starts_ns_[pid] = 0;
    visible.push_back(pid);
  }
  return visible;
}

}  // namespace xprof

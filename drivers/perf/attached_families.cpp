#include "drivers/perf/attached_families.h"

#include <algorithm>
#include <iterator>

#include "drivers/perf_format/sample_parser.h"
#include "drivers/perf_format/task_records.h"
#include "target/base/posix.h"

namespace xprof {

void AttachedFamilies::Add(TaskId watched, OriginRange origins, uint64_t time) {
  Family& family = families_[origins.first];
  family.origins = origins;
  family.attach_time = time;
  family.activity_time = time;
  Join(watched.pid, {origins.first, watched.tid, time, /*is_doubtful=*/false});
}

void AttachedFamilies::Join(uint32_t pid, const Member& member) {
  Remove(pid);
  members_[pid] = member;
  ++families_.at(member.family).member_count;
}

void AttachedFamilies::Remove(uint32_t pid) {
  const auto member = members_.find(pid);
  if (member == members_.end()) return;
  --families_.at(member->second.family).member_count;
  members_.erase(member);
}

void AttachedFamilies::OnTaskRecord(const perf::RecordHeader& header, ByteReader body) {
  Change change;
  change.type = header.type;
  change.time = RecordTime(header, body);
  if (header.type == perf::kRecordFork) {
    const auto fork = body.Fixed<perf::ForkRecord>();
    change.task = {fork.pid, fork.tid};
    change.parent = {fork.ppid, fork.ptid};
  } else if (header.type == perf::kRecordExit || header.type == perf::kRecordComm) {
    change.task = SubjectOf(header, body);
  } else {
    return;
  }
  changes_.Add(change.time, change);
}

void AttachedFamilies::EndPass() {
  changes_.EndPass([this](const Change& change) { Apply(change); });
}

void AttachedFamilies::Apply(const Change& change) {
  if (change.type == perf::kRecordFork) {
    ApplyFork(change);
    return;
  }

  const auto member = members_.find(change.task.pid);
  if (member == members_.end() || change.time < member->second.since) return;
  member->second.is_doubtful = false;  // Its own events have written this record.
  const bool is_end = change.type == perf::kRecordExit && change.task.tid == member->second.watched_tid;
  if (is_end) Remove(change.task.pid);
}

// A fork copies the events at its start, and writes its record at its end. So a thread that was in the middle
// of one when it got its events has a child without any.
void AttachedFamilies::ApplyFork(const Change& fork) {
  constexpr uint64_t kLongestForkNs = 100 * kMillisecond;

  const auto parent = members_.find(fork.parent.pid);
  const bool is_new_process = fork.task.pid != fork.parent.pid;
  if (parent == members_.end() || !is_new_process) return;
  const auto known = members_.find(fork.task.pid);
  const bool was_attached_meanwhile = known != members_.end() && known->second.since >= fork.time;
  if (was_attached_meanwhile) return;

  Family& family = families_.at(parent->second.family);
  const bool is_early = fork.time < family.attach_time + kLongestForkNs;
  const bool is_doubtful = is_early && family.forked_tids.insert(fork.parent.tid).second;
  parent->second.is_doubtful = false;
  Join(fork.task.pid, {family.origins.first, fork.task.tid, fork.time, is_doubtful});
}

bool AttachedFamilies::NoteActivity(uint32_t pid, uint64_t time) {
  const auto member = members_.find(pid);
  if (member == members_.end() || member->second.is_doubtful) return false;
  families_.at(member->second.family).activity_time = time;
  return true;
}

std::vector<OriginRange> AttachedFamilies::TakeEnded() {
  std::vector<OriginRange> ended;
  for (auto family = families_.begin(); family != families_.end();) {
    const bool has_ended = family->second.member_count == 0;
    if (has_ended) ended.push_back(family->second.origins);
    family = has_ended ? families_.erase(family) : std::next(family);
  }
  return ended;
}

std::vector<OriginRange> AttachedFamilies::TakeOneIdleSince(uint64_t time) {
  const auto is_idler = [](const auto& a, const auto& b) {
    return a.second.activity_time < b.second.activity_time;
  };
  const auto idlest = std::min_element(families_.begin(), families_.end(), is_idler);
  if (idlest == families_.end() || idlest->second.activity_time >= time) return {};

  for (auto member = members_.begin(); member != members_.end();) {
    member = member->second.family == idlest->first ? members_.erase(member) : std::next(member);
  }
  idlest->second.member_count = 0;
  return TakeEnded();
}

}  // namespace xprof

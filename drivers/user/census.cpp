#include "drivers/user/census.h"

#include <algorithm>
#include <utility>

#include "target/base/posix.h"

namespace xprof {
namespace {

uint64_t GrowthOf(uint64_t before, uint64_t after) { return after - std::min(before, after); }

ProcessActivity& ActivityOf(uint32_t pid, const ProcessState& state, Look& look) {
  for (ProcessActivity& activity : look.activities) {
    if (activity.pid == pid) return activity;
  }
  look.activities.push_back({pid, state.owner == Owner::kUser, state.name, state.cpu});
  return look.activities.back();
}

}  // namespace

Census::Census(const ProcessTable& table, uint64_t now_ns) : table_(table), last_look_ns_(now_ns) {
  TakeLook(now_ns);
  unseen_ = UnseenChildren();
}

Look Census::TakeLook(uint64_t now_ns) {
  Look look;
  look.since_ns = std::exchange(last_look_ns_, now_ns);
  look.earlier_since_ns = std::exchange(last_since_ns_, look.since_ns);
  look.time_ns = now_ns;

  AddNewProcesses(now_ns);
  std::vector<uint32_t> gone;
  for (auto& entry : entries_) {
    if (!Visit(entry.first, entry.second, look)) gone.push_back(entry.first);
  }
  for (const uint32_t pid : gone) {
    Entry& last = entries_.at(pid);
    last.is_gone = true;
    if (last.is_new()) continue;
    look.ended.push_back(pid);
    unseen_.OnEnd(last.state.parent, last.cpu_ns + last.state.children_ns);
  }
  for (const UnseenChildren::Time& unseen : unseen_.EndLook(now_ns)) {
    ActivityOf(unseen.parent, entries_.at(unseen.parent).state, look).unseen_ns = unseen.cpu_ns;
  }
  unseen_.PassOnEnds([this](uint32_t parent) { return NearestLivingProcess(parent); });
  for (const uint32_t pid : gone) entries_.erase(pid);

  const auto is_busier = [](const ProcessActivity& a, const ProcessActivity& b) {
    return a.cpu_ns + a.unseen_ns > b.cpu_ns + b.unseen_ns;
  };
  std::stable_sort(look.activities.begin(), look.activities.end(), is_busier);
  return look;
}

// The process itself, or else one of its ancestors. Zero if none is known.
uint32_t Census::NearestLivingProcess(uint32_t pid) const {
  // The parent of an idle process may be out of date, so a reused pid could close a circle.
  for (size_t step = 0; step < entries_.size(); ++step) {
    const auto found = entries_.find(pid);
    if (found == entries_.end()) break;
    const Entry& entry = found->second;
    if (!entry.is_gone && !entry.state.is_zombie) return pid;
    pid = entry.state.parent;
  }
  return 0;
}

void Census::AddNewProcesses(uint64_t now_ns) {
  // A container may show a made-up mark, and /proc may hide a process until it changes its user.
  constexpr uint64_t kLongestListingGapNs = 500 * kMillisecond;

  const std::string mark = table_.BirthMark();
  const bool has_mark_changed = mark != birth_mark_;
  if (!has_mark_changed && now_ns < next_listing_ns_) return;
  birth_mark_ = mark;
  // A process has its id a moment before it is listed, so the next look lists them once more.
  next_listing_ns_ = has_mark_changed ? now_ns : now_ns + kLongestListingGapNs;

  std::set<uint32_t> still_ignored;
  for (const pid_t listed : table_.List()) {
    const auto pid = static_cast<uint32_t>(listed);
    if (ignored_.count(pid) != 0) {
      still_ignored.insert(pid);
    } else {
      entries_.emplace(pid, Entry());
    }
  }
  ignored_ = std::move(still_ignored);
}

bool Census::Visit(uint32_t pid, Entry& entry, Look& look) {
  uint64_t cpu_ns = 0;
  if (!table_.ReadCpuTime(pid, cpu_ns)) return false;
  if (!entry.is_new() && cpu_ns == entry.cpu_ns) return true;

  const ProcessState state = table_.Read(pid);
  if (state.owner == Owner::kNobody) ignored_.insert(pid);
  if (state.owner == Owner::kNobody || state.owner == Owner::kGone) return false;
  // The next listing finds the process that has the pid now.
  const bool is_pid_reused = !entry.is_new() && state.start_ticks != entry.state.start_ticks;
  if (is_pid_reused) return false;

  ProcessActivity& activity = ActivityOf(pid, state, look);
  activity.cpu_ns = GrowthOf(entry.cpu_ns, cpu_ns);
  activity.system_ns = GrowthOf(entry.state.system_ns, state.system_ns);
  unseen_.OnWaitedFor(pid, GrowthOf(entry.state.children_ns, state.children_ns));
  entry.state = state;
  entry.cpu_ns = cpu_ns;
  return true;
}

}  // namespace xprof

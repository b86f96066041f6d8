#include "drivers/user/user_filter.h"

#include <utility>

#include "drivers/perf/running_tasks.h"

namespace xprof {

using FilterLock = std::lock_guard<std::mutex>;

void UserFilter::Connect(CpuLedger& ledger, bool sees_every_process) {
  ledger_ = &ledger;
  sees_every_process_ = sees_every_process;
}

void UserFilter::AddLook(Look look, uint64_t patience_ns) {
  const FilterLock lock(mutex_);
  const uint64_t now_ns = look.time_ns;
  if (std::exchange(has_heard_sampler_, false)) silent_since_ns_ = now_ns;
  if (!look.activities.empty() || !look.ended.empty()) looks_.push_back(std::move(look));
  if (now_ns >= silent_since_ns_ + patience_ns) SettleLooksUntil(now_ns - patience_ns);
}

void UserFilter::Finish() {
  const FilterLock lock(mutex_);
  SettleLooksUntil(UINT64_MAX);
  ledger_->CloseAll();
}

uint64_t UserFilter::WeightOf(uint32_t metric) {
  const FilterLock lock(mutex_);
  return weights_[metric];
}

// For each report of the sampler. Returns whether the process is the user's at that time.
bool UserFilter::AdvanceTo(uint64_t time_ns, uint32_t pid) {
  has_heard_sampler_ = true;
  SettleLooksUntil(time_ns);
  return kept_.count(pid) != 0;
}

void UserFilter::SettleLooksUntil(uint64_t time_ns) {
  while (!looks_.empty() && looks_.front().time_ns <= time_ns) {
    Settle(looks_.front());
    looks_.pop_front();
  }
}

void UserFilter::Settle(const Look& look) {
  // The samples of the ended processes must be in the ledger before their parents' sums are.
  std::vector<uint32_t> ended_unseen;
  for (const auto& entry : kept_) {
    const KeptProcess& process = entry.second;
    const bool has_ended = process.exit_ns != 0 && process.exit_ns < look.since_ns;
    if (has_ended && !process.is_in_census) ended_unseen.push_back(entry.first);
  }
  for (const uint32_t pid : ended_unseen) Drop(pid, look.time_ns);

  for (const ProcessActivity& activity : look.activities) {
    if (activity.is_users) {
      Introduce(activity, look);
    } else {
      Drop(activity.pid, look.time_ns);
    }
    ledger_->OnActivity(activity, look);
  }
  for (const uint32_t pid : look.ended) Drop(pid, look.time_ns);
}

// Makes sure that the recorder knows the process, and under its present name.
void UserFilter::Introduce(const ProcessActivity& activity, const Look& look) {
  const bool is_new = kept_.count(activity.pid) == 0;
  KeptProcess& process = kept_[activity.pid];
  process.is_in_census = true;

  if (is_new && sees_every_process_ && table_.Read(activity.pid).owner == Owner::kUser) {
    DescribeRunningProcess(static_cast<pid_t>(activity.pid), look.since_ns, next_);
    process.is_reported = true;
    process.name = activity.name;
    ledger_->SetWatched(activity.pid, /*is_watched=*/true);
  }
  if (process.is_reported || process.name == activity.name) return;

  // The name may have changed without an exec, so the mappings must stay.
  next_.OnExec(look.since_ns, activity.pid, activity.name, /*is_certain=*/is_new);
  process.name = activity.name;
  process.exit_ns = 0;
}

void UserFilter::Drop(uint32_t pid, uint64_t time_ns) {
  const auto found = kept_.find(pid);
  if (found == kept_.end()) return;
  ledger_->Close(pid);
  offers_.SetRefusal(pid, {});
  if (found->second.exit_ns == 0) next_.OnExit(time_ns, {pid, pid});
  kept_.erase(found);
}

void UserFilter::OnFork(uint64_t time_ns, TaskId parent, TaskId child) {
  const FilterLock lock(mutex_);
  const bool is_users = AdvanceTo(time_ns, parent.pid);
  const bool is_new_process = child.pid != parent.pid;
  if (is_new_process && !is_users) Drop(child.pid, time_ns);
  if (!is_users) return;

  if (is_new_process) {
    KeptProcess& process = kept_[child.pid];
    process.is_reported = true;
    process.name = kept_[parent.pid].name;
    process.exit_ns = 0;
    ledger_->OnBornWatched(child.pid);
  }
  next_.OnFork(time_ns, parent, child);
}

void UserFilter::OnExec(uint64_t time_ns, uint32_t pid, const std::string& name, bool is_certain) {
  const Owner owner = table_.Read(pid).owner;
  const FilterLock lock(mutex_);
  const bool was_users = AdvanceTo(time_ns, pid);
  const bool is_users = owner == Owner::kGone ? was_users : owner == Owner::kUser;
  if (!is_users) {
    Drop(pid, time_ns);
    return;
  }

  KeptProcess& process = kept_[pid];
  process.is_reported = true;
  process.exit_ns = 0;
  ledger_->SetWatched(pid, /*is_watched=*/true);
  // A process that has ended just after the attaching has no name in /proc any more.
  if (!name.empty()) process.name = name;
  next_.OnExec(time_ns, pid, process.name, is_certain);
}

void UserFilter::OnRename(uint64_t time_ns, TaskId task, const std::string& name) {
  const FilterLock lock(mutex_);
  if (!AdvanceTo(time_ns, task.pid)) return;
  next_.OnRename(time_ns, task, name);
  KeptProcess& process = kept_[task.pid];
  if (process.is_reported && task.tid == task.pid) process.name = name;
}

// The process may live on: the kernel writes the same record when it takes the events from a setuid program.
void UserFilter::OnExit(uint64_t time_ns, TaskId task) {
  const FilterLock lock(mutex_);
  if (!AdvanceTo(time_ns, task.pid)) return;
  next_.OnExit(time_ns, task);
  if (task.tid != task.pid) return;

  KeptProcess& process = kept_[task.pid];
  process.exit_ns = time_ns;
  process.is_reported = sees_every_process_;
  ledger_->SetWatched(task.pid, sees_every_process_);
}

void UserFilter::OnMapping(uint64_t time_ns, TaskId task, const Mapping& mapping) {
  const FilterLock lock(mutex_);
  if (AdvanceTo(time_ns, task.pid)) next_.OnMapping(time_ns, task, mapping);
}

void UserFilter::OnAllMappings(uint64_t time_ns, TaskId task, const std::vector<Mapping>& mappings) {
  const FilterLock lock(mutex_);
  if (AdvanceTo(time_ns, task.pid)) next_.OnAllMappings(time_ns, task, mappings);
}

SampleOutcome UserFilter::OnStackSample(const StackSample& sample) {
  {
    const FilterLock lock(mutex_);
    if (!AdvanceTo(sample.time_ns, sample.task.pid)) return SampleOutcome::Dropped();
  }
  const SampleOutcome outcome = next_.OnStackSample(sample);
  if (!outcome.is_recorded()) return outcome;

  const FilterLock lock(mutex_);
  weights_[sample.metric] += sample.weight;
  if (sample.metric == kCpuTimeMetric) ledger_->OnSample(sample.task.pid, sample.weight);
  return outcome;
}

}  // namespace xprof

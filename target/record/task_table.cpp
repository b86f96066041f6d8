#include "target/record/task_table.h"

#include <algorithm>
#include <utility>

#include "target/base/posix.h"
#include "target/record/process_rules.h"

namespace xprof {
namespace {

constexpr const char* kUnknownProcessName = "[Unknown]";

// For a process that ends before its own environment is read.
void InheritRank(const ProcessRecord& from, ProcessRecord& to) {
  to.rank = from.rank;
  to.rank_count = from.rank_count;
}

}  // namespace

// The count is reliable, since references to the code are made and dropped only under the recorder's lock.
ProcessCode& Process::EditCode() {
  if (code.use_count() > 1) code = std::make_shared<ProcessCode>(*code);
  return *code;
}

bool TaskTable::IsProfiled(const Process& process) const {
  return !process.is_barred && RuleFor(rules_, process.record.name).profiles_process;
}

// The process that the agent launches has no name until it becomes the app, which no rule may bar.
bool TaskTable::BarsChildren(const Process& process) const {
  if (process.record.name == kUnknownProcessName) return false;
  return process.is_barred || !RuleFor(rules_, process.record.name).profiles_children;
}

// The new program counts as a child of the old, so it makes no difference whether a wrapper forks first. But
// a driver also reports an exec when it only describes a process anew, which then keeps its name.
bool TaskTable::IsBarredAfterExec(const Process& before, const std::string& new_name) const {
  return new_name == before.record.name ? before.is_barred : BarsChildren(before);
}

void TaskTable::Fork(uint64_t time_ns, TaskId parent, TaskId child) {
  const std::shared_ptr<Thread> creator = Get(time_ns, parent);
  std::shared_ptr<Process> process = creator->process;
  if (child.pid != parent.pid) {
    process = NewProcess(child.pid, creator->process->record.name);
    process->code = creator->process->code;
    process->is_barred = BarsChildren(*creator->process);
    InheritRank(creator->process->record, process->record);
  }
  NewThread(time_ns, child.tid, std::move(process), creator->record.name);
}

void TaskTable::Exec(uint64_t time_ns, uint32_t pid, const std::string& name, bool is_certain) {
  const std::shared_ptr<Thread> old_thread = FindThread(pid);
  std::shared_ptr<Process> process;
  if (old_thread && !is_certain) {
    // Other threads may be alive, and must go on sharing the mappings.
    process = old_thread->process;
    process->record = NewProcessRecord(pid, name);
    process->written_epoch = kNoEpoch;
  } else {
    process = NewProcess(pid, name);
    process->may_be_in_exec = true;
    if (old_thread) {
      InheritRank(old_thread->process->record, process->record);
      process->is_barred = IsBarredAfterExec(*old_thread->process, name);
    }
  }
  const uint64_t start_ns = old_thread ? old_thread->record.start_ns : time_ns;
  NewThread(start_ns, pid, std::move(process), name);
}

void TaskTable::Rename(uint64_t time_ns, TaskId task, const std::string& name) {
  Thread& thread = *Get(time_ns, task);
  if (thread.record.name == name) return;
  thread.record.name = name;
  writer_.Write(thread.record);
}

void TaskTable::Exit(uint64_t time_ns, TaskId task) {
  // A thread can still be sampled on its way out of the kernel, so it is forgotten only this much later.
  constexpr uint64_t kLingerNs = kSecond;

  const std::shared_ptr<Thread> thread = FindThread(task.tid);
  if (!thread) return;
  thread->record.end_ns = time_ns;
  thread->written_epoch = kNoEpoch;
  Declare(*thread);

  ended_.push_back(thread->record);
  if (time_ns > kLingerNs) ForgetThreadsEndedBefore(time_ns - kLingerNs);
}

void TaskTable::SetRank(Process& process, const Rank& rank) {
  if (rank.number < 0 || rank.number == process.record.rank) return;
  process.record.rank = rank.number;
  process.record.rank_count = rank.count;
  writer_.Write(process.record);
}

const std::shared_ptr<Thread>& TaskTable::Get(uint64_t time_ns, TaskId task) {
  const auto found = threads_.find(task.tid);
  if (found != threads_.end() && found->second->process->record.pid == task.pid) {
    Declare(*found->second);
    return found->second;
  }

  std::shared_ptr<Process> process = processes_[task.pid].lock();
  if (!process) process = NewProcess(task.pid, kUnknownProcessName);
  return NewThread(time_ns, task.tid, process, process->record.name);
}

void TaskTable::Declare(Thread& thread) {
  if (thread.written_epoch == writer_.epoch()) return;
  Process& process = *thread.process;
  writer_.WriteOncePerEpoch(process.record, process.written_epoch);
  thread.record.process = process.record.id;
  writer_.WriteOncePerEpoch(thread.record, thread.written_epoch);
}

const Process* TaskTable::FindProcess(uint32_t pid) const {
  const auto found = processes_.find(pid);
  return found != processes_.end() ? found->second.lock().get() : nullptr;
}

std::vector<const Process*> TaskTable::RunningProcesses() const {
  std::vector<const Process*> processes;
  for (const auto& entry : threads_) {
    const Thread& thread = *entry.second;
    if (thread.record.end_ns == 0) processes.push_back(thread.process.get());
  }
  std::sort(processes.begin(), processes.end());
  processes.erase(std::unique(processes.begin(), processes.end()), processes.end());
  return processes;
}

ProcessRecord TaskTable::NewProcessRecord(uint32_t pid, const std::string& name) {
  ProcessRecord record;
  record.id = next_process_id_;
  record.pid = pid;
  record.name = name;
  ++next_process_id_;
  return record;
}

std::shared_ptr<Process> TaskTable::NewProcess(uint32_t pid, const std::string& name) {
  auto process = std::make_shared<Process>();
  process->record = NewProcessRecord(pid, name);
  processes_[pid] = process;
  return process;
}

const std::shared_ptr<Thread>& TaskTable::NewThread(uint64_t start_ns, uint32_t tid,
                                                    std::shared_ptr<Process> process,
                                                    const std::string& name) {
  auto thread = std::make_shared<Thread>();
  thread->record.id = next_thread_id_;
  thread->record.tid = tid;
  thread->record.name = name;
  thread->record.start_ns = start_ns;
  thread->process = std::move(process);
  ++next_thread_id_;
  Declare(*thread);

  std::shared_ptr<Thread>& entry = threads_[tid];
  entry = std::move(thread);
  return entry;
}

std::shared_ptr<Thread> TaskTable::FindThread(uint32_t tid) const {
  const auto found = threads_.find(tid);
  return found != threads_.end() ? found->second : nullptr;
}

void TaskTable::ForgetThreadsEndedBefore(uint64_t time_ns) {
  while (!ended_.empty() && ended_.front().end_ns < time_ns) {
    const auto found = threads_.find(ended_.front().tid);
    // A new thread may have got its tid.
    const bool is_still_listed = found != threads_.end() && found->second->record.id == ended_.front().id;
    ended_.pop_front();
    if (!is_still_listed) continue;

    const uint32_t pid = found->second->process->record.pid;
    threads_.erase(found);
    if (processes_[pid].expired()) processes_.erase(pid);
  }
}

}  // namespace xprof

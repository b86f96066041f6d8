#include "target/record/task_table.h"

#include <algorithm>
#include <utility>

#include "target/base/posix.h"

namespace xprof {

namespace {

// For a process that ends before its own environment is read.
void InheritRank(const ProcessRecord& from, ProcessRecord& to) {
  to.rank = from.rank;
  to.rank_count = from.rank_count;
}

}  // namespace

void TaskTable::Fork(uint64_t time_ns, TaskId parent, TaskId child) {
  const Thread creator = Get(time_ns, parent);
  std::shared_ptr<Process> process = creator.process;
  if (child.pid != parent.pid) {
    process = NewProcess(child.pid, creator.process->record.name);
    process->space = creator.process->space;
    process->recognized = creator.process->recognized;
    InheritRank(creator.process->record, process->record);
  }
  NewThread(time_ns, child.tid, std::move(process), creator.record.name);
}

void TaskTable::Exec(uint64_t time_ns, uint32_t pid, const std::string& name, bool keep_mappings) {
  const auto old = threads_.find(pid);
  const bool is_known = old != threads_.end();
  if (is_known && keep_mappings) {
    // Other threads may be alive, and must go on sharing the mappings.
    Process& process = *old->second.process;
    process.record = {next_process_++, pid, name};
    process.announced_epoch = 0;
    NewThread(old->second.record.start_ns, pid, old->second.process, name);
    return;
  }
  std::shared_ptr<Process> process = NewProcess(pid, name);
  process->may_be_in_exec = true;
  if (is_known) InheritRank(old->second.process->record, process->record);
  NewThread(is_known ? old->second.record.start_ns : time_ns, pid, std::move(process), name);
}

void TaskTable::Rename(uint64_t time_ns, TaskId task, const std::string& name) {
  Thread& thread = Get(time_ns, task);
  if (thread.record.name == name) return;
  thread.record.name = name;
  writer_.Write(thread.record);
}

void TaskTable::Exit(uint64_t time_ns, TaskId task) {
  const auto found = threads_.find(task.tid);
  if (found == threads_.end()) return;
  found->second.record.end_ns = time_ns;
  found->second.announced_epoch = 0;
  Announce(found->second);
  // A thread can still be sampled on its way out of the kernel, so it is forgotten later.
  ended_.push_back(found->second.record);
  if (time_ns > kSecond) ForgetThreadsEndedBefore(time_ns - kSecond);
}

Thread& TaskTable::Get(uint64_t time_ns, TaskId task) {
  const auto found = threads_.find(task.tid);
  if (found != threads_.end() && found->second.process->record.pid == task.pid) {
    Announce(found->second);
    return found->second;
  }
  std::shared_ptr<Process> process = processes_[task.pid].lock();
  if (!process) process = NewProcess(task.pid, "[Unknown]");
  return NewThread(time_ns, task.tid, process, process->record.name);
}

const Process* TaskTable::FindProcess(uint32_t pid) const {
  const auto found = processes_.find(pid);
  return found != processes_.end() ? found->second.lock().get() : nullptr;
}

std::vector<const Process*> TaskTable::RunningProcesses() const {
  std::vector<const Process*> processes;
  for (const auto& entry : threads_) {
    if (entry.second.record.end_ns == 0) processes.push_back(entry.second.process.get());
  }
  std::sort(processes.begin(), processes.end());
  processes.erase(std::unique(processes.begin(), processes.end()), processes.end());
  return processes;
}

std::shared_ptr<Process> TaskTable::NewProcess(uint32_t pid, const std::string& name) {
  auto process = std::make_shared<Process>();
  process->record = {next_process_++, pid, name};
  processes_[pid] = process;
  return process;
}

Thread& TaskTable::NewThread(uint64_t start_ns, uint32_t tid, std::shared_ptr<Process> process,
                             const std::string& name) {
  Thread made{{next_thread_++, process->record.id, tid, name, start_ns, 0}, std::move(process), 0};
  Thread& thread = threads_[tid] = std::move(made);
  Announce(thread);
  return thread;
}

void TaskTable::Announce(Thread& thread) {
  const uint32_t epoch = writer_.epoch();
  if (std::exchange(thread.announced_epoch, epoch) == epoch) return;
  if (std::exchange(thread.process->announced_epoch, epoch) != epoch) writer_.Write(thread.process->record);
  thread.record.process = thread.process->record.id;
  writer_.Write(thread.record);
}

void TaskTable::ForgetThreadsEndedBefore(uint64_t time_ns) {
  for (; !ended_.empty() && ended_.front().end_ns < time_ns; ended_.pop_front()) {
    const auto found = threads_.find(ended_.front().tid);
    if (found == threads_.end() || found->second.record.id != ended_.front().id) continue;
    const uint32_t pid = found->second.process->record.pid;
    threads_.erase(found);
    if (processes_[pid].expired()) processes_.erase(pid);
  }
}

}  // namespace xprof

// The live processes and threads, under ids of our own that are never reused.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "target/format/records.h"
#include "target/link/exclusions.h"
#include "target/record/process_code.h"
#include "target/record/stream_writer.h"
#include "target/system/ranks.h"
#include "target/system/task_id.h"

namespace xprof {

// A process between two execs.
struct Process {
  // Copies the code first if a snapshot or another process shares it.
  ProcessCode& EditCode();

  ProcessRecord record;
  uint32_t written_epoch = kNoEpoch;
  std::shared_ptr<ProcessCode> code = std::make_shared<ProcessCode>();
  uint64_t sample_count = 0;
  bool may_be_in_exec = false;     // No sample has shown the new program's stack yet.
  bool is_being_searched = false;  // A thread is looking for the binary behind some of its code.
  bool is_barred = false;          // The rule of an ancestor leaves it out of the profile.
};

struct Thread {
  ThreadRecord record;
  uint32_t written_epoch = kNoEpoch;
  std::shared_ptr<Process> process;
};

// It writes the records of processes and threads when they change, and again when an epoch first needs them.
// It is for one thread at a time, and so is all that it hands out.
class TaskTable {
 public:
  explicit TaskTable(StreamWriter& writer) : writer_(writer) {}

  // It must come before the first task.
  void SetRules(const std::vector<ProcessRule>& rules) { rules_ = rules; }
  bool IsProfiled(const Process& process) const;

  void Fork(uint64_t time_ns, TaskId parent, TaskId child);
  // An exec that is not certain may be a rename, so the mappings stay.
  void Exec(uint64_t time_ns, uint32_t pid, const std::string& name, bool is_certain);
  void Rename(uint64_t time_ns, TaskId task, const std::string& name);
  void Exit(uint64_t time_ns, TaskId task);
  void SetRank(Process& process, const Rank& rank);

  // Makes the thread if its fork was never seen, and declares it.
  const std::shared_ptr<Thread>& Get(uint64_t time_ns, TaskId task);
  // Writes the records of the thread and its process if this epoch lacks them. The table may have forgotten
  // the thread.
  void Declare(Thread& thread);

  // Null when it is not known.
  const Process* FindProcess(uint32_t pid) const;
  // Those with a thread that has not ended.
  std::vector<const Process*> RunningProcesses() const;
  size_t thread_count() const { return threads_.size(); }

 private:
  bool BarsChildren(const Process& process) const;
  bool IsBarredAfterExec(const Process& before, const std::string& new_name) const;
  ProcessRecord NewProcessRecord(uint32_t pid, const std::string& name);
  std::shared_ptr<Process> NewProcess(uint32_t pid, const std::string& name);
  const std::shared_ptr<Thread>& NewThread(uint64_t start_ns, uint32_t tid, std::shared_ptr<Process> process,
                                           const std::string& name);
  std::shared_ptr<Thread> FindThread(uint32_t tid) const;
  void ForgetThreadsEndedBefore(uint64_t time_ns);

  StreamWriter& writer_;
  std::vector<ProcessRule> rules_;
  std::unordered_map<uint32_t, std::shared_ptr<Thread>> threads_;   // By tid.
  std::unordered_map<uint32_t, std::weak_ptr<Process>> processes_;  // By pid. Their threads own them.
  std::deque<ThreadRecord> ended_;                                  // In the order of their exits.
  uint32_t next_process_id_ = 0;
  uint32_t next_thread_id_ = 0;
};

}  // namespace xprof

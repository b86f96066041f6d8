// The live processes and threads, under ids of our own that are never reused.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <unordered_map>

#include "target/record/address_space.h"
#include "target/record/recognized_code.h"
#include "target/record/sample_sink.h"
#include "target/record/stream_writer.h"

namespace xprof {

struct Process {
  ProcessRecord record;
  AddressSpace space;
  RecognizedCode recognized;
  uint64_t sample_count = 0;
  bool may_be_in_exec = false;  // No sample has shown the new program's stack yet.
  uint32_t announced_epoch = 0;
};

struct Thread {
  ThreadRecord record;
  std::shared_ptr<Process> process;
  uint32_t announced_epoch = 0;
};

class TaskTable {
 public:
  explicit TaskTable(StreamWriter& writer) : writer_(writer) {}

  void Fork(uint64_t time_ns, TaskId parent, TaskId child);
  void Exec(uint64_t time_ns, uint32_t pid, const std::string& name, bool keep_mappings);
  void Rename(uint64_t time_ns, TaskId task, const std::string& name);
  void Exit(uint64_t time_ns, TaskId task);

  // Makes the thread if its fork was never seen, and writes its records if this epoch lacks them.
  Thread& Get(uint64_t time_ns, TaskId task);
  // Null when it is not known.
  const Process* FindProcess(uint32_t pid) const;
  // Those with a thread that has not ended.
  std::vector<const Process*> RunningProcesses() const;
  size_t thread_count() const { return threads_.size(); }

 private:
  std::shared_ptr<Process> NewProcess(uint32_t pid, const std::string& name);
  Thread& NewThread(uint64_t start_ns, uint32_t tid, std::shared_ptr<Process> process,
                    const std::string& name);
  void Announce(Thread& thread);
  void ForgetThreadsEndedBefore(uint64_t time_ns);

  StreamWriter& writer_;
  std::unordered_map<uint32_t, Thread> threads_;
  std::unordered_map<uint32_t, std::weak_ptr<Process>> processes_;
  std::deque<ThreadRecord> ended_;
  uint32_t next_process_ = 0;
  uint32_t next_thread_ = 0;
};

}  // namespace xprof

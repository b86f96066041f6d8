#include "host/load/stream_threads.h"

#include "host/model/arithmetic.h"

namespace xprof {
namespace {

// The process of all threads whose own record is lost.
constexpr uint32_t kUnknownProcessId = UINT32_MAX;

// The kernel uses a tid again after its thread has ended.
bool IsAliveAt(const ThreadRecord& thread, uint64_t time_ns) {
  const bool has_ended = thread.end_ns != 0 && time_ns > thread.end_ns;
  return time_ns >= thread.start_ns && !has_ended;
}

}  // namespace

void StreamThreads::Take(const ProcessRecord& record) {
  const uint32_t process = ProcessOf(record.id);
  profile_.processes[process] = record;
}

void StreamThreads::Take(const ThreadRecord& record) {
  const uint32_t process = ProcessOf(record.process);
  const auto known = threads_.find(record.id);
  const uint32_t thread = known != threads_.end() ? known->second : AddThread(record.id, process);
  profile_.threads[thread] = {.stream = stream_, .process = process, .record = record};
}

void StreamThreads::Take(const ThreadNameRecord& record) { names_by_tid_[record.tid].push_back(record); }

uint32_t StreamThreads::ThreadOf(uint32_t id) {
  const auto known = threads_.find(id);
  return known != threads_.end() ? known->second : AddThread(id, ProcessOf(kUnknownProcessId));
}

void StreamThreads::ApplyNamesFromApp() {
  for (const auto& [id, index] : threads_) {
    ThreadRecord& thread = profile_.threads[index].record;
    const auto names = names_by_tid_.find(thread.tid);
    if (names == names_by_tid_.end()) continue;
    for (const ThreadNameRecord& named : names->second) {
      if (IsAliveAt(thread, named.time_ns)) thread.name = named.name;
    }
  }
}

uint32_t StreamThreads::ProcessOf(uint32_t id) {
  const auto [entry, is_new] = processes_.try_emplace(id, NextIndex(profile_.processes));
  if (is_new) profile_.processes.push_back({.id = id, .name = kUnknownName});
  return entry->second;
}

uint32_t StreamThreads::AddThread(uint32_t id, uint32_t process) {
  const uint32_t thread = NextIndex(profile_.threads);
  profile_.threads.push_back(
      {.stream = stream_, .process = process, .record = {.id = id, .name = kUnknownName}});
  threads_[id] = thread;
  return thread;
}

}  // namespace xprof

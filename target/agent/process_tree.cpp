#include "target/agent/process_tree.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <map>
#include <new>

#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {

void AdoptOrphans() {
  constexpr int kSetChildSubreaper = 36;
  prctl(kSetChildSubreaper, 1);
}

ProcessTree::ProcessTree(const SignalWitness& witness) : witness_(witness) {
  void* shared = mmap(nullptr, sizeof *group_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  group_ = new (shared) std::atomic<pid_t>(0);
}

std::vector<pid_t> ProcessTree::Members() {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t pid : ListProcesses()) {
    const std::vector<std::string> stat = ReadStatFields(ProcPath(pid, "stat"));
    if (!stat.empty()) children.emplace(std::strtol(stat[kStatParent].c_str(), nullptr, 10), pid);
  }
  std::vector<pid_t> members = {getpid()};
  for (size_t i = 0; i < members.size(); ++i) {
    const auto range = children.equal_range(members[i]);
    for (auto child = range.first; child != range.second; ++child) members.push_back(child->second);
    children.erase(range.first, range.second);
  }
  members.erase(members.begin());
  return members;
}

void ProcessTree::Signal(int signal) const {
  const pid_t group = *group_;
  for (const pid_t pid : Members()) {
    if (group == 0 || getpgid(pid) != group) kill(pid, signal);
  }
  if (group != 0) kill(-group, signal);
}

void ProcessTree::SignalGroup(pid_t group, int signal) {
  // A local app shares its group with xprof and the rest of the pipeline. To kill, 1 means every process.
  if (group > 1 && group != getpgrp()) {
    kill(-group, signal);
    return;
  }
  for (const pid_t pid : Members()) {
    if (getpgid(pid) == group) kill(pid, signal);
  }
}

void ProcessTree::KillAndReap() const {
  constexpr int kMaxRounds = 500;  // A process stuck in the kernel cannot be killed.
  for (int round = 0; round < kMaxRounds; ++round) {
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, nullptr, __WALL | WNOHANG)) > 0) continue;
    if (reaped < 0 && errno == ECHILD) break;
    Signal(SIGKILL);
    const timespec pause = ToTimespec(5 * kMillisecond);
    nanosleep(&pause, nullptr);
  }
  const pid_t group = group_->exchange(0);
  if (group != 0) kill(-group, SIGKILL);
}

}  // namespace xprof

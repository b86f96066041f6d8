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

namespace {

// Collects every child that has ended. False if there are no children at all any more.
bool ReapEndedChildren() {
  for (;;) {
    const pid_t reaped = waitpid(/*pid=*/-1, nullptr, __WALL | WNOHANG);
    if (reaped == 0) return true;
    if (reaped < 0) return errno != ECHILD;
  }
}

}  // namespace

void AdoptOrphans() {
  constexpr int kSetChildSubreaper = 36;  // PR_SET_CHILD_SUBREAPER, which old headers lack.
  prctl(kSetChildSubreaper, /*is_on=*/1);
}

// The memory is never unmapped, since there is one tree for the agent's whole life.
ProcessTree::ProcessTree(const SignalWitness& witness) : witness_(witness) {
  void* shared = mmap(nullptr, sizeof *group_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, /*fd=*/-1,
                      /*offset=*/0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  group_ = new (shared) std::atomic<pid_t>(0);
}

std::vector<pid_t> ProcessTree::Members() {
  std::multimap<pid_t, pid_t> children_by_parent;
  for (const pid_t pid : ListProcesses()) {
    const std::vector<std::string> stat = ReadStatFields(ProcPath(pid, "stat"));
    if (stat.empty()) continue;
    const auto parent = static_cast<pid_t>(std::strtol(stat[kStatParent].c_str(), nullptr, /*base=*/10));
    children_by_parent.emplace(parent, pid);
  }

  // The list is no snapshot, so reused ids could form a loop. Erasing what has been visited rules that out.
  std::vector<pid_t> members = {getpid()};
  for (size_t visited = 0; visited < members.size(); ++visited) {
    const auto children = children_by_parent.equal_range(members[visited]);
    for (auto child = children.first; child != children.second; ++child) members.push_back(child->second);
    children_by_parent.erase(children.first, children.second);
  }
  members.erase(members.begin());
  return members;
}

void ProcessTree::Signal(int signal) const {
  const pid_t group = *group_;
  for (const pid_t pid : Members()) {
    const bool gets_it_with_group = group != 0 && getpgid(pid) == group;
    if (!gets_it_with_group) kill(pid, signal);
  }
  if (group != 0) kill(-group, signal);
}

void ProcessTree::SignalGroup(pid_t group, int signal) {
  // A local app shares our group with xprof and with the rest of the user's pipeline, which must not get the
  // signal. And for group 1 or 0, kill would signal every process or our own group.
  const bool is_apps_own_group = group > 1 && group != getpgrp();
  if (is_apps_own_group) {
    kill(-group, signal);
    return;
  }
  for (const pid_t pid : Members()) {
    if (getpgid(pid) == group) kill(pid, signal);
  }
}

void ProcessTree::KillAndReap() const {
  // A process that is stuck in the kernel cannot be killed, so we give up after some seconds.
  constexpr int kMostRounds = 500;
  constexpr uint64_t kRoundNs = 5 * kMillisecond;
  for (int round = 0; round < kMostRounds; ++round) {
    if (!ReapEndedChildren()) break;
    Signal(SIGKILL);
    const timespec pause = ToTimespec(kRoundNs);
    nanosleep(&pause, nullptr);
  }

  // The group is forgotten, or the keeper might later kill another that has been given the same id.
  const pid_t group = group_->exchange(0);
  if (group != 0) kill(-group, SIGKILL);
}

}  // namespace xprof

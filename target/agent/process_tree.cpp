#include "target/agent/process_tree.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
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

// All zero. It is never unmapped, since there is one tree for the agent's whole life. Only the pages that are
// used take memory.
template <typename Value>
std::atomic<Value>* MapSharedArray(size_t count) {
  void* shared = mmap(nullptr, count * sizeof(std::atomic<Value>), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, /*fd=*/-1, /*offset=*/0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  return static_cast<std::atomic<Value>*>(shared);
}

bool BecomeSubreaper() {
  constexpr int kSetChildSubreaper = 36;  // PR_SET_CHILD_SUBREAPER, which old headers lack.
  return prctl(kSetChildSubreaper, /*is_on=*/1) == 0;
}

// What tells a process from others that have had its id: the time of its start. It is never zero, even for a
// process that is gone.
uint64_t BirthmarkOf(pid_t pid) {
  constexpr size_t kStartTimeField = 22;
  const std::vector<std::string> stat = ReadStatFields(ProcPath(pid, "stat"));
  if (stat.size() <= kStartTimeField) return UINT64_MAX;
  return 1 + std::strtoull(stat[kStartTimeField].c_str(), nullptr, /*base=*/10);
}

}  // namespace

ProcessTree::ProcessTree(const SignalWitness& witness)
    : witness_(witness), group_(MapSharedArray<pid_t>(/*count=*/1)) {}

void ProcessTree::AdoptOrphans() {
  if (BecomeSubreaper() || claims_ != nullptr) return;
  constexpr long kGreatestPidLimit = 1 << 22;
  pid_limit_ = static_cast<size_t>(ReadNumber("/proc/sys/kernel/pid_max", kGreatestPidLimit));
  claims_ = MapSharedArray<uint64_t>(pid_limit_);
}

void ProcessTree::Claim(pid_t pid) {
  if (static_cast<size_t>(pid) < pid_limit_) claims_[pid] = BirthmarkOf(pid);
}

void ProcessTree::Disclaim(pid_t pid) {
  if (HasClaimed(pid)) claims_[pid] = kNoClaim;
}

uint64_t ProcessTree::ClaimOn(pid_t pid) const {
  if (static_cast<size_t>(pid) >= pid_limit_) return kNoClaim;
  return claims_[pid];
}

// A zombie does not count, since it is not ours to reap.
bool ProcessTree::IsClaimedAndRunning(pid_t pid) const {
  if (!HasClaimed(pid) || ClaimOn(pid) != BirthmarkOf(pid)) return false;
  return !HasEnded({static_cast<uint32_t>(pid), static_cast<uint32_t>(LiveThreadOf(pid))});
}

bool ProcessTree::HasRunningClaim() const {
  if (adopts_orphans()) return false;
  const std::vector<pid_t> pids = ListProcesses();
  return std::any_of(pids.begin(), pids.end(), [this](pid_t pid) { return IsClaimedAndRunning(pid); });
}

std::vector<pid_t> ProcessTree::Members() const {
  std::multimap<pid_t, pid_t> children_by_parent;
  for (const pid_t pid : ListProcesses()) {
    const std::vector<std::string> stat = ReadStatFields(ProcPath(pid, "stat"));
    if (stat.empty()) continue;
    const auto parent = static_cast<pid_t>(std::strtol(stat[kStatParent].c_str(), nullptr, /*base=*/10));
    children_by_parent.emplace(IsClaimedAndRunning(pid) ? getpid() : parent, pid);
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

void ProcessTree::SignalGroup(pid_t group, int signal) const {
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
    const bool has_children = ReapEndedChildren();
    if (!has_children && !HasRunningClaim()) break;
    Signal(SIGKILL);
    const timespec pause = ToTimespec(kRoundNs);
    nanosleep(&pause, nullptr);
  }

  // The group is forgotten, or the keeper might later kill another that has been given the same id.
  const pid_t group = group_->exchange(0);
  if (group != 0) kill(-group, SIGKILL);
}

}  // namespace xprof

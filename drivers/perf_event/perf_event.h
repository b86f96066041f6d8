// The system calls on one perf event.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "drivers/perf_format/perf_abi.h"
#include "target/base/posix.h"

namespace xprof {

// The special arguments of perf_event_open.
constexpr pid_t kCallingThread = 0;
constexpr pid_t kEveryTask = -1;
constexpr int kAnyCpu = -1;
constexpr int kNoGroupLeader = -1;

// Like the system call, it gives an invalid descriptor and sets errno when the kernel refuses. What that
// means for the user depends on the event, so the caller explains it.
UniqueFd OpenPerfEvent(const perf::Attr& attr, pid_t tid, int cpu, int leader = kNoGroupLeader);

// The kernel's struct read_format for kEventCountsFormat. The values are sums over every task that has
// inherited the event.
struct EventCounts {
  uint64_t value = 0;
  uint64_t enabled_ns = 0;
  uint64_t running_ns = 0;  // Less than `enabled_ns` if the event was multiplexed.
  uint64_t id = 0;
  uint64_t lost = 0;  // Stays zero unless the format also has kReadLost.
};
constexpr uint64_t kEventCountsFormat = perf::kReadEnabled | perf::kReadRunning | perf::kReadId;

// All zero if the event cannot be read.
EventCounts ReadEventCounts(int fd);
// Adds all but the id.
void AddEventCounts(const EventCounts& part, EventCounts& sum);

// Both cover the tasks that have inherited the event, and do nothing for an invalid descriptor. The members
// of a group follow its leader.
void EnableEvent(const UniqueFd& event);
void DisableEvent(const UniqueFd& event);
// Before Linux 3.14 the period that has begun is finished first. Later kernels begin a new one at once.
void ChangePeriod(const UniqueFd& event, uint64_t period);

// These two return false, with errno set, if the kernel refuses.
bool RedirectRecords(const UniqueFd& event, int event_with_ring);
// Makes the event's overflows send `signal` to the thread.
bool SignalOnOverflow(const UniqueFd& event, pid_t tid, int signal);
// Afterwards the signal is either pending or will never come. Closing the event does not promise that, since
// a fork of the agent may hold a copy of its descriptor.
void EndOverflowSignals(const UniqueFd& event);

}  // namespace xprof

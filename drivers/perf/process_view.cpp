#include "drivers/perf/process_view.h"

#include <unistd.h>

#include <cstdlib>
#include <string>

#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"
#include "target/system/program_rights.h"

namespace xprof {
namespace {

constexpr unsigned long kForkedWithoutExec = 0x40;  // PF_FORKNOEXEC

// An exec sets the name and the rights first, and the arguments last.
bool HasFinishedExec(uint32_t pid) {
  return !ReadSmallFile(ProcPath(static_cast<pid_t>(pid), "cmdline"), /*max_bytes=*/1).empty();
}

void AwaitEndOfExec(TaskId leader) {
  constexpr uint64_t kLongestExecNs = 20 * kMillisecond;
  constexpr useconds_t kPauseMicroseconds = 30;

  const uint64_t deadline_ns = NowNs() + kLongestExecNs;
  while (!HasFinishedExec(leader.pid) && !HasEnded(leader) && NowNs() < deadline_ns)
    usleep(kPauseMicroseconds);
}

}  // namespace

bool ProcessView::DescribeEscape(uint32_t pid, GapRecord& gap) {
  const TaskId leader{pid, pid};
  if (HasEnded(leader) || (KernelFlagsOf(leader) & kForkedWithoutExec) != 0) return false;

  AwaitEndOfExec(leader);
  gap.program = NameOf(leader);
  gap.cause = WhyHidden(pid);
  // If nothing hides it now, it has gone on to a plain program already, which only a wrapper does so soon.
  if (gap.cause == GapCause::kUnknown && !HasEnded(leader)) {
    gap.cause = GapCause::kGainsRights;
    gap.program = "the wrapper of " + NameOf(leader);
  }
  return !gap.program.empty();
}

ProcessView::Visibility ProcessView::VisibilityOf(uint32_t pid) {
  if (HasEnded({pid, pid})) return Visibility::kGone;

  // Following this link takes the same right as opening an event on the process.
  const bool may_look = access(ProcPath(static_cast<pid_t>(pid), "exe").c_str(), F_OK) == 0;
  return may_look && HasFinishedExec(pid) ? Visibility::kVisible : Visibility::kHidden;
}

std::vector<uint32_t> ProcessView::ChildrenOf(uint32_t pid) {
  std::vector<uint32_t> children;
  for (const pid_t tid : ListThreads(static_cast<pid_t>(pid))) {
    const std::string path = TaskPath({pid, static_cast<uint32_t>(tid)}, "children");
    for (const std::string& word : Split(ReadSmallFile(path), ' ')) {
      children.push_back(static_cast<uint32_t>(std::strtoul(word.c_str(), nullptr, 10)));
    }
  }
  return children;
}

}  // namespace xprof

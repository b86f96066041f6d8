#include "drivers/tracee/tracee_access.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "drivers/tracee/ptrace_constants.h"
#include "target/arch/native.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

class KernelAccess final : public TraceeAccess {
 public:
  const TraceeAbi& abi() const override { return kNativeTraceeAbi; }
  uint64_t NowNs() override { return xprof::NowNs(); }

  long Ptrace(int request, pid_t tid, uint64_t address, uint64_t data) override {
    return syscall(SYS_ptrace, request, tid, address, data);
  }

  ssize_t ReadMemoryUpTo(pid_t tid, uint64_t address, void* data, size_t size) override {
    if (has_process_vm_readv_) {
      const iovec local{data, size};
      const iovec remote{reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
      const ssize_t count = syscall(kNativeSystemCalls.process_vm_readv, tid, &local, /*liovcnt=*/1, &remote,
                                    /*riovcnt=*/1, /*flags=*/0);
      if (count >= 0 || errno == EFAULT || errno == ESRCH) return count;
      if (errno == ENOSYS) has_process_vm_readv_ = false;
    }

    // Kernels before 3.2 lack that system call, and containers may refuse it.
    const UniqueFd memory(open(ProcPath(tid, "mem").c_str(), O_RDONLY | O_CLOEXEC));
    if (!memory) return -1;
    return pread(memory.get(), data, size, static_cast<off_t>(address));
  }

  void SendSignal(TaskId task, int signal) override { syscall(SYS_tgkill, task.pid, task.tid, signal); }

  std::string ReadStatus(TaskId task) override { return ReadSmallFile(TaskPath(task, "status")); }
  std::vector<std::string> ReadStat(TaskId task) override { return ReadStatFields(TaskPath(task, "stat")); }

  uint64_t ReadRunTimeNs(TaskId task) override {
    return static_cast<uint64_t>(ReadNumber(TaskPath(task, "schedstat"), /*fallback=*/0));
  }

  BlockedSystemCall ReadBlockedSystemCall(TaskId task) override {
    constexpr size_t kLongestText = 256;
    return ParseBlockedSystemCall(ReadSmallFile(TaskPath(task, "syscall"), kLongestText));
  }

  std::vector<pid_t> ListThreads(pid_t pid) override { return xprof::ListThreads(pid); }
  bool HasChildren(TaskId task) override { return xprof::HasChildren(task); }
  bool HasEnded(TaskId task) override { return xprof::HasEnded(task); }

 private:
  std::atomic<bool> has_process_vm_readv_{true};
};

}  // namespace

TraceeAccess& KernelTraceeAccess() {
  static KernelAccess access;
  return access;
}

bool TraceeAccess::Seize(pid_t tid, uint64_t options) {
  return Ptrace(kPtraceSeize, tid, /*address=*/0, options) == 0;
}

bool TraceeAccess::Interrupt(pid_t tid) {
  return Ptrace(kPtraceInterrupt, tid, /*address=*/0, /*data=*/0) == 0;
}

bool TraceeAccess::Restart(int request, pid_t tid, int signal) {
  return Ptrace(request, tid, /*address=*/0, static_cast<uint64_t>(signal)) == 0;
}

bool TraceeAccess::ReadSignalInfo(pid_t tid, siginfo_t& info) {
  return Ptrace(PTRACE_GETSIGINFO, tid, /*address=*/0, reinterpret_cast<uint64_t>(&info)) == 0;
}

bool TraceeAccess::WriteSignalInfo(pid_t tid, const siginfo_t& info) {
  return Ptrace(PTRACE_SETSIGINFO, tid, /*address=*/0, reinterpret_cast<uint64_t>(&info)) == 0;
}

bool TraceeAccess::ReadSignalMask(pid_t tid, uint64_t& mask) {
  return Ptrace(kPtraceGetSignalMask, tid, sizeof mask, reinterpret_cast<uint64_t>(&mask)) == 0;
}

bool TraceeAccess::WriteSignalMask(pid_t tid, uint64_t mask) {
  return Ptrace(kPtraceSetSignalMask, tid, sizeof mask, reinterpret_cast<uint64_t>(&mask)) == 0;
}

pid_t TraceeAccess::ReadEventTid(pid_t tid) {
  unsigned long message = 0;
  Ptrace(PTRACE_GETEVENTMSG, tid, /*address=*/0, reinterpret_cast<uint64_t>(&message));
  return static_cast<pid_t>(message);
}

bool TraceeAccess::ReadMemory(pid_t tid, uint64_t address, void* data, size_t size) {
  return ReadMemoryUpTo(tid, address, data, size) == static_cast<ssize_t>(size);
}

bool TraceeAccess::WriteMemory(pid_t tid, uint64_t address, const void* data, size_t size) {
  for (size_t done = 0; done < size; done += sizeof(TraceeWord)) {
    TraceeWord word = 0;
    std::memcpy(&word, static_cast<const char*>(data) + done, std::min(sizeof word, size - done));
    if (Ptrace(PTRACE_POKEDATA, tid, address + done, word) != 0) return false;
  }
  return true;
}

uint64_t ScratchAddress(uint64_t sp, size_t size) {
  // The largest red zone and the strictest stack alignment of any instruction set that we know.
  constexpr uint64_t kRedZoneBytes = 128;
  constexpr uint64_t kAlignment = 16;
  return (sp - kRedZoneBytes - size) / kAlignment * kAlignment;
}

}  // namespace xprof

// The registers of a thread that ptrace has stopped, and the system call that they describe.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>

#include "drivers/tracee/system_call.h"
#include "drivers/tracee/tracee_access.h"
#include "target/arch/registers.h"

namespace xprof {

// A copy that holds for one stop. Changes reach the thread at Store(), except that where the pending number
// is not a general register, a change of it reaches the thread at once.
class TraceeRegisters {
 public:
  explicit TraceeRegisters(TraceeAccess& access) : access_(access), abi_(access.abi()) {}

  // False when the thread is gone, or runs a program of another word size.
  bool Load(pid_t tid);
  void Store() const;

  TraceeAccess& access() const { return access_; }
  pid_t tid() const { return tid_; }
  uint64_t pc() const { return words_[abi_.pc_index]; }
  uint64_t sp() const { return words_[abi_.sp_index]; }
  Registers ForUnwinding() const;

  // At the entry to a system call. Afterwards its first argument is right only if arguments_survive().
  SystemCall system_call() const;
  bool arguments_survive() const { return abi_.arguments_survive(); }
  // At the entry: makes the kernel run this one instead. Unless can_replace_first_argument(), it gets the
  // first argument of the old one.
  void ReplaceSystemCall(const SystemCall& call);
  bool can_replace_first_argument() const { return !abi_.hides_first_argument; }
  // At the entry: answers in the kernel's place. Where the kernel has no copy of the number, the
  // thread's own is lost.
  void SkipSystemCall(int64_t result);

  // After a system call, and before the kernel has prepared any restart.
  int64_t result() const { return static_cast<long>(words_[abi_.result_index]); }
  // After a system call: ends it with this result, and with the other registers as the app had set them.
  void SetResult(const SystemCall& original, int64_t result);
  // After a system call: makes the thread run its system call instruction again, for `call`.
  void Reissue(const SystemCall& call);
  // False if the kernel might take the first argument for a result that asks it to restart the system call.
  bool CanReissue(const SystemCall& call) const;

  // At a signal's stop: whether the thread was on its way out of a system call.
  bool IsLeavingSystemCall() const;
  // At such a stop: finds the system call as it was made. False if its first argument is lost.
  bool RecallSystemCall(SystemCall& original);

 private:
  bool TransferSet(int request, uint64_t register_set, const void* data, size_t size) const;
  size_t NumberIndex() const;
  void SetArguments(const SystemCall& call);
  void SetPendingNumber(long number);
  void ForgetPendingNumber();
  void RevealFirstArgument();
  bool RecallFirstArgument(uint64_t& argument) const;
  bool RecallFromProc(SystemCall& original);

  TraceeAccess& access_;
  const TraceeAbi& abi_;
  pid_t tid_ = 0;
  std::array<TraceeWord, TraceeAbi::kMostWords> words_{};
  uint64_t first_argument_ = 0;  // The kernel's copy, if it has hidden the first argument.
  bool is_first_argument_hidden_ = false;
};

}  // namespace xprof

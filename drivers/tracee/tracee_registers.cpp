#include "drivers/tracee/tracee_registers.h"

#include <sys/uio.h>

#include <csignal>

#include "drivers/tracee/ptrace_constants.h"
#include "target/arch/native.h"

namespace xprof {
namespace {

// The start of the kernel's ptrace_syscall_info, as it is at a seccomp stop.
struct SystemCallInfo {
  static constexpr uint8_t kSeccompOperation = 3;  // PTRACE_SYSCALL_INFO_SECCOMP

  uint8_t operation;
  uint32_t architecture;
  uint64_t pc;
  uint64_t sp;
  uint64_t number;
  uint64_t first_argument;
};

}  // namespace

bool TraceeRegisters::Load(pid_t tid) {
  tid_ = tid;
  const size_t size = abi_.word_count * sizeof(TraceeWord);
  return TransferSet(kPtraceGetRegisterSet, kGeneralRegisterSet, words_.data(), size);
}

void TraceeRegisters::Store() const {
  const size_t size = abi_.word_count * sizeof(TraceeWord);
  TransferSet(kPtraceSetRegisterSet, kGeneralRegisterSet, words_.data(), size);
}

// The kernel shortens the buffer to the set's real size, which shows a thread of another word size.
bool TraceeRegisters::TransferSet(int request, uint64_t register_set, const void* data, size_t size) const {
  iovec buffer{const_cast<void*>(data), size};
  const long result = access_.Ptrace(request, tid_, register_set, reinterpret_cast<uint64_t>(&buffer));
  return result == 0 && buffer.iov_len == size;
}

Registers TraceeRegisters::ForUnwinding() const {
  Registers registers;
  for (unsigned number = 0; number < abi_.dwarf_register_count; ++number) {
    registers.Set(number, words_[abi_.index_of_dwarf_register[number]]);
  }
  registers.pc = pc();
  registers.vector_granules = ReadVectorGranules(tid_);
  return registers;
}

SystemCall TraceeRegisters::system_call() const {
  // Where the kernel's copy of the number is no general register, the thread's own is not overwritten.
  const size_t index = abi_.has_pending_number_register() ? abi_.pending_number_index : abi_.number_index;
  SystemCall call;
  call.number = static_cast<long>(words_[index]);
  for (size_t i = 0; i < call.arguments.size(); ++i) call.arguments[i] = words_[abi_.argument_indexes[i]];
  return call;
}

void TraceeRegisters::ReplaceSystemCall(const SystemCall& call) {
  SetArguments(call);
  SetPendingNumber(call.number);
}

void TraceeRegisters::SkipSystemCall(int64_t result) {
  SetPendingNumber(kNoSystemCall);
  words_[abi_.result_index] = static_cast<TraceeWord>(result);
}

// The result comes last, since it shares a register with the number or with the first argument.
void TraceeRegisters::SetResult(const SystemCall& original, int64_t result) {
  SetArguments(original);
  words_[abi_.number_index] = static_cast<TraceeWord>(original.number);
  words_[abi_.result_index] = static_cast<TraceeWord>(result);
}

void TraceeRegisters::Reissue(const SystemCall& call) {
  SetArguments(call);
  words_[abi_.number_index] = static_cast<TraceeWord>(call.number);
  words_[abi_.pc_index] -= abi_.instruction_bytes;
  SetPendingNumber(kNoSystemCall);  // Otherwise the kernel might prepare a restart of its own.
}

void TraceeRegisters::SetArguments(const SystemCall& call) {
  for (size_t i = 0; i < call.arguments.size(); ++i) words_[abi_.argument_indexes[i]] = call.arguments[i];
}

void TraceeRegisters::SetPendingNumber(long number) {
  if (abi_.has_pending_number_register()) {
    words_[abi_.pending_number_index] = static_cast<TraceeWord>(number);
    return;
  }
  const int value = static_cast<int>(number);
  TransferSet(kPtraceSetRegisterSet, abi_.pending_number_set, &value, sizeof value);
}

bool TraceeRegisters::IsLeavingSystemCall() const {
  if (abi_.has_pending_number_register()) return system_call().number >= 0;

  // Elsewhere the kernel forgets the system call before it stops for a signal, so look for the instruction.
  uint32_t instruction = 0;
  if (!access_.ReadMemory(tid_, pc() - abi_.instruction_bytes, &instruction, abi_.instruction_bytes)) {
    return false;
  }
  return instruction == abi_.instruction;
}

bool TraceeRegisters::RecallSystemCall(SystemCall& original) {
  original = system_call();
  if (arguments_survive()) return true;
  return RecallFirstArgument(original.arguments[0]) || RecallFromProc(original);
}

// The result has replaced the first argument, but the kernel still has a copy. Since Linux 5.3 it tells that
// copy at a seccomp stop. It recognises such a stop by the siginfo, so we exchange the siginfo for a moment.
bool TraceeRegisters::RecallFirstArgument(uint64_t& argument) const {
  siginfo_t real_stop{};
  if (!access_.ReadSignalInfo(tid_, real_stop)) return false;

  siginfo_t seccomp_stop{};
  seccomp_stop.si_signo = SIGTRAP;
  seccomp_stop.si_code = SIGTRAP | kPtraceEventSeccomp << kPtraceEventShiftInCode;
  if (!access_.WriteSignalInfo(tid_, seccomp_stop)) return false;

  SystemCallInfo info{};
  access_.Ptrace(kPtraceGetSystemCallInfo, tid_, sizeof info, reinterpret_cast<uint64_t>(&info));
  access_.WriteSignalInfo(tid_, real_stop);
  argument = info.first_argument;
  return info.operation == SystemCallInfo::kSeccompOperation;
}

// Older kernels show their copy only in /proc, and only while a system call is pending, so we pretend that.
bool TraceeRegisters::RecallFromProc(SystemCall& original) {
  SetPendingNumber(system_call().number);
  const BlockedSystemCall shown = access_.ReadBlockedSystemCall(TaskOfTid(tid_));
  SetPendingNumber(kNoSystemCall);
  original = shown.call;

  // Kernels since 2026 replace their copy by the result when the number is set.
  const bool was_overwritten = original.arguments[0] == words_[abi_.result_index];
  return shown.state == BlockedSystemCall::State::kInSystemCall && !was_overwritten;
}

}  // namespace xprof

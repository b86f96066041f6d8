// The registers and memory of a thread that ptrace has stopped. All that depends on the architecture is here.
#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <string>

#include "target/unwind/machine.h"

namespace xprof {

// Requests and events that the headers of Linux 2.6.38 lack.
constexpr int kPtraceGetRegisterSet = 0x4204;
constexpr int kPtraceSetRegisterSet = 0x4205;
constexpr int kPtraceSeize = 0x4206;
constexpr int kPtraceInterrupt = 0x4207;
constexpr int kPtraceListen = 0x4208;
constexpr int kPtraceEventSeccomp = 7;
constexpr int kPtraceEventStop = 128;
constexpr int kCallStop = SIGTRAP | 0x80;
constexpr uint64_t kGeneralRegisterSet = 1;  // NT_PRSTATUS

// On arm64 a call's result replaces its first argument.
constexpr bool kArgumentsSurvive = kNativeArchitecture == Architecture::kX86_64;

long Ptrace(int request, pid_t tid, uint64_t address = 0, uint64_t data = 0);

struct SystemCall {
  long number = -1;
  std::array<uint64_t, 6> arguments{};
};

class TraceeRegisters {
 public:
  // False when the thread is gone, or is not a 64-bit one.
  bool Load(pid_t tid);
  void Store() const;

  Registers ForUnwinding() const;
  pid_t tid() const { return tid_; }
  uint64_t pc() const;
  uint64_t sp() const;

  // At the entry to a system call. See kArgumentsSurvive.
  SystemCall call() const;
  void SetCall(const SystemCall& call);
  // At the entry to a system call: answers it in the kernel's place.
  void SkipCall(int64_t result);
  // At a signal stop after a call: the call as it was made.
  bool RecallCall(SystemCall& original);
  // After a call, before any restart has been prepared.
  int64_t result() const;
  // Ends a call with its argument registers as the app set them.
  void SetResult(const SystemCall& original, int64_t result);
  // After a call: makes the thread run its system call instruction again, for this call.
  void Reissue(const SystemCall& call);
  // At a signal stop: whether the thread was on its way out of a system call.
  bool IsLeavingCall() const;

 private:
  void SetArguments(const SystemCall& call);
  void SetPendingNumber(long number);
  bool RecallFirstArgument(uint64_t& argument) const;  // On aarch64.

  pid_t tid_ = 0;
  std::array<uint64_t, 34> words_{};
};

// Where `size` bytes can be lent for the length of one call: below the stack's red zone. They must be put
// back afterwards, since a small stack may have live data below it.
uint64_t ScratchAddress(uint64_t sp, size_t size);

bool ReadTraceeMemory(pid_t tid, uint64_t address, void* data, size_t size);
// `size` is a multiple of 8.
bool WriteTraceeMemory(pid_t tid, uint64_t address, const void* data, size_t size);

// Reads as much of the stack as the unwinder asks for, so depth has no limit.
class StoppedStack final : public StackMemory {
 public:
  // A limit of zero is none.
  StoppedStack(pid_t tid, std::string& buffer, uint64_t limit_bytes)
      : tid_(tid), buffer_(buffer), bytes_left_(limit_bytes != 0 ? limit_bytes : UINT64_MAX) {}

 private:
  bool MoveWindow(uint64_t address) override;

  pid_t tid_;
  std::string& buffer_;
  uint64_t bytes_left_;
  size_t window_bytes_ = size_t{8} << 10;
};

}  // namespace xprof

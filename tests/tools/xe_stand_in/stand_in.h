// A stand-in for Linux's xe driver and for the GPUs under it, as a library for LD_PRELOAD. Intel's real
// compute runtime, compiler and loader run on top of it, and see one or more Arc B580 cards.
//
// It interprets command buffers, so events, semaphores, timestamps and a copy engine's copies work. It does
// not run kernels: each takes 10 microseconds for each work group. A copy takes 10 for each 64 KiB or part of
// that. So it proves the software above the kernel driver, and nothing about a real GPU.
//
//   XE_STAND_IN_DEVICES   a directory with a file such as pci-0000:03:00.0-render for each GPU
//   XE_STAND_IN_LOG       a file to which it appends what the GPUs did, as the truth for a test:
//                           kernel GPU ADDRESS GROUPS
//                           query GPU                            the driver's kernel that copies timestamps
//                           stall GPU GROUPS ADDRESS ACTIVE REASON STALLED
//   XE_STAND_IN_STALLS    "absent" for a kernel without stall sampling, "forbidden" for a closed sysctl
//
// The layouts of commands and records are those of Intel's public definitions for Xe2.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <string_view>

namespace xe_stand_in {

constexpr uint64_t kTicksPerSecond = 19200000;
constexpr uint64_t kNsPerSecond = 1000000000;
constexpr uint64_t kTicksPerWorkGroup = 192;
constexpr uint64_t kTicksPerCopiedBlock = 192;
constexpr uint64_t kBytesPerCopiedBlock = 65536;

inline uint64_t NowNs() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  return now.tv_sec * kNsPerSecond + now.tv_nsec;
}

inline uint64_t TicksAt(uint64_t ns) {
  return ns / kNsPerSecond * kTicksPerSecond + ns % kNsPerSecond * kTicksPerSecond / kNsPerSecond;
}

// Empty if the variable is not set.
inline std::string_view Setting(const char* variable) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes its environment.
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

// Each line is flushed, since the app may end with _exit.
template <typename... Values>
void Log(const char* format, Values... values) {
  static FILE* const file = std::fopen(std::string(Setting("XE_STAND_IN_LOG")).c_str(), "ae");
  if (file == nullptr) return;
  (void)std::fprintf(file, format, values...);
  (void)std::fflush(file);
}

// The field of a command's word that has `width` bits, from bit `lowest` up.
constexpr uint32_t Field(uint32_t word, unsigned lowest, unsigned width) {
  return (word >> lowest) & ((1U << width) - 1);
}
constexpr bool Flag(uint32_t word, unsigned bit) { return Field(word, bit, 1) != 0; }

// Commands hold a number of 64 bits as two words, the low one first.
inline uint64_t WideValueAt(const uint32_t* words) { return words[0] | uint64_t{words[1]} << 32; }

}  // namespace xe_stand_in

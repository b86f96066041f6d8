#include "drivers/perf_event/stack_pointer_probe.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <memory>

#include "drivers/perf_event/perf_event.h"
#include "drivers/perf_event/perf_ring.h"
#include "drivers/perf_format/sample_fields.h"
#include "drivers/perf_format/sampled_registers.h"
#include "target/arch/arch.h"

namespace xprof {
namespace {

perf::Attr RegistersAtEveryPageFault() {
  perf::Attr attr;
  attr.type = perf::kTypeSoftware;
  attr.config = perf::kPageFaults;
  attr.period = 1;
  attr.flags = perf::kDisabled;
  attr.sample_type = perf::kSampleRegsUser;
  attr.sample_regs_user = NativeArch().perf_registers.sampled_mask;
  return attr;
}

// Makes the kernel write to the page. Returns the highest stack pointer that the system call can have had.
__attribute__((noinline)) uint64_t FaultInsideSystemCall(char* fresh_page) {
  syscall(SYS_uname, fresh_page);
  return reinterpret_cast<uint64_t>(__builtin_frame_address(0));
}

// A fault of the thread's own leaves a higher stack pointer among the saved registers, and a system call from
// a deeper frame follows. An interrupt between the two would mend the registers, so there are several rounds.
// Returns what FaultInsideSystemCall does.
uint64_t FaultFromTwoDepths() {
  constexpr size_t kRounds = 4;
  const size_t round_bytes = 2 * PageBytes();
  void* pages = mmap(nullptr, kRounds * round_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                     /*fd=*/-1, /*offset=*/0);
  uint64_t highest_sp = UINT64_MAX;
  if (pages == MAP_FAILED) return highest_sp;

  for (size_t round = 0; round < kRounds; ++round) {
    char* own_page = static_cast<char*>(pages) + round * round_bytes;
    char* kernels_page = own_page + PageBytes();
    *static_cast<volatile char*>(own_page) = 1;
    highest_sp = FaultInsideSystemCall(kernels_page);
  }
  munmap(pages, kRounds * round_bytes);
  return highest_sp;
}

}  // namespace

bool SamplesHaveStaleStackPointer() {
  const perf::Attr attr = RegistersAtEveryPageFault();
  const UniqueFd event = OpenPerfEvent(attr, kCallingThread, kAnyCpu);
  if (!event) return false;
  const std::unique_ptr<PerfRing> ring = PerfRing::Map(event.get(), PageBytes());
  if (!ring) return false;

  ioctl(event.get(), perf::kIocEnable, /*flags=*/0);
  const uint64_t highest_sp = FaultFromTwoDepths();
  ioctl(event.get(), perf::kIocDisable, /*flags=*/0);

  bool is_stale = false;
  ring->Drain([&](const perf::RecordHeader& header, ByteReader body) {
    SampleFields fields;
    const bool is_kernel_sample = header.type == perf::kRecordSample && IsInKernelMode(header);
    if (!is_kernel_sample || !ReadSampleFields(attr, body, fields)) return;
    Registers registers;
    ReadSampledRegisters(NativeArch(), attr.sample_regs_user, fields.registers, registers);
    if (registers.values[NativeArch().roles.sp] > highest_sp) is_stale = true;
  });
  return is_stale;
}

}  // namespace xprof

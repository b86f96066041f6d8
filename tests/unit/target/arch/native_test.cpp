#include "target/arch/native.h"

#include <gmock/gmock.h>
#include <sys/procfs.h>
#include <sys/syscall.h>

namespace xprof {
namespace {

TEST(NativeInstructionSet, ItsNumbersAreThoseOfThisMachinesHeaders) {
  EXPECT_EQ(kNativeSystemCalls.process_vm_readv, SYS_process_vm_readv);
  EXPECT_EQ(kNativeSystemCalls.sched_setattr, SYS_sched_setattr);
  EXPECT_EQ(kNativeSystemCalls.seccomp, SYS_seccomp);
  EXPECT_EQ(kNativeTraceeAbi.word_count * sizeof(long), sizeof(elf_gregset_t));
}

}  // namespace
}  // namespace xprof

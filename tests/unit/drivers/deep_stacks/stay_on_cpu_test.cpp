#include "drivers/deep_stacks/stay_on_cpu.h"

#include <gtest/gtest.h>

namespace xprof {
namespace {

cpu_set_t AllowedCpus() {
  cpu_set_t allowed{};
  EXPECT_EQ(sched_getaffinity(0, sizeof allowed, &allowed), 0);
  return allowed;
}

TEST(StayOnCpu, PinsTheTracerForAWhileIfEveryThreadHasACpu) {
  const cpu_set_t before = AllowedCpus();
  {
    const StayOnCpu stay(/*runnable_threads=*/CPU_COUNT(&before));
    const cpu_set_t during = AllowedCpus();
    EXPECT_EQ(CPU_COUNT(&during), 1);
  }
  const cpu_set_t after = AllowedCpus();
  EXPECT_TRUE(CPU_EQUAL(&before, &after));
}

TEST(StayOnCpu, LeavesItFreeOnACrowdedMachine) {
  const cpu_set_t before = AllowedCpus();
  const StayOnCpu stay(/*runnable_threads=*/CPU_COUNT(&before) + 1);
  const cpu_set_t during = AllowedCpus();
  EXPECT_TRUE(CPU_EQUAL(&before, &during));
}

TEST(StayOnCpu, TheCallerIsAmongTheRunnableThreads) { EXPECT_GE(RunnableThreadCount(), 1); }

}  // namespace
}  // namespace xprof

#include "drivers/perf_event/stack_pointer_probe.h"

#include <gtest/gtest.h>

namespace xprof {
namespace {

TEST(StackPointerProbe, DoesNotAccuseACurrentKernel) { EXPECT_FALSE(SamplesHaveStaleStackPointer()); }

}  // namespace
}  // namespace xprof

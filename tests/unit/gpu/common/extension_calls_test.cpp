#include "gpu/common/extension_calls.h"

#include <gtest/gtest.h>

#include "gpu/level_zero/hooks.h"
#include "gpu/opencl/extensions.h"

namespace xprof::tracer {
namespace {

// More arguments than any instruction set passes in registers.
int WeighTwelve(int a, long b, int c, int d, int e, int f, int g, int h, int i, int j, const char* k, int l) {
  return a + static_cast<int>(b) + c + d + e + f + g + h + i + 100 * j + 1000 * k[0] + 10000 * l;
}

intptr_t ReplaceTheLast(ExtensionCall& call) {
  call.arguments[11] = *static_cast<const int*>(call.data);
  return call.Forward();
}

XPROF_CALLS_BY_ANOTHER_TYPE int CallAsWeighTwelve(void* function) {
  return reinterpret_cast<decltype(&WeighTwelve)>(function)(1, 1, 1, 1, 1, 1, 1, 1, -1, 2, "\3", 0);
}

TEST(ExtensionCalls, AWrapperPassesEveryArgumentOnAndIsMadeOnce) {
  static constexpr int kLast = 7;
  void* original = reinterpret_cast<void*>(WeighTwelve);
  void* wrapper = WrapExtension("weigh", original, ReplaceTheLast, &kLast);
  ASSERT_NE(wrapper, original);
  EXPECT_EQ(WrapExtension("weigh", original, ReplaceTheLast, &kLast), wrapper);
  EXPECT_NE(WrapExtension("alias", original, ForwardUntraced), wrapper);
  EXPECT_EQ(CallAsWeighTwelve(wrapper), 73207);
}

TEST(ExtensionCalls, ACallIsSuspectedOfWorkByItsName) {
  for (const char* call : {"zeCommandListAppendTensorCopy", "zexCommandListAppendVariableLaunchKernel",
                           "zeCommandQueueSubmitGraph", "zeGraphPauseCaptureExt"}) {
    EXPECT_TRUE(MaySubmitLevelZeroWork(call)) << call;
  }
  for (const char* call :
       {"zeCommandListAppendMemAdvise", "zexDriverImportExternalPointer", "zeKernelGetName"}) {
    EXPECT_FALSE(MaySubmitLevelZeroWork(call)) << call;
  }
  for (const char* call : {"clEnqueueSVMMemcpyRectPOCL", "clCommandReadBufferPOCL"}) {
    EXPECT_TRUE(MaySubmitOpenClWork(call)) << call;
  }
  for (const char* call :
       {"clEnqueueAcquireExternalMemObjectsKHR", "clCommandBarrierWithWaitListKHR", "clMemFreeINTEL"}) {
    EXPECT_FALSE(MaySubmitOpenClWork(call)) << call;
  }
}

}  // namespace
}  // namespace xprof::tracer

#include "gpu/opencl/queue_properties.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace xprof::tracer {
namespace {

TEST(ProfilingOfQueues, NoListBecomesOneWithProfiling) {
  const QueueProperties properties = WithProfiling(nullptr);
  EXPECT_THAT(properties.for_runtime,
              testing::ElementsAre(CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0));
  EXPECT_TRUE(properties.of_app.empty());
  EXPECT_TRUE(properties.adds_profiling);
}

TEST(ProfilingOfQueues, OtherFlagsAndPropertiesStay) {
  constexpr cl_queue_properties kOutOfOrder = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  const std::vector<cl_queue_properties> given = {CL_QUEUE_SIZE, 64, CL_QUEUE_PROPERTIES, kOutOfOrder, 0};
  const QueueProperties properties = WithProfiling(given.data());

  EXPECT_THAT(properties.for_runtime, testing::ElementsAre(CL_QUEUE_SIZE, 64, CL_QUEUE_PROPERTIES,
                                                           kOutOfOrder | CL_QUEUE_PROFILING_ENABLE, 0));
  EXPECT_EQ(properties.of_app, given);
  EXPECT_TRUE(properties.adds_profiling);
}

TEST(ProfilingOfQueues, AQueueThatHasItOrIsOnTheDeviceIsLeftAlone) {
  for (const cl_queue_properties flag : {CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_ON_DEVICE}) {
    const std::vector<cl_queue_properties> given = {CL_QUEUE_PROPERTIES, flag, 0};
    EXPECT_EQ(WithProfiling(given.data()).for_runtime, given);
    EXPECT_FALSE(WithProfiling(given.data()).adds_profiling);
  }
}

}  // namespace
}  // namespace xprof::tracer

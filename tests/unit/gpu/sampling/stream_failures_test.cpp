#include "gpu/sampling/stream_failures.h"

#include <gmock/gmock.h>

namespace xprof::tracer {
namespace {

using testing::HasSubstr;
using testing::Not;

const MeasuringRights kClosedToUser{.closed_settings = {"dev.xe.observation_paranoid"}};

TEST(StreamFailures, AClosedSettingComesWithItsCommand) {
  const StreamFailure refused{StreamObstacle::kRefused, ZE_RESULT_ERROR_UNKNOWN};
  EXPECT_THAT(WarningOfFailure(Measurement::kStalls, "GPU", refused, kClosedToUser),
              HasSubstr("run 'sysctl dev.xe.observation_paranoid=0' as root"));
  EXPECT_THAT(WarningOfFailure(Measurement::kStalls, "GPU", refused, {}),
              testing::AllOf(HasSubstr("refused with 0x7ffffffe"), Not(HasSubstr("sysctl"))));
}

TEST(StreamFailures, TheVariableIsSuggestedOnlyWhereItCanHelp) {
  const auto warning = [](bool can_enable, bool has_variable) {
    return WarningOfFailure(Measurement::kStalls, "GPU",
                            {.obstacle = StreamObstacle::kNotEnabled, .can_enable = can_enable},
                            {.has_variable = has_variable});
  };
  EXPECT_THAT(warning(false, false), HasSubstr("-env ZET_ENABLE_METRICS=1"));
  EXPECT_THAT(warning(false, true), HasSubstr("cannot sample them"));
  EXPECT_THAT(warning(true, false), HasSubstr("cannot sample them"));
}

TEST(StreamFailures, MissingCountersNameTheirLibrariesAndTheSetting) {
  const std::string warning =
      WarningOfFailure(Measurement::kCounters, "GPU", {StreamObstacle::kNoGroup}, kClosedToUser);
  EXPECT_THAT(warning, testing::StartsWith("GPU has times, but no counters: "));
  EXPECT_THAT(warning, testing::AllOf(HasSubstr("libigdmd.so.1"), HasSubstr("observation_paranoid=0")));
}

}  // namespace
}  // namespace xprof::tracer

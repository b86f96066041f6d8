#include "target/agent/tracer_setup.h"

#include <gmock/gmock.h>

#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

class TracerSetupTest : public testing::Test {
 protected:
  Problem SetUpWith(uint32_t flags, const std::string& directory = "/no/such") {
    StartRequest request;
    request.tracer_dir = directory;
    request.trace_flags = flags;
    return AddTracers(request, "address", command_);
  }

  const std::string tracer_ = std::string("/no/such/") + kTracerFile;
  AppCommand command_;
};

TEST_F(TracerSetupTest, APlainRunPreloadsNothingAndKeepsTheUsersOwnTools) {
  command_.environment = {"OPENCL_LAYERS=own.so", "INTEL_JIT_PROFILER64=own.so"};
  EXPECT_FALSE(SetUpWith(/*flags=*/0).failed());
  EXPECT_THAT(command_.environment,
              testing::UnorderedElementsAre("OPENCL_LAYERS=own.so:" + tracer_, "INTEL_JIT_PROFILER64=own.so",
                                            std::string(kTraceVariable) + "=address"));
}

TEST_F(TracerSetupTest, AddressSanitizersCheckIsTurnedOffOnlyIfOurLibraryComesFirst) {
  EXPECT_FALSE(SetUpWith(kTraceCommands).failed());
  EXPECT_EQ(VariableOf(command_, "ASAN_OPTIONS"), "verify_asan_link_order=0");

  command_.environment = {"LD_PRELOAD=own.so"};
  EXPECT_FALSE(SetUpWith(kTraceCommands).failed());
  EXPECT_EQ(VariableOf(command_, "ASAN_OPTIONS"), "");
  EXPECT_EQ(VariableOf(command_, "LD_PRELOAD"), std::string("own.so:/no/such/") + kPreloadFile);
}

TEST_F(TracerSetupTest, APathThatCannotBePreloadedIsRefused) {
  EXPECT_THAT(SetUpWith(kTraceCommands, "/my files").what, testing::HasSubstr("a space or a colon"));
  EXPECT_EQ(VariableOf(command_, "LD_PRELOAD"), "");
}

}  // namespace
}  // namespace xprof

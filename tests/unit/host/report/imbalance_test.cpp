// How unevenly threads share the time, and what counts as waiting.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/report/imbalance.h"
#include "tests/unit/host/base/thrown_error.h"
#include "tests/unit/host/report/made_profile.h"

namespace xprof {
namespace {

using testing::HasSubstr;

class ImbalanceReport : public testing::Test, public MadeProfile {};

TEST_F(ImbalanceReport, AThreadThatNeverRanAFunctionCountsWithZero) {
  Add("main solve", 3 * kSecond);
  AddThread("worker", 11);
  Add("main solve", 1 * kSecond);
  Add("main pack", 2 * kSecond);
  EXPECT_EQ(Report(WriteImbalance),
            "Function,Kind,CPU Time:Min,CPU Time:Mean,CPU Time:Max,Max / Mean,Slowest Thread,Module\n"
            "[Work],Work,3.000000,3.000000,3.000000,1.000000,app (TID: 10),\n"
            "solve,Work,1.000000,2.000000,3.000000,1.500000,app (TID: 10),app\n"
            "pack,Work,0.0,1.000000,2.000000,2.000000,worker (TID: 11),app\n");
}

TEST_F(ImbalanceReport, AllBelowAnMpiCallIsThatCalls) {
  Add("main MPI_Allreduce progress@libmpi.so user_operation", kSecond);
  EXPECT_THAT(Report(WriteImbalance), HasSubstr("\nMPI_Allreduce,MPI,1.000000"));
}

TEST_F(ImbalanceReport, AnOpenMpRuntimeWaitsUnlessItHasCalledBack) {
  Add("main barrier@libgomp.so spin@libgomp.so futex@libc.so", 1 * kSecond);
  Add("main parallel@libgomp.so region", 2 * kSecond);
  const std::string text = Report(WriteImbalance);
  EXPECT_THAT(text, HasSubstr("\nbarrier,OpenMP waiting,1.000000"));
  EXPECT_THAT(text, HasSubstr("\nregion,Work,2.000000"));
}

TEST_F(ImbalanceReport, FunctionsAreNoMembers) {
  options.group_by = {&GetDimension(DimensionId::kFunction)};
  EXPECT_EQ(ErrorThrownBy([&] { Report(WriteImbalance); }).status(), ExitStatus::kUsage);
}

}  // namespace
}  // namespace xprof

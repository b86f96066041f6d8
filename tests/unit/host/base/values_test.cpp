#include "host/base/values.h"

#include <gtest/gtest.h>

#include "tests/unit/host/base/thrown_error.h"

namespace xprof {
namespace {

TEST(TypedValues, TruthHasSeveralSpellingsInAnyCase) {
  for (const char* word : {"true", "ON", "Yes", "1"}) EXPECT_TRUE(ParseBool(word)) << word;
  for (const char* word : {"FALSE", "off", "no", "0"}) EXPECT_FALSE(ParseBool(word)) << word;
  EXPECT_EQ(ErrorThrownBy([] { ParseBool("maybe"); }).status(), ExitStatus::kUsage);
}

TEST(TypedValues, ARealMayEqualItsBounds) {
  EXPECT_EQ(ParseReal("0.5", "-x", 0.5, 1000), 0.5);
  EXPECT_EQ(ParseReal("1e3", "-x", 0.5, 1000), 1000);
}

TEST(TypedValues, ARealMustBeAllNumberAndInRange) {
  for (const char* text : {"", "0.4", "1001", "1,5", "2s", "nan", "inf"}) {
    const Error error = ErrorThrownBy([&] { ParseReal(text, "-x", 0.5, 1000); });
    EXPECT_EQ(error.remedy(), "give a number from 0.5 to 1000") << text;
  }
}

TEST(TypedValues, ACountIsAWholeNumberOfAtMost64Bits) {
  EXPECT_EQ(ParseCount("2", "-n", 2), 2U);
  EXPECT_EQ(ParseCount("18446744073709551615", "-n"), UINT64_MAX);
  for (const char* text : {"", "1", "-3", "2.0", "0x10", "18446744073709551616"}) {
    const Error error = ErrorThrownBy([&] { ParseCount(text, "-n", 2); });
    EXPECT_EQ(error.remedy(), "give a whole number, 2 or more") << text;
  }
}

TEST(TypedValues, OnlyAsciiLettersAreLowered) { EXPECT_EQ(Lower("AZ@[É"), "az@[É"); }

}  // namespace
}  // namespace xprof

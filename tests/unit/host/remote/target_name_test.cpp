#include "host/remote/target_name.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/host/base/thrown_error.h"

namespace xprof {
namespace {

using testing::FieldsAre;

TEST(TargetNames, UserAndPortAreOptional) {
  EXPECT_THAT(TargetName::Parse("mic0"), FieldsAre("", "mic0", 0));
  EXPECT_THAT(TargetName::Parse("ann@mic0"), FieldsAre("ann", "mic0", 0));
  EXPECT_THAT(TargetName::Parse("ann@mic0:65535"), FieldsAre("ann", "mic0", 65535));
  EXPECT_THAT(TargetName::Parse("ssh://ann@mic0:22"), FieldsAre("ann", "mic0", 22));
}

TEST(TargetNames, AUserNameMayHoldAnAtSign) {
  EXPECT_THAT(TargetName::Parse("ann@lab@node"), FieldsAre("ann@lab", "node", 0));
}

TEST(TargetNames, AnIpv6AddressHasAPortOnlyAfterBrackets) {
  EXPECT_THAT(TargetName::Parse("fe80::1:22"), FieldsAre("", "fe80::1:22", 0));
  EXPECT_THAT(TargetName::Parse("[fe80::1%eth0]:22"), FieldsAre("", "fe80::1%eth0", 22));
  EXPECT_THAT(TargetName::Parse("[::1]"), FieldsAre("", "::1", 0));
}

TEST(TargetNames, ABadPortIsAUsageError) {
  for (const char* text : {"mic0:", "mic0:0", "mic0:65536", "mic0:22x", "mic0:99999999999"}) {
    EXPECT_EQ(ErrorThrownBy([&] { TargetName::Parse(text); }).status(), ExitStatus::kUsage) << text;
  }
}

TEST(TargetNames, WhatAShellOrSshCouldMisreadIsAUsageError) {
  for (const char* text :
       {"", "-v", "-l@mic0", "ann@-v", "ssh://-v", "[-v]:22", "@mic0", "ann@", "a b", "a;b", "$HOST"}) {
    EXPECT_EQ(ErrorThrownBy([&] { TargetName::Parse(text); }).status(), ExitStatus::kUsage) << text;
  }
}

}  // namespace
}  // namespace xprof

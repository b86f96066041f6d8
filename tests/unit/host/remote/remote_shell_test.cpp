#include "host/remote/remote_shell.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>

#include "tests/unit/host/base/thrown_error.h"

namespace xprof {
namespace {

// A shell of this machine stands in for the target's.
std::unique_ptr<Transport> LogInHere(const std::string& command) {
  LoginDialogue dialogue;
  return SpawnCommand(command, dialogue);
}

constexpr unsigned kTestLoginTimeoutS = 20;

TEST(ShellOnTarget, WhatLoginScriptsPrintIsSkipped) {
  const auto transport = LogInHere("echo Welcome; exec /bin/sh");
  RemoteShell shell(*transport, "card", kTestLoginTimeoutS);
  EXPECT_THAT(shell.Run("echo out; echo err >&2"), testing::FieldsAre(0, "out\nerr\n"));
}

TEST(ShellOnTarget, AScriptThatExitsFailsAndLeavesTheShell) {
  const auto transport = LogInHere("exec /bin/sh");
  RemoteShell shell(*transport, "card", kTestLoginTimeoutS);
  EXPECT_EQ(shell.Run("exit 10").status, 10);
  EXPECT_TRUE(shell.Run("true").ok());
}

TEST(ShellOnTarget, InputThatAScriptLeavesIsNotRun) {
  const auto transport = LogInHere("exec /bin/sh");
  RemoteShell shell(*transport, "card", kTestLoginTimeoutS);
  EXPECT_EQ(shell.Run("read -r line; echo $line", "first\nexit\n").text, "first\n");
  EXPECT_EQ(shell.Run("echo alive").text, "alive\n");
}

TEST(ShellOnTarget, AFailedLoginIsQuotedByItsLastLines) {
  const auto transport = LogInHere("printf '1\\n2\\n\\n3\\n 4 \\n' >&2");
  const Error error = ErrorThrownBy([&] { RemoteShell(*transport, "card", kTestLoginTimeoutS); });
  EXPECT_STREQ(error.what(), "no shell answers on card: 2 / 3 / 4");
}

}  // namespace
}  // namespace xprof

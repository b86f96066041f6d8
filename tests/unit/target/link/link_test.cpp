#include "target/link/link.h"

#include <gtest/gtest.h>

#include <string>
#include <thread>

#include "target/link/file_transfer.h"

namespace xprof {
namespace {

class LinkedPair : public testing::Test {
 protected:
  Pipe to_agent;
  Pipe to_host;
  Link host{to_host.read_end.get(), to_agent.write_end.get(), /*silence_limit_s=*/0};
  Link agent{to_agent.read_end.get(), to_host.write_end.get(), /*silence_limit_s=*/0};
};

TEST_F(LinkedPair, AFileOfManyWindowsArrivesWhole) {
  std::string bytes;
  for (int number = 0; bytes.size() < 8 * WindowBytes(Channel::kFiles); ++number)
    bytes += std::to_string(number);
  std::thread sender([&] { SendFile(agent, MemorySource(bytes)); });

  std::string received;
  std::string part;
  while (host.Receive(Channel::kFiles, part) && !part.empty()) received += part;
  sender.join();
  EXPECT_TRUE(received == bytes);
}

TEST_F(LinkedPair, AControlMessagePassesOutputThatNobodyReads) {
  for (int count = 0; count < 3; ++count) {
    agent.Send(Channel::kStdout, std::string(WindowBytes(Channel::kStdout), 'x'));
  }
  agent.Send(Channel::kControl, "done");

  std::string message;
  ASSERT_TRUE(host.Receive(Channel::kControl, message));
  EXPECT_EQ(message, "done");
  EXPECT_GE(agent.Backlog(Channel::kStdout), 2 * WindowBytes(Channel::kStdout));
}

TEST_F(LinkedPair, WhatHasArrivedCanBeReadAfterTheLinkIsDown) {
  agent.Send(Channel::kRecords, "last samples");
  agent.Send(Channel::kFiles, "marker");
  std::string payload;
  ASSERT_TRUE(host.Receive(Channel::kFiles, payload));

  host.Close();
  ASSERT_TRUE(host.Receive(Channel::kRecords, payload));
  EXPECT_EQ(payload, "last samples");
  EXPECT_FALSE(host.Receive(Channel::kRecords, payload));
  EXPECT_EQ(host.state(), LinkState::kClosed);
}

TEST_F(LinkedPair, ClosingEndsTheWaitOfASender) {
  agent.Send(Channel::kStdout, std::string(WindowBytes(Channel::kStdout), 'x'));
  agent.Send(Channel::kStdout, std::string(Link::kBulkFrameBytes, 'x'));
  std::thread sender([&] { EXPECT_FALSE(agent.SendPaced(Channel::kStdout, "more")); });
  agent.Close();
  sender.join();
}

TEST(LinkGreeting, ComesBeforeTheFirstFrame) {
  const Pipe input;
  const Pipe output;
  Link link(input.read_end.get(), output.write_end.get(), /*silence_limit_s=*/0, "hello\n");
  link.Send(Channel::kControl, "x");
  EXPECT_EQ(ReadToEnd(output.read_end.get(), 12), std::string("hello\n\0\1\0\0\0x", 12));
}

}  // namespace
}  // namespace xprof

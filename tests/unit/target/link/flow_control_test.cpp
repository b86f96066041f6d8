#include "target/link/flow_control.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <random>
#include <string>
#include <vector>

namespace xprof {
namespace {

using testing::ElementsAre;

constexpr size_t kQuarterOfBulkWindow = 64 << 10;

FrameHeader HeaderOf(const std::string& frame) {
  FrameHeader header;
  EXPECT_TRUE(ParseFrameHeader(frame.data(), header));
  return header;
}

bool Deliver(const std::string& frame, FlowControl& receiver) {
  return receiver.Accept(HeaderOf(frame), frame.substr(kFrameHeaderBytes));
}

// Moves every frame that the sender will give, and returns their channels.
std::vector<Channel> DeliverAll(FlowControl& sender, FlowControl& receiver) {
  std::vector<Channel> channels;
  for (std::string frame = sender.TakeNextFrame(); !frame.empty(); frame = sender.TakeNextFrame()) {
    channels.push_back(HeaderOf(frame).channel);
    EXPECT_TRUE(Deliver(frame, receiver));
  }
  return channels;
}

void QueueQuarterWindows(FlowControl& sender, Channel channel, int count) {
  for (int index = 0; index < count; ++index) {
    sender.Queue(channel, std::string(kQuarterOfBulkWindow - kFrameHeaderBytes, 'x'));
  }
}

class TwoEnds : public testing::Test {
 protected:
  FlowControl sender;
  FlowControl receiver;
};

TEST_F(TwoEnds, AFrameIsATagALengthAndThePayload) {
  sender.Queue(Channel::kStdout, "abc");
  EXPECT_EQ(sender.TakeNextFrame(), std::string("\3\3\0\0\0abc", 8));
}

TEST_F(TwoEnds, ControlAndRecordsOvertakeBulkData) {
  sender.Queue(Channel::kFiles, "file");
  sender.Queue(Channel::kRecords, "samples");
  sender.Queue(Channel::kControl, "stop");
  EXPECT_THAT(DeliverAll(sender, receiver),
              ElementsAre(Channel::kControl, Channel::kRecords, Channel::kFiles));
}

TEST_F(TwoEnds, AChannelThatNobodyReadsStopsAtItsWindowAndHoldsUpNoOther) {
  QueueQuarterWindows(sender, Channel::kStdout, 6);
  EXPECT_EQ(DeliverAll(sender, receiver).size(), 4u);
  EXPECT_EQ(sender.QueuedBytes(Channel::kStdout), 2 * kQuarterOfBulkWindow);

  sender.Queue(Channel::kFiles, "file");
  EXPECT_THAT(DeliverAll(sender, receiver), ElementsAre(Channel::kFiles));
}

TEST_F(TwoEnds, ConsumingAQuarterOfTheWindowLetsAsMuchFollow) {
  QueueQuarterWindows(sender, Channel::kStdout, 6);
  DeliverAll(sender, receiver);
  receiver.TakePayload(Channel::kStdout);
  DeliverAll(receiver, sender);
  EXPECT_EQ(DeliverAll(sender, receiver).size(), 1u);
}

TEST_F(TwoEnds, LittleCreditIsNotWorthAFrame) {
  sender.Queue(Channel::kStdout, "a line");
  DeliverAll(sender, receiver);
  EXPECT_EQ(receiver.TakePayload(Channel::kStdout), "a line");
  EXPECT_EQ(receiver.TakeNextFrame(), "");
}

TEST_F(TwoEnds, CreditGoesBeforeData) {
  QueueQuarterWindows(sender, Channel::kFiles, 1);
  DeliverAll(sender, receiver);
  receiver.Queue(Channel::kControl, "stop");
  receiver.TakePayload(Channel::kFiles);
  EXPECT_TRUE(HeaderOf(receiver.TakeNextFrame()).is_credit);
}

TEST_F(TwoEnds, AFrameMayBeLargerThanTheWindow) {
  const std::string large(2 * WindowBytes(Channel::kFiles), 'x');
  sender.Queue(Channel::kFiles, large);
  DeliverAll(sender, receiver);
  EXPECT_EQ(receiver.TakePayload(Channel::kFiles), large);
}

TEST_F(TwoEnds, APeerThatOverrunsTheWindowIsRefused) {
  QueueQuarterWindows(sender, Channel::kStdout, 1);
  const std::string frame = sender.TakeNextFrame();
  for (int count = 0; count < 4; ++count) EXPECT_TRUE(Deliver(frame, receiver));
  EXPECT_FALSE(Deliver(frame, receiver));
}

TEST_F(TwoEnds, CreditCannotBeReturnedTwice) {
  QueueQuarterWindows(sender, Channel::kStdout, 1);
  DeliverAll(sender, receiver);
  receiver.TakePayload(Channel::kStdout);
  const std::string credit = receiver.TakeNextFrame();
  EXPECT_TRUE(Deliver(credit, sender));
  EXPECT_FALSE(Deliver(credit, sender));
}

TEST_F(TwoEnds, AHeartbeatCarriesNothing) {
  EXPECT_TRUE(Deliver(HeartbeatFrame(), receiver));
  EXPECT_FALSE(receiver.HasPayload(Channel::kControl));
}

TEST_F(TwoEnds, EverythingArrivesInOrderHoweverTheEndsTakeTurns) {
  std::mt19937 random(1);
  std::deque<std::string> unread;
  const auto read_one = [&] {
    ASSERT_EQ(receiver.TakePayload(Channel::kFiles), unread.front());
    unread.pop_front();
  };
  for (int step = 0; step < 300; ++step) {
    unread.emplace_back(random() % 100000, static_cast<char>(step));
    sender.Queue(Channel::kFiles, unread.back());
    if (random() % 2 == 0) DeliverAll(sender, receiver);
    if (random() % 2 == 0) DeliverAll(receiver, sender);
    if (receiver.HasPayload(Channel::kFiles)) read_one();
  }
  while (!unread.empty()) {
    DeliverAll(receiver, sender);
    DeliverAll(sender, receiver);
    ASSERT_TRUE(receiver.HasPayload(Channel::kFiles)) << "both ends wait for each other";
    read_one();
  }
}

}  // namespace
}  // namespace xprof

// The link's frames and its flow control, apart from descriptors and threads.
//
// A frame is a tag byte, a 32-bit length, and a payload of that length. The tag is the channel's number. If
// kCreditTag is added to it, the payload is a varint that returns so many bytes of credit to that channel.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>

#include "target/base/check.h"

namespace xprof {

// In order of priority. By convention an empty frame ends what a channel was carrying.
enum class Channel : uint8_t { kControl, kRecords, kStdin, kStdout, kStderr, kFiles };
constexpr size_t kChannelCount = 6;

constexpr size_t kFrameHeaderBytes = 5;
constexpr size_t kMaxFramePayloadBytes = size_t{8} << 20;
constexpr uint8_t kCreditTag = 0x80;

struct FrameHeader {
  Channel channel = Channel::kControl;
  bool is_credit = false;
  uint32_t payload_bytes = 0;
};

// Reads kFrameHeaderBytes bytes. False if no peer of ours would have sent them.
XPROF_MUST_USE bool ParseFrameHeader(const char* bytes, FrameHeader& header);

// A frame that only shows that its sender is alive.
std::string HeartbeatFrame();

// How many bytes a sender may have on a channel that the receiver has not consumed. The frame that reaches
// this limit may go past it, so a frame can be larger than the window.
size_t WindowBytes(Channel channel);

// One end's queues. Each channel has a window of its own, so a channel that nobody reads holds up no other,
// and neither end ever buffers more than a window and one frame of it.
//
// It is not thread-safe; Link calls it under its mutex.
class FlowControl {
 public:
  // Sending.
  void Queue(Channel channel, std::string payload);
  size_t QueuedBytes(Channel channel) const { return lane(channel).outgoing_bytes; }
  // The next frame to write, or an empty string. Credit goes first, then data by the channels' priority.
  std::string TakeNextFrame();

  // Receiving. Accept is false if the peer has overrun a window, or returned credit that it never had.
  XPROF_MUST_USE bool Accept(const FrameHeader& header, std::string payload);
  bool HasPayload(Channel channel) const { return !lane(channel).incoming.empty(); }
  std::string TakePayload(Channel channel);
  // Whether so much was consumed that the peer should be told.
  bool OwesCredit(Channel channel) const;

 private:
  struct Lane {
    std::deque<std::string> outgoing;
    size_t outgoing_bytes = 0;
    size_t in_flight_bytes = 0;  // Sent, and not yet consumed by the peer.
    std::deque<std::string> incoming;
    size_t incoming_bytes = 0;
    size_t owed_credit_bytes = 0;  // Consumed here, and not yet reported to the peer.
  };

  Lane& lane(Channel channel) { return lanes_[static_cast<size_t>(channel)]; }
  const Lane& lane(Channel channel) const { return lanes_[static_cast<size_t>(channel)]; }
  std::string TakeCreditFrame();
  std::string TakeDataFrame();

  std::array<Lane, kChannelCount> lanes_;
};

}  // namespace xprof

#include "target/link/flow_control.h"

#include <utility>

#include "target/base/bytes.h"

namespace xprof {
namespace {

// Counts the header, so that the number of empty frames is bounded too.
size_t FrameBytes(const std::string& payload) { return kFrameHeaderBytes + payload.size(); }

std::string MakeFrame(uint8_t tag, const std::string& payload) {
  std::string frame;
  frame.reserve(FrameBytes(payload));
  AppendFixed(frame, tag);
  AppendFixed(frame, static_cast<uint32_t>(payload.size()));
  frame += payload;
  return frame;
}

std::string MakeCreditFrame(Channel channel, uint64_t credit_bytes) {
  std::string payload;
  AppendVarint(payload, credit_bytes);
  return MakeFrame(static_cast<uint8_t>(channel) | kCreditTag, payload);
}

}  // namespace

bool ParseFrameHeader(const char* bytes, FrameHeader& header) {
  ByteReader fields(bytes, kFrameHeaderBytes);
  const auto tag = fields.Fixed<uint8_t>();
  const auto channel_number = static_cast<uint8_t>(tag & ~kCreditTag);
  header.channel = static_cast<Channel>(channel_number);
  header.is_credit = (tag & kCreditTag) != 0;
  header.payload_bytes = fields.Fixed<uint32_t>();
  return channel_number < kChannelCount && header.payload_bytes <= kMaxFramePayloadBytes;
}

std::string HeartbeatFrame() { return MakeCreditFrame(Channel::kControl, /*credit_bytes=*/0); }

size_t WindowBytes(Channel channel) {
  constexpr size_t kUrgentWindowBytes = size_t{4} << 20;
  // Small, because whatever is in flight delays the samples behind it.
  constexpr size_t kBulkWindowBytes = size_t{256} << 10;
  const bool is_urgent = channel == Channel::kControl || channel == Channel::kRecords;
  return is_urgent ? kUrgentWindowBytes : kBulkWindowBytes;
}

void FlowControl::Queue(Channel channel, std::string payload) {
  Lane& queue = lane(channel);
  queue.outgoing_bytes += FrameBytes(payload);
  queue.outgoing.push_back(std::move(payload));
}

std::string FlowControl::TakeNextFrame() {
  std::string credit = TakeCreditFrame();
  if (!credit.empty()) return credit;
  return TakeDataFrame();
}

std::string FlowControl::TakeCreditFrame() {
  for (size_t number = 0; number < kChannelCount; ++number) {
    const auto channel = static_cast<Channel>(number);
    if (!OwesCredit(channel)) continue;

    std::string frame = MakeCreditFrame(channel, lane(channel).owed_credit_bytes);
    lane(channel).owed_credit_bytes = 0;
    return frame;
  }
  return {};
}

std::string FlowControl::TakeDataFrame() {
  for (size_t number = 0; number < kChannelCount; ++number) {
    const auto channel = static_cast<Channel>(number);
    Lane& queue = lane(channel);
    if (queue.outgoing.empty() || queue.in_flight_bytes >= WindowBytes(channel)) continue;

    std::string frame = MakeFrame(static_cast<uint8_t>(channel), queue.outgoing.front());
    queue.outgoing.pop_front();
    queue.outgoing_bytes -= frame.size();
    queue.in_flight_bytes += frame.size();
    return frame;
  }
  return {};
}

bool FlowControl::Accept(const FrameHeader& header, std::string payload) {
  Lane& queue = lane(header.channel);
  if (header.is_credit) {
    const uint64_t credit_bytes = ByteReader(payload).Varint();
    if (credit_bytes > queue.in_flight_bytes) return false;
    queue.in_flight_bytes -= credit_bytes;
    return true;
  }

  if (queue.incoming_bytes >= WindowBytes(header.channel)) return false;
  queue.incoming_bytes += FrameBytes(payload);
  queue.incoming.push_back(std::move(payload));
  return true;
}

std::string FlowControl::TakePayload(Channel channel) {
  XPROF_CHECK(HasPayload(channel));
  Lane& queue = lane(channel);
  std::string payload = std::move(queue.incoming.front());
  queue.incoming.pop_front();
  queue.incoming_bytes -= FrameBytes(payload);
  queue.owed_credit_bytes += FrameBytes(payload);
  return payload;
}

// Credit goes back in quarters of the window: seldom enough to cost nothing, and soon enough that a sender
// whose peer keeps up never waits.
bool FlowControl::OwesCredit(Channel channel) const {
  return lane(channel).owed_credit_bytes >= WindowBytes(channel) / 4;
}

}  // namespace xprof

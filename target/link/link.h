// The connection between the host and an agent: several channels over one duplex byte stream.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

#include "target/base/posix.h"
#include "target/format/fields.h"
#include "target/link/flow_control.h"

namespace xprof {

enum class LinkState : uint8_t {
  kOpen,
  kClosed,   // By either end.
  kSilent,   // The peer sent nothing for longer than the limit.
  kGarbled,  // The peer broke the protocol.
};

// Moves the frames of a FlowControl through two descriptors, so a blocked terminal or a large file never
// holds up samples or control messages.
//
// It owns two threads, one that reads and one that writes. Every method may be called from any other thread.
// One mutex guards the queues and the state, and is never held while the descriptors are read or written.
class Link {
 public:
  static constexpr size_t kMaxFrameBytes = kMaxFramePayloadBytes;
  static constexpr size_t kBulkFrameBytes = size_t{32} << 10;
  static constexpr uint64_t kForever = ~uint64_t{0};

  // Does not own the descriptors. The link fails after `silence_limit_s` without a byte from the peer, which
  // sends a heartbeat every second; zero waits for ever. SIGPIPE must be ignored or blocked.
  // `greeting` goes out before the first frame, and only if the constructor succeeds.
  Link(int in_fd, int out_fd, unsigned silence_limit_s, const std::string& greeting = "");
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  // Queues without waiting; the caller bounds the queue through Backlog().
  void Send(Channel channel, std::string payload);
  // Waits while the channel is behind. False once the link is down.
  bool SendPaced(Channel channel, std::string payload);
  template <typename Message>
  void SendControl(const Message& message) {
    Send(Channel::kControl, EncodeRecord(message));
  }

  // False on timeout, or once the link is down and the channel's frames are used up.
  bool Receive(Channel channel, std::string& payload, uint64_t timeout_ns = kForever);

  size_t Backlog(Channel channel) const;
  uint64_t bytes_received() const;
  LinkState state() const;

  // The silence so far does not count towards the new limit.
  void SetSilenceLimit(unsigned limit_s);

  // Ends every wait.
  void Close() { Fail(LinkState::kClosed); }

 private:
  // What the users of one channel wait on.
  struct ChannelSignals {
    std::condition_variable arrived;
    std::condition_variable drained;
  };

  ChannelSignals& signals(Channel channel) { return signals_[static_cast<size_t>(channel)]; }
  void Fail(LinkState state);

  // On the reading thread.
  LinkState ReadFrames();
  bool Accept(const FrameHeader& header, std::string payload);
  bool ReadExactly(void* data, size_t size);
  void CountSilentSecond();

  // On the writing thread.
  void WriteFrames();
  std::string AwaitNextFrame();
  bool WriteUnlessDown(const std::string& bytes);

  const int in_fd_;
  const int out_fd_;
  std::atomic<unsigned> silence_limit_s_;
  std::atomic<unsigned> silent_s_{0};
  Pipe down_;  // Readable once the link is down, which ends the threads' waits in poll.

  mutable std::mutex mutex_;
  std::condition_variable sendable_;
  std::array<ChannelSignals, kChannelCount> signals_;
  FlowControl flow_;
  LinkState state_ = LinkState::kOpen;
  uint64_t bytes_received_ = 0;

  std::thread reader_;
  std::thread writer_;
};

}  // namespace xprof

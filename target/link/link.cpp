#include "target/link/link.h"

#include <fcntl.h>
#include <poll.h>

#include <cerrno>
#include <chrono>

namespace xprof {
namespace {

// A frame is a tag, a 32-bit length and the payload. The tag is the channel, plus this bit when the payload
// returns credit. A heartbeat returns no credit.
constexpr uint8_t kCreditTag = 0x80;
constexpr size_t kFrameHeaderBytes = 5;

// Small for bulk data, because whatever is in flight delays the samples behind it.
size_t Window(size_t channel) {
  return channel <= static_cast<size_t>(Channel::kRecords) ? size_t{4} << 20 : size_t{256} << 10;
}

// Counts the header, so that empty frames are bounded too.
size_t Cost(const std::string& payload) { return payload.size() + kFrameHeaderBytes; }

std::string MakeFrame(size_t tag, const std::string& payload) {
  std::string frame(1, static_cast<char>(tag));
  AppendFixed(frame, static_cast<uint32_t>(payload.size()));
  return frame + payload;
}

std::string MakeCreditFrame(size_t channel, uint64_t bytes) {
  std::string payload;
  AppendVarint(payload, bytes);
  return MakeFrame(channel | kCreditTag, payload);
}

}  // namespace

Link::Link(int in_fd, int out_fd, unsigned silence_limit_s, const std::string& greeting)
    : in_fd_(in_fd), out_fd_(out_fd), silence_limit_s_(silence_limit_s) {
  for (const int fd : {in_fd, out_fd}) fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
  reader_ = std::thread([this] { ReadFrames(); });
  try {
    writer_ = std::thread([this, greeting] {
      if (WriteUnlessDown(greeting)) WriteFrames();
    });
  } catch (...) {
    Close();
    reader_.join();
    throw;
  }
}

Link::~Link() {
  Close();
  reader_.join();
  writer_.join();
}

void Link::Send(Channel channel, std::string payload) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (state_ != LinkState::kOpen) return;
  Lane& lane = lanes_[static_cast<size_t>(channel)];
  lane.outgoing_bytes += Cost(payload);
  lane.outgoing.push_back(std::move(payload));
  sendable_.notify_one();
}

bool Link::SendPaced(Channel channel, std::string payload) {
  {
    std::unique_lock<std::mutex> lock(mutex_);
    Lane& lane = lanes_[static_cast<size_t>(channel)];
    lane.drained.wait(lock,
                      [&] { return lane.outgoing_bytes < kBulkFrameBytes || state_ != LinkState::kOpen; });
    if (state_ != LinkState::kOpen) return false;
  }
  Send(channel, std::move(payload));
  return true;
}

bool Link::Receive(Channel channel, std::string& payload, uint64_t timeout_ns) {
  std::unique_lock<std::mutex> lock(mutex_);
  const auto index = static_cast<size_t>(channel);
  Lane& lane = lanes_[index];
  const auto settled = [&] { return !lane.incoming.empty() || state_ != LinkState::kOpen; };
  if (timeout_ns == kForever) {
    lane.arrived.wait(lock, settled);
  } else if (timeout_ns > 0) {
    lane.arrived.wait_for(lock, std::chrono::nanoseconds(timeout_ns), settled);
  }
  if (lane.incoming.empty()) return false;
  payload = std::move(lane.incoming.front());
  lane.incoming.pop_front();
  lane.incoming_bytes -= Cost(payload);
  lane.credit_due += Cost(payload);
  if (lane.credit_due >= Window(index) / 4) sendable_.notify_one();
  return true;
}

size_t Link::Backlog(Channel channel) const {
  const std::lock_guard<std::mutex> lock(mutex_);
  return lanes_[static_cast<size_t>(channel)].outgoing_bytes;
}

uint64_t Link::bytes_received() const {
  const std::lock_guard<std::mutex> lock(mutex_);
  return bytes_received_;
}

LinkState Link::state() const {
  const std::lock_guard<std::mutex> lock(mutex_);
  return state_;
}

void Link::SetSilenceLimit(unsigned limit_s) {
  silent_s_ = 0;
  silence_limit_s_ = limit_s;
}

void Link::Fail(LinkState state) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (state_ != LinkState::kOpen) return;
  state_ = state;
  WriteAll(down_.write_end.get(), "x", 1);
  sendable_.notify_all();
  for (Lane& lane : lanes_) {
    lane.arrived.notify_all();
    lane.drained.notify_all();
  }
}

void Link::ReadFrames() {
  char header[kFrameHeaderBytes];
  while (ReadExactly(header, sizeof header)) {
    ByteReader fields(header, sizeof header);
    const auto tag = fields.Fixed<uint8_t>();
    const auto size = fields.Fixed<uint32_t>();
    if (size > kMaxFrameBytes || (tag & ~size_t{kCreditTag}) >= kChannelCount)
      return Fail(LinkState::kGarbled);
    std::string payload(size, '\0');
    if (!ReadExactly(&payload[0], size)) break;
    if (!Accept(tag, std::move(payload))) return Fail(LinkState::kGarbled);
  }
  Fail(LinkState::kClosed);
}

bool Link::Accept(uint8_t tag, std::string payload) {
  const std::lock_guard<std::mutex> lock(mutex_);
  const size_t index = tag & ~size_t{kCreditTag};
  Lane& lane = lanes_[index];
  bytes_received_ += Cost(payload);
  if ((tag & kCreditTag) != 0) {
    const uint64_t credit = ByteReader(payload).Varint();
    if (credit > lane.in_flight) return false;
    lane.in_flight -= credit;
    if (!lane.outgoing.empty()) sendable_.notify_one();
    return true;
  }
  if (lane.incoming_bytes >= Window(index)) return false;
  lane.incoming_bytes += Cost(payload);
  lane.incoming.push_back(std::move(payload));
  lane.arrived.notify_all();
  return true;
}

bool Link::ReadExactly(void* data, size_t size) {
  for (size_t done = 0; done < size;) {
    pollfd ready[] = {{in_fd_, POLLIN, 0}, {down_.read_end.get(), POLLIN, 0}};
    if (poll(ready, 2, 1000) == 0) CountSilentSecond();
    if (ready[1].revents != 0) return false;
    if (ready[0].revents == 0) continue;
    const ssize_t count = read(in_fd_, static_cast<char*>(data) + done, size - done);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count <= 0) return false;
    done += static_cast<size_t>(count);
    silent_s_ = 0;
  }
  return true;
}

// Counts timeouts instead of reading a clock, so that time spent suspended is not taken for silence.
void Link::CountSilentSecond() {
  const unsigned limit_s = silence_limit_s_;
  const unsigned silent_s = ++silent_s_;
  if (limit_s != 0 && silent_s >= limit_s) Fail(LinkState::kSilent);
}

void Link::WriteFrames() {
  for (;;) {
    std::string frame;
    {
      std::unique_lock<std::mutex> lock(mutex_);
      sendable_.wait_for(lock, std::chrono::seconds(1), [&] {
        frame = TakeNextFrame();
        return !frame.empty() || state_ != LinkState::kOpen;
      });
      if (state_ != LinkState::kOpen) return;
    }
    // After a failed write the reader still takes in what the peer had sent, then closes the link.
    if (!WriteUnlessDown(frame.empty() ? MakeCreditFrame(0, 0) : frame)) return;
  }
}

std::string Link::TakeNextFrame() {
  for (size_t index = 0; index < kChannelCount; ++index) {
    size_t& due = lanes_[index].credit_due;
    if (due >= Window(index) / 4) return MakeCreditFrame(index, std::exchange(due, 0));
  }
  for (size_t index = 0; index < kChannelCount; ++index) {
    Lane& lane = lanes_[index];
    if (lane.outgoing.empty() || lane.in_flight >= Window(index)) continue;
    std::string frame = MakeFrame(index, lane.outgoing.front());
    lane.outgoing.pop_front();
    lane.outgoing_bytes -= frame.size();
    lane.in_flight += frame.size();
    lane.drained.notify_all();
    return frame;
  }
  return {};
}

bool Link::WriteUnlessDown(const std::string& bytes) {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = write(out_fd_, bytes.data() + done, bytes.size() - done);
    if (count >= 0) {
      done += static_cast<size_t>(count);
      continue;
    }
    if (errno != EAGAIN && errno != EINTR) return false;
    pollfd ready[] = {{out_fd_, POLLOUT, 0}, {down_.read_end.get(), POLLIN, 0}};
    poll(ready, 2, -1);
    if (ready[1].revents != 0) return false;
  }
  return true;
}

}  // namespace xprof

#include "target/agent/stdio_relay.h"

#include <poll.h>

#include <array>
#include <initializer_list>
#include <string>

namespace xprof {

StdioRelay::StdioRelay(Link& link) : link_(link) {
  try {
    input_thread_ = std::thread([this] { RelayInput(); });
    stdout_.thread = std::thread([this] { RelayOutput(stdout_, Channel::kStdout); });
    stderr_.thread = std::thread([this] { RelayOutput(stderr_, Channel::kStderr); });
  } catch (...) {
    StopThreads();  // The destructor will not run, and a thread that has started must be joined.
    throw;
  }
}

StdioRelay::~StdioRelay() { StopThreads(); }

void StdioRelay::StopThreads() {
  is_stopping_ = true;
  CloseAppEnds();
  for (Output* output : {&stdout_, &stderr_}) {
    output->stop.write_end.Reset();
    if (output->thread.joinable()) output->thread.join();
  }
  if (input_thread_.joinable()) input_thread_.join();
}

StandardStreams StdioRelay::AppEnds() const {
  return {{input_.read_end.get(), stdout_.data.write_end.get(), stderr_.data.write_end.get()}};
}

void StdioRelay::CloseAppEnds() {
  input_.read_end.Reset();
  stdout_.data.write_end.Reset();
  stderr_.data.write_end.Reset();
}

void StdioRelay::CloseOutput(Channel channel) {
  Output& output = channel == Channel::kStderr ? stderr_ : stdout_;
  output.stop.write_end.Reset();
}

void StdioRelay::RelayInput() {
  // A closed link ends the wait at once, so this matters only when the run fails while the link is open.
  constexpr uint64_t kStopCheckNs = 500 * kMillisecond;
  while (!is_stopping_ && link_.state() == LinkState::kOpen) {
    std::string bytes;
    if (!link_.Receive(Channel::kStdin, bytes, kStopCheckNs)) continue;
    if (bytes.empty()) break;                             // The host's stdin has ended.
    if (!WriteAll(input_.write_end.get(), bytes)) break;  // The app has closed its own.
  }
  input_.write_end.Reset();
}

void StdioRelay::RelayOutput(Output& output, Channel channel) {
  enum Awaited : size_t { kData, kStop, kAwaitedCount };
  for (;;) {
    std::array<pollfd, kAwaitedCount> awaited{};
    awaited[kData] = {output.data.read_end.get(), POLLIN, /*revents=*/0};
    awaited[kStop] = {output.stop.read_end.get(), POLLIN, /*revents=*/0};
    if (poll(awaited.data(), awaited.size(), /*timeout=*/-1) <= 0) continue;
    if (awaited[kStop].revents != 0) break;

    char block[Link::kBulkFrameBytes];
    const ssize_t count = ReadSome(output.data.read_end.get(), block, sizeof block);
    if (count <= 0) break;
    if (!link_.SendPaced(channel, std::string(block, static_cast<size_t>(count)))) break;
  }

  output.data.read_end.Reset();
  link_.Send(channel, "");  // An empty frame ends the stream.
}

}  // namespace xprof

#include "target/inject/client/agent_link.h"

#include <poll.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "target/base/unix_socket.h"

namespace xprof {
namespace {

enum class TracingState : uint8_t { kUnread, kOn, kOff };

// None of these needs a constructor: a preloaded library can be called before its constructors have run.
std::atomic<TracingState> tracing_state = TracingState::kUnread;
std::atomic<uint32_t> trace_flags = 0;
LocalAddress agent_address;

// Threads that get here together write the same values.
void ReadTraceVariable() {
  const char* value = std::getenv(kTraceVariable);
  const char* colon = value != nullptr ? std::strchr(value, ':') : nullptr;
  if (colon != nullptr) {
    agent_address = AbstractAddress(value, static_cast<size_t>(colon - value));
    trace_flags = static_cast<uint32_t>(std::strtoul(colon + 1, nullptr, 10));
  }
  TracingState unread = TracingState::kUnread;
  tracing_state.compare_exchange_strong(unread, colon != nullptr ? TracingState::kOn : TracingState::kOff);
}

// One request and its reply. It allocates nothing, and needs little stack.
class AgentCall {
 public:
  explicit AgentCall(uint64_t patience_ns) : patience_(patience_ns) {}

  bool Send(std::initializer_list<std::string_view> parts) {
    // The agent reads one request at a time, so a handler's request would wait for the one it has
    // interrupted.
    const HeldSignals held;
    if (!Connect()) return false;
    for (std::string_view rest : parts) {
      while (!rest.empty()) {
        const ssize_t count = send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
        if (count < 0 && !ShouldRetry(POLLOUT)) return false;
        if (count > 0) rest.remove_prefix(static_cast<size_t>(count));
      }
    }
    return shutdown(socket_.get(), SHUT_WR) == 0;
  }

  uint32_t Receive(UniqueFd* attached) {
    char bytes[8];  // A reply is no longer, and comes in one piece. A string holds this much without
                    // allocating.
    ssize_t count = 0;
    do {
      count = ReceiveSome(socket_.get(), bytes, sizeof bytes, attached);
    } while (count < 0 && ShouldRetry(POLLIN));
    TraceReply reply;
    if (count > 0) DecodeRecord(std::string(bytes, static_cast<size_t>(count)), reply);
    return reply.number;
  }

  bool has_timed_out() const { return has_timed_out_; }

 private:
  bool Connect() {
    socket_.Reset(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!socket_) return false;
    while (connect(socket_.get(), agent_address.get(), agent_address.size) != 0) {
      if (errno != EAGAIN) return false;  // Which means that the agent's backlog is full.
      has_timed_out_ = !patience_.Nap();
      if (has_timed_out_) return false;
    }
    return true;
  }

  // After a call that has failed.
  bool ShouldRetry(short events) {
    if (errno != EAGAIN && errno != EINTR) return false;
    has_timed_out_ = !patience_.IsLeft();
    if (has_timed_out_) return false;
    pollfd awaited{socket_.get(), events, 0};
    poll(&awaited, 1, Patience::kSliceNs / kMillisecond);
    return true;
  }

  const InvisibleCalls invisible_;  // First, so that it covers the closing of the socket.
  Patience patience_;
  UniqueFd socket_;
  bool has_timed_out_ = false;
};

}  // namespace

bool IsTracing() {
  if (tracing_state == TracingState::kUnread) ReadTraceVariable();
  return tracing_state == TracingState::kOn;
}

bool HasFlag(TraceFlag flag) {
  if (tracing_state == TracingState::kUnread) ReadTraceVariable();
  return (trace_flags & flag) != 0;
}

uint32_t SendToAgent(std::initializer_list<std::string_view> parts, UniqueFd* attached,
                     uint64_t patience_ns) {
  if (!IsTracing()) return 0;
  AgentCall call(patience_ns);
  const uint32_t reply = call.Send(parts) ? call.Receive(attached) : 0;
  if (call.has_timed_out()) TurnOff("the agent did not answer in time, and the app went on without it");
  return reply;
}

// No reply is awaited, since the agent may be what has failed. It finds the notice when it goes on.
void TurnOff(const char* why) noexcept {
  if (tracing_state.exchange(TracingState::kOff) != TracingState::kOn) return;
  AgentCall(kSecond).Send({EncodeRecord(StoppedNotice()), why});
}

}  // namespace xprof

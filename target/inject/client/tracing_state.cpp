#include "target/inject/client/tracing_state.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

namespace xprof {
namespace tracer {
namespace {

enum class TracingState : uint8_t {
  kUnread,  // The variable has not been looked at yet.
  kOn,
  kOff,  // The variable was not set, or tracing has failed. This state is final.
};

constexpr size_t kMaxSocketNameBytes = sizeof(sockaddr_un::sun_path);

// None of these needs a constructor, because a preloaded library can be called before its constructors have
// run. All are atomic, because several threads may read the variable at once. They store the same values.
std::atomic<TracingState> tracing_state{TracingState::kUnread};
std::atomic<uint32_t> trace_flags{0};
// A copy, since the app may overwrite its environment.
std::atomic<char> socket_name[kMaxSocketNameBytes];
std::atomic<size_t> socket_name_bytes{0};

void ReadTraceVariable() {
  const char* value = std::getenv(kTraceVariable);  // NOLINT(concurrency-mt-unsafe): there is no other way.
  const char* colon = value != nullptr ? std::strchr(value, ':') : nullptr;
  if (colon != nullptr) {
    const size_t name_bytes = std::min(static_cast<size_t>(colon - value), kMaxSocketNameBytes);
    std::copy(value, value + name_bytes, socket_name);
    socket_name_bytes = name_bytes;
    trace_flags = static_cast<uint32_t>(std::strtoul(colon + 1, /*end=*/nullptr, /*base=*/10));
  }

  // Another thread may have got as far as turning tracing off.
  TracingState expected = TracingState::kUnread;
  tracing_state.compare_exchange_strong(expected, colon != nullptr ? TracingState::kOn : TracingState::kOff);
}

}  // namespace

bool IsTracing() {
  if (tracing_state == TracingState::kUnread) ReadTraceVariable();
  return tracing_state == TracingState::kOn;
}

bool HasFlag(TraceFlag flag) {
  if (tracing_state == TracingState::kUnread) ReadTraceVariable();
  return (trace_flags & flag) != 0;
}

LocalAddress AgentAddress() {
  char name[kMaxSocketNameBytes];
  const size_t name_bytes = socket_name_bytes;
  std::copy(socket_name, socket_name + name_bytes, name);
  return AbstractAddress(name, name_bytes);
}

bool MarkTracingOff() { return tracing_state.exchange(TracingState::kOff) == TracingState::kOn; }

}  // namespace tracer
}  // namespace xprof

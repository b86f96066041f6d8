// A tracer's way to the agent. Nothing here prints, exits or throws into the app, or waits without a bound.
#pragma once

#include <exception>
#include <initializer_list>
#include <string>
#include <string_view>

#include "target/base/posix.h"
#include "target/inject/abi/trace.h"
#include "target/inject/client/waiting.h"

namespace xprof {

// False when there is no agent, or tracing has been turned off.
bool IsTracing();
bool HasFlag(TraceFlag flag);

// Sends the parts as one request, and returns the reply, which is zero when there is none. An agent that
// takes too long turns tracing off. Safe in a signal handler, as is encoding a record of a few numbers.
uint32_t SendToAgent(std::initializer_list<std::string_view> parts, UniqueFd* attached = nullptr,
                     uint64_t patience_ns = kAgentPatienceNs);
template <typename Request>
uint32_t AskAgent(const Request& request) {
  return SendToAgent({EncodeRecord(request)});
}
inline void Note(const std::string& text, Severity severity = Severity::kNote) {
  AskAgent(NoteRecord{severity, text});
}

// For the rest of this process. The result says why. Safe in a signal handler.
void TurnOff(const char* why) noexcept;

// Runs work that the app depends on once we have changed one of its calls, even if tracing is off by now.
template <typename Work>
void EvenIfOff(Work work) noexcept {
  const InvisibleCalls invisible;
  try {
    work();
  } catch (const std::exception& error) {
    TurnOff(error.what());
  }
}

// Runs a tracer's own work, unless tracing has been turned off.
template <typename Work>
void Guarded(Work work) noexcept {
  if (IsTracing()) EvenIfOff(work);
}

}  // namespace xprof

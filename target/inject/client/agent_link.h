// A tracer's requests to the agent, and how a tracer keeps its own failures away from the app.
#pragma once

#include <cstddef>
#include <cstring>
#include <exception>
#include <initializer_list>
#include <string>

#include "target/base/posix.h"
#include "target/inject/abi/requests.h"
#include "target/inject/client/tracing_state.h"
#include "target/inject/client/waiting.h"

namespace xprof {
namespace tracer {

// Some bytes of a request, which are sent from where they are.
struct RequestPart {
  RequestPart(const std::string& bytes) : data(bytes.data()), size(bytes.size()) {}
  RequestPart(const char* text) : data(text), size(std::strlen(text)) {}

  const char* data;
  size_t size;
};

// Sends the parts as one request, and returns the reply's number, or zero when there is no reply. A
// descriptor that comes with the reply goes to `attached`. An agent that takes too long turns tracing off.
//
// This is safe in a signal handler. So is encoding a record of a few numbers, which a string holds without
// allocating.
uint32_t SendToAgent(std::initializer_list<RequestPart> parts, uint64_t timeout_ns = kAgentTimeoutNs,
                     UniqueFd* attached = nullptr);

template <typename Request>
uint32_t AskAgent(const Request& request) {
  return SendToAgent({EncodeRecord(request)});
}

// Puts a message for the user into the result.
inline void SendNote(Severity severity, const std::string& text) { AskAgent(NoteRecord{severity, text}); }

// Ends tracing for the rest of this process, with a warning that gives the reason. Safe in a signal handler.
void TurnOff(const char* reason) noexcept;

// For a BoundedLock that could not be taken, without which tracing cannot go on.
inline void TurnOffForLackOfLock() {
  TurnOff("a traced call was interrupted, and another was made meanwhile");
}

// Runs a tracer's own work so that the app notices nothing: errno is kept, the thread is not cancelled, and
// an exception, such as std::bad_alloc, only turns tracing off.
//
// This form runs even when tracing is off. It is for work that the app depends on once the tracer has changed
// one of its calls.
template <typename Work>
void RunEvenIfOff(Work work) noexcept {
  const InvisibleSystemCalls invisible;
  try {
    work();
  } catch (const std::exception& error) {
    TurnOff(error.what());
  }
}

// The same, for work that is needed only while tracing is on.
template <typename Work>
void RunIfTracing(Work work) noexcept {
  if (IsTracing()) RunEvenIfOff(work);
}

}  // namespace tracer
}  // namespace xprof

#include "gpu/common/extension_calls.h"

#include <atomic>
#include <cstring>
#include <utility>

#include "target/inject/client/agent_link.h"

namespace xprof::tracer {
namespace {

// Intel's Level Zero driver has some 40 functions that are wrapped, and each OpenCL platform a dozen.
constexpr size_t kMaxWrappedFunctions = 256;

// An entry is filled once and takes no lock, so a forked child can go on using it.
struct WrappedFunction {
  std::atomic<const char*> name;  // It is set last.
  void* function;
  ExtensionHandler handler;
  const void* data;
  std::atomic<bool> has_warned;
};

WrappedFunction wrapped_functions[kMaxWrappedFunctions];
std::atomic<size_t> wrapped_count = 0;

template <size_t Position>
using WordAt = intptr_t;

template <size_t... Positions>
struct WordFunctions {
  using Function = intptr_t (*)(WordAt<Positions>...);

  XPROF_CALLS_BY_ANOTHER_TYPE static intptr_t Forward(const ExtensionCall& call) {
    return reinterpret_cast<Function>(call.function)(call.arguments[Positions]...);
  }

  template <size_t Index>
  static intptr_t Wrapper(WordAt<Positions>... words) {
    const WrappedFunction& wrapped = wrapped_functions[Index];
    ExtensionCall call{wrapped.name, wrapped.function, wrapped.data, {words...}};
    return wrapped.handler(call);
  }
};

template <size_t... Positions>
WordFunctions<Positions...> WordFunctionsOf(std::index_sequence<Positions...>);
using ByWords = decltype(WordFunctionsOf(std::make_index_sequence<ExtensionCall::kMaxArguments>()));

template <size_t... Indexes>
constexpr std::array<ByWords::Function, sizeof...(Indexes)> AllWrappers(std::index_sequence<Indexes...>) {
  return {ByWords::Wrapper<Indexes>...};
}

constexpr auto kWrappers = AllWrappers(std::make_index_sequence<kMaxWrappedFunctions>());

// kMaxWrappedFunctions if it has not been wrapped.
size_t IndexOfWrapped(const char* name, const void* function) {
  for (size_t index = 0; index < kMaxWrappedFunctions; ++index) {
    const char* known_name = wrapped_functions[index].name;
    if (known_name == nullptr || wrapped_functions[index].function != function) continue;
    if (std::strcmp(known_name, name) == 0) return index;
  }
  return kMaxWrappedFunctions;
}

}  // namespace

intptr_t ExtensionCall::Forward() const { return ByWords::Forward(*this); }

void* WrapExtension(const char* name, void* function, ExtensionHandler handler, const void* data) {
  const size_t known = IndexOfWrapped(name, function);
  if (known < kMaxWrappedFunctions) return reinterpret_cast<void*>(kWrappers[known]);

  const size_t index = wrapped_count++;
  const char* lasting_name = index < kMaxWrappedFunctions ? strdup(name) : nullptr;
  if (lasting_name == nullptr) {
    WarnOfUntracedCall(name);
    return function;
  }

  WrappedFunction& wrapped = wrapped_functions[index];
  wrapped.function = function;
  wrapped.handler = handler;
  wrapped.data = data;
  wrapped.name = lasting_name;
  return reinterpret_cast<void*>(kWrappers[index]);
}

void WarnOfUntracedCall(const std::string& name) {
  SendNote(Severity::kWarning,
           "The app calls " + name +
               ", which xprof does not trace. Work that it gives a device is missing from the counts, and "
               "shows as idle time. A later xprof may know the call.");
}

intptr_t ForwardUntraced(ExtensionCall& call) {
  WrappedFunction& wrapped = wrapped_functions[IndexOfWrapped(call.name, call.function)];
  if (!wrapped.has_warned.exchange(true)) RunIfTracing([&] { WarnOfUntracedCall(call.name); });
  return call.Forward();
}

}  // namespace xprof::tracer

// The table of the Level Zero calls that the tracer follows. A call is named, and not taken from the headers,
// so a loader or a driver that is newer than those is traced too.
#pragma once

#include <string>
#include <vector>

#include "gpu/level_zero/tracer.h"

namespace xprof::tracer {

// `arguments` is the call's own structure of pointers. The status means nothing to a prologue.
using LevelZeroCallback = void (*)(void* arguments, ze_result_t status);

struct LevelZeroHook {
  const char* call;
  LevelZeroCallback prologue;  // Either may be null.
  LevelZeroCallback epilogue;
};

using LevelZeroHooks = std::vector<LevelZeroHook>;

// Each adds the hooks of one source file.
void AddAppendHooks(LevelZeroHooks& hooks);
void AddEventHooks(LevelZeroHooks& hooks);
void AddExecutionHooks(LevelZeroHooks& hooks);
void AddListHooks(LevelZeroHooks& hooks);
void AddModuleHooks(LevelZeroHooks& hooks);
void AddMutationHooks(LevelZeroHooks& hooks);

// Has the loader's tracing layer call all of them, and warn of its other calls that submit work. Returns
// false if the loader lacks what even the oldest has.
[[nodiscard]] bool InstallLevelZeroHooks(void* loader, zel_tracer_handle_t tracer);

// Whether a call of this name, which has no hook, may give a device work.
bool MaySubmitLevelZeroWork(const std::string& call);

// The rest makes callbacks of handlers that take the state and the call's arguments.

template <typename Arguments, typename... Others>
Arguments& ArgumentsFor(void (* /*handler*/)(LevelZeroState&, Arguments&, Others...), void* arguments) {
  return *static_cast<Arguments*>(arguments);
}

template <auto Handler>
void Always(void* arguments, ze_result_t /*status*/) {
  WithLevelZeroState(
      [arguments](LevelZeroState& state) { Handler(state, ArgumentsFor(Handler, arguments)); });
}

template <auto Handler>
void OnSuccess(void* arguments, ze_result_t status) {
  if (status == ZE_RESULT_SUCCESS) Always<Handler>(arguments, status);
}

// The handler also takes the call's status.
template <auto Handler>
void WithStatus(void* arguments, ze_result_t status) {
  WithLevelZeroState([arguments, status](LevelZeroState& state) {
    Handler(state, ArgumentsFor(Handler, arguments), status);
  });
}

template <typename Arguments>
WaitList WaitsOf(const Arguments& given) {
  return {*given.pnumWaitEvents, *given.pphWaitEvents};
}

}  // namespace xprof::tracer

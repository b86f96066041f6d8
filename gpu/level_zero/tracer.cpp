#include "gpu/level_zero/tracer.h"

#include <dlfcn.h>

#include <atomic>

#include "gpu/level_zero/hooks.h"
#include "target/inject/client/ring_writer.h"
#include "target/inject/client/sites.h"

namespace xprof::tracer {
namespace {

class AgentCommandSink final : public CommandSink {
 public:
  void OnTimed(const TraceEvent& command) override { Publish(command); }
  void OnUntimed(const TraceEvent& command) override { PublishUntimed(command); }
  void OnPendingChange(int64_t change) override { CountUnfinished(change); }
  void OnFailure(const char* reason) override { TurnOff(reason); }
};

bool AttachToLoader() {
  void* loader = dlopen(kLevelZeroLoader, RTLD_LAZY | RTLD_NOLOAD);
  if (!level_zero_loader.LookUp(loader)) return false;
  const LevelZeroCalls& ze = level_zero_loader;

  zel_tracer_desc_t description{ZEL_STRUCTURE_TYPE_TRACER_EXP_DESC};
  description.pUserData = &PerProcess<LevelZeroState>();  // It must not be null. The callbacks ignore it.
  zel_tracer_handle_t handle = nullptr;
  if (ze.zelTracerCreate(&description, &handle) != ZE_RESULT_SUCCESS) return false;
  if (!InstallLevelZeroHooks(loader, handle)) return false;
  return ze.zelTracerSetEnabled(handle, /*enable=*/1) == ZE_RESULT_SUCCESS;
}

void AttachOnce() {
  static std::atomic<bool> has_tried = false;
  const bool had_tried = has_tried.exchange(true);
  if (had_tried || AttachToLoader()) return;

  SendNote(Severity::kWarning,
           "The app uses Level Zero, but the loader's tracing layer did not start. Install "
           "libze_tracing_layer.so beside the loader.");
}

}  // namespace

LevelZeroCalls level_zero_loader;

// The sink is never destroyed, like the state itself, because callbacks still come while the app exits.
LevelZeroState::LevelZeroState() : timeline(level_zero_loader, PerProcess<AgentCommandSink>()) {}

LevelZeroCall& CallOfThisThread() {
  thread_local LevelZeroCall call;
  return call;
}

void BeginTimedCall(const char* call_purpose) {
  LevelZeroCall& call = CallOfThisThread();
  call.timed_call = BeginHostCall(kLevelZeroApi, call.name, call_purpose);
  call.timed_call.call_start_ns = NowNs();
}

void EndTimedCall() {
  TraceEvent& event = CallOfThisThread().timed_call;
  event.call_end_ns = NowNs();
  Publish(event);
}

}  // namespace xprof::tracer

// The preloaded library calls this once the app has initialised the loader. It is kLevelZeroEntryPoint.
extern "C" void XprofTraceLevelZero() { xprof::tracer::RunIfTracing(xprof::tracer::AttachOnce); }

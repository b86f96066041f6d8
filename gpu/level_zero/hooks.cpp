#include "gpu/level_zero/hooks.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <string_view>
#include <utility>

#include "gpu/common/extension_calls.h"
#include "gpu/level_zero/newer_api.h"
#include "target/base/text.h"

namespace xprof::tracer {
namespace {

// The layer's callbacks are told nothing of their call, so each call needs functions of its own.
constexpr size_t kMaxLayerHooks = 160;
using LayerCallback = void (*)(void* arguments, ze_result_t status, void* tracer_data, void** call_data);

// It is filled before the tracer is enabled, and never destroyed, since calls still come while the app exits.
const LevelZeroHooks* installed_hooks = nullptr;

void RunPrologue(const LevelZeroHook& hook, void* arguments) {
  LevelZeroCall& call = CallOfThisThread();
  if (call.is_inside_tracer) return;
  call.name = hook.call;
  if (hook.prologue != nullptr) hook.prologue(arguments, ZE_RESULT_SUCCESS);
}

template <size_t Index>
void LayerPrologue(void* arguments, ze_result_t /*status*/, void* /*tracer_data*/, void** /*call_data*/) {
  RunPrologue((*installed_hooks)[Index], arguments);
}

template <size_t Index>
void LayerEpilogue(void* arguments, ze_result_t status, void* /*tracer_data*/, void** /*call_data*/) {
  (*installed_hooks)[Index].epilogue(arguments, status);
}

struct LayerCallbacks {
  LayerCallback prologue;
  LayerCallback epilogue;
};

template <size_t... Indexes>
constexpr std::array<LayerCallbacks, sizeof...(Indexes)> AllLayerCallbacks(std::index_sequence<Indexes...>) {
  return {{{LayerPrologue<Indexes>, LayerEpilogue<Indexes>}...}};
}

constexpr auto kLayerCallbacks = AllLayerCallbacks(std::make_index_sequence<kMaxLayerHooks>());

const LevelZeroHook* FindHook(const LevelZeroHooks& hooks, std::string_view call) {
  const auto is_of_call = [call](const LevelZeroHook& hook) { return hook.call == call; };
  const auto found = std::find_if(hooks.begin(), hooks.end(), is_of_call);
  return found != hooks.end() ? &*found : nullptr;
}

// Functions that the app has got by their address.

// A pointer to a word serves for a narrower argument too, since all our machines are little-endian.
intptr_t ForwardWithHook(ExtensionCall& call) {
  const auto& hook = *static_cast<const LevelZeroHook*>(call.data);
  std::array<void*, ExtensionCall::kMaxArguments> pointers{};
  for (size_t index = 0; index < pointers.size(); ++index) pointers[index] = &call.arguments[index];
  void* arguments = static_cast<void*>(pointers.data());

  RunPrologue(hook, arguments);
  const intptr_t status = call.Forward();
  if (hook.epilogue != nullptr) hook.epilogue(arguments, static_cast<ze_result_t>(status));
  return status;
}

void AfterGetExtensionFunction(LevelZeroState& /*state*/, newer::GetExtensionFunction& given) {
  const char* name = *given.pname;
  void*& function = **given.pppFunctionAddress;
  if (function == nullptr) return;

  // That call takes structures by value, so its arguments are not one word each.
  const bool takes_words = std::string_view(name) != "zeCommandListAppendLaunchKernelWithArguments";
  const LevelZeroHook* hook = takes_words ? FindHook(*installed_hooks, name) : nullptr;
  if (hook != nullptr) {
    function = WrapExtension(name, function, ForwardWithHook, hook);
  } else if (MaySubmitLevelZeroWork(name)) {
    function = WrapExtension(name, function, ForwardUntraced);
  }
}

// Calls that only a later loader has.

constexpr const char* kRegistrationPrefix = "zelTracer";
constexpr const char* kRegistrationSuffix = "RegisterCallback";
constexpr const char* kCallPrefix = "ze";

void WarnOfThisCall(void* /*arguments*/, ze_result_t /*status*/) {
  static std::atomic<const char*> last_warned = nullptr;
  const char* call = CallOfThisThread().name;
  if (call == nullptr || last_warned.exchange(call) == call) return;
  RunIfTracing([call] { WarnOfUntracedCall(call); });
}

// The names that the loader exports or imports, from its memory.
std::vector<std::string> DynamicNamesOfLoader() {
  Dl_info symbol{};
  link_map* loader = nullptr;
  void* function_of_loader = reinterpret_cast<void*>(level_zero_loader.zelTracerCreate);
  if (dladdr1(function_of_loader, &symbol, reinterpret_cast<void**>(&loader), RTLD_DL_LINKMAP) == 0)
    return {};

  uintptr_t address = 0;
  size_t size = 0;
  for (const ElfW(Dyn)* entry = loader->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) address = entry->d_un.d_ptr;
    if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
  }
  // The dynamic linker has relocated the address, except where that table is read-only, as on RISC-V.
  if (address < loader->l_addr) address += loader->l_addr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the table holds addresses as numbers.
  return Split(std::string(reinterpret_cast<const char*>(address), size), '\0');
}

// The loader exports a function to register callbacks for each call that it has.
void AddHooksOfUnknownCalls(LevelZeroHooks& hooks) {
  for (const std::string& symbol : DynamicNamesOfLoader()) {
    if (!StartsWith(symbol, kRegistrationPrefix) || !EndsWith(symbol, kRegistrationSuffix)) continue;
    const size_t length = symbol.size() - std::strlen(kRegistrationPrefix) - std::strlen(kRegistrationSuffix);
    const std::string call = kCallPrefix + symbol.substr(std::strlen(kRegistrationPrefix), length);
    if (FindHook(hooks, call) != nullptr || !MaySubmitLevelZeroWork(call)) continue;

    const auto* lasting_name = new std::string(call);
    hooks.push_back({lasting_name->c_str(), WarnOfThisCall, nullptr});
  }
}

// Returns false if the loader does not have the call.
bool RegisterWithLayer(void* loader, zel_tracer_handle_t tracer, size_t index) {
  constexpr int kPrologue = 0;  // As zel_tracer_reg_t has them.
  constexpr int kEpilogue = 1;
  using Register = ze_result_t (*)(zel_tracer_handle_t, int when, LayerCallback);

  const LevelZeroHook& hook = (*installed_hooks)[index];
  const std::string call_without_prefix = hook.call + std::strlen(kCallPrefix);
  const std::string symbol = kRegistrationPrefix + call_without_prefix + kRegistrationSuffix;
  const auto register_callback = reinterpret_cast<Register>(dlsym(loader, symbol.c_str()));
  if (register_callback == nullptr) return false;

  // The epilogue comes first, since a prologue that replaces the app's event must never be without it.
  if (hook.epilogue != nullptr) {
    const ze_result_t status = register_callback(tracer, kEpilogue, kLayerCallbacks[index].epilogue);
    if (status != ZE_RESULT_SUCCESS) return false;
  }
  if (hook.prologue == nullptr) return true;
  return register_callback(tracer, kPrologue, kLayerCallbacks[index].prologue) == ZE_RESULT_SUCCESS;
}

}  // namespace

bool InstallLevelZeroHooks(void* loader, zel_tracer_handle_t tracer) {
  auto* hooks = new LevelZeroHooks();
  installed_hooks = hooks;
  AddAppendHooks(*hooks);
  AddEventHooks(*hooks);
  AddExecutionHooks(*hooks);
  AddListHooks(*hooks);
  AddModuleHooks(*hooks);
  AddMutationHooks(*hooks);
  hooks->push_back({"zeDriverGetExtensionFunctionAddress", nullptr, OnSuccess<AfterGetExtensionFunction>});
  AddHooksOfUnknownCalls(*hooks);

  bool has_any = false;
  for (size_t index = 0; index < std::min(hooks->size(), kMaxLayerHooks); ++index) {
    if (RegisterWithLayer(loader, tracer, index)) has_any = true;
  }
  return has_any;
}

bool MaySubmitLevelZeroWork(const std::string& call) {
  // These take no time on a device that is worth telling of, or only mark a place for a tool.
  for (const char* harmless :
       {"MemAdvise", "MemoryPrefetch", "WaitOnMemory", "WriteToMemory", "Metric", "Marker"}) {
    if (Contains(call, harmless)) return false;
  }
  for (const char* verb : {"Append", "Execute", "Launch", "Submit", "Enqueue", "PauseCapture"}) {
    if (Contains(call, verb)) return true;
  }
  return false;
}

}  // namespace xprof::tracer

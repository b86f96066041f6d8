// A Level Zero driver with scripted timestamps, which aborts on whatever the specification forbids.
//
// Its timer runs at 19.2 MHz and starts just short of 2^32, where kernel timestamps wrap. A kernel takes 100
// microseconds for each group in X, and a copy 10. Commands run only as far as a wait needs, or one per
// query.
#include <level_zero/ze_ddi.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

namespace {

constexpr uint64_t kTicksPerGroup = 1920;
constexpr ze_kernel_timestamp_result_t kBlank{{1, 1}, {1, 1}};

void Require(bool condition, const char* rule) {
  if (condition) return;
  (void)std::fprintf(stderr, "test driver: %s\n", rule);
  std::abort();
}

// Never freed, so that use after destruction is caught.
struct Object {
  Object* parent = nullptr;
  int children = 0;
  bool is_alive = true;
  uint32_t flags = 0;
  bool is_signalled = false;
  ze_kernel_timestamp_result_t stamps = kBlank;
  bool is_immediate = false;
  bool is_closed = false;
  int commands_pending = 0;
  std::vector<std::function<void()>> commands;
};

std::mutex mutex;
std::deque<std::function<void()>>& pending =
    *new std::deque<std::function<void()>>();  // NOLINT(bugprone-unhandled-exception-at-new)
uint64_t now = (uint64_t{1} << 32) - 3 * kTicksPerGroup;

Object& Use(void* handle) {
  Require(handle != nullptr && static_cast<Object*>(handle)->is_alive, "a destroyed object was used");
  return *static_cast<Object*>(handle);
}

template <typename Handle>
Object& Make(Handle* handle, void* parent = nullptr) {
  auto* object = new Object{parent != nullptr ? &Use(parent) : nullptr};
  if (parent != nullptr) ++object->parent->children;
  *handle = reinterpret_cast<Handle>(object);
  return *object;
}

void Destroy(void* handle) {
  Object& object = Use(handle);
  Require(object.children == 0, "an object was destroyed before what it holds");
  if (object.parent != nullptr) --object.parent->children;
  object.is_alive = false;
}

bool RunOne() {
  if (pending.empty()) return false;
  pending.front()();
  pending.pop_front();
  return true;
}

void Submit(Object& list, const std::function<void()>& command) {
  ++list.commands_pending;
  pending.emplace_back([&list, command] {
    Require(list.is_alive, "a list was destroyed while it ran");
    command();
    --list.commands_pending;
  });
}

void Append(void* handle, uint64_t ticks, void* signal, uint32_t wait_count, ze_event_handle_t* waits,
            const std::function<void()>& work = {}) {
  Object& list = Use(handle);
  Require(!list.is_closed, "a closed list was appended to");
  const auto command = [=, awaited = std::vector(waits, waits + wait_count)] {
    for (void* event : awaited) Require(Use(event).is_signalled, "the device waits for ever");
    const ze_kernel_timestamp_data_t span{now & UINT32_MAX, (now + ticks) & UINT32_MAX};
    now += ticks + 7;
    if (work) work();
    if (signal == nullptr) return;
    Use(signal).is_signalled = true;
    Use(signal).stamps = {span, span};
  };
  list.is_immediate ? Submit(list, command) : void(list.commands.emplace_back(command));
}

Object& EventWith(void* handle, uint32_t pool_flag) {
  Require((Use(handle).parent->flags & pool_flag) != 0, "the event's pool lacks a flag for this use");
  return Use(handle);
}

void Reset(void* event) {
  Use(event).is_signalled = false;
  Use(event).stamps = kBlank;
}

ze_result_t Status(void* event) {
  return EventWith(event, ZE_EVENT_POOL_FLAG_HOST_VISIBLE).is_signalled ? ZE_RESULT_SUCCESS
                                                                        : ZE_RESULT_NOT_READY;
}

template <typename Handle>
void ListOne(uint32_t* count, Handle* handles) {
  static Object only;
  *count = 1;
  if (handles != nullptr) *handles = reinterpret_cast<Handle>(&only);
}

}  // namespace

#define DOES(...)                      \
  {                                    \
    const std::lock_guard lock(mutex); \
    __VA_ARGS__;                       \
    return ZE_RESULT_SUCCESS;          \
  }
#define TABLE(name, type, ...) \
  ze_result_t zeGet##name##ProcAddrTable(ze_api_version_t, ze_##type##_dditable_t* table) DOES(__VA_ARGS__)

// clang-format off
TABLE(Global, global, table->pfnInit = [](auto) DOES())
TABLE(Driver, driver, table->pfnGet = [](auto count, auto drivers) DOES(ListOne(count, drivers)))
TABLE(Device, device,
  table->pfnGet = [](auto, auto count, auto devices) DOES(ListOne(count, devices));
  table->pfnGetGlobalTimestamps = [](auto, auto host, auto device) DOES(*host = 0; *device = now & ((uint64_t{1} << 36) - 1));
  table->pfnGetProperties = [](auto, auto properties) DOES(
    (void)std::snprintf(properties->name, sizeof properties->name, "Scripted GPU");
    properties->timerResolution = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 ? 19200000 : 52;
    properties->kernelTimestampValidBits = 32;
    properties->timestampValidBits = 36))
TABLE(Context, context,
  table->pfnCreate = [](auto, auto, auto context) DOES(Make(context));
  table->pfnDestroy = [](auto context) DOES(Destroy(context)))
TABLE(Mem, mem,
  table->pfnAllocHost = [](auto context, auto, auto size, auto, auto memory) DOES(++Use(context).children; *memory = std::calloc(size, 1));
  table->pfnFree = [](auto context, auto memory) DOES(--Use(context).children; std::free(memory)))
TABLE(Module, module, table->pfnCreate = [](auto, auto, auto, auto module, auto) DOES(Make(module)))
TABLE(Kernel, kernel,
  table->pfnCreate = [](auto, auto, auto kernel) DOES(Make(kernel));
  table->pfnSetGroupSize = [](auto, auto, auto, auto) DOES();
  table->pfnGetProperties = [](auto, auto properties) DOES(properties->maxSubgroupSize = 16; properties->spillMemSize = 64))
TABLE(EventPool, event_pool,
  table->pfnCreate = [](auto context, auto pool, auto, auto, auto handle) DOES(
    Require((pool->flags & ZE_EVENT_POOL_FLAG_IPC) == 0 || (pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP) == 0, "a shared pool has timestamps");
    Make(handle, context).flags = pool->flags);
  table->pfnDestroy = [](auto pool) DOES(Destroy(pool)))
TABLE(Event, event,
  table->pfnCreate = [](auto pool, auto, auto event) DOES(Make(event, pool));
  table->pfnDestroy = [](auto event) DOES(Destroy(event));
  table->pfnHostReset = [](auto event) DOES(Reset(event));
  table->pfnQueryStatus = [](auto event) DOES(if (Status(event) != ZE_RESULT_SUCCESS) return RunOne(), ZE_RESULT_NOT_READY);
  table->pfnHostSynchronize = [](auto event, auto) DOES(while (Status(event) != ZE_RESULT_SUCCESS) if (!RunOne()) return ZE_RESULT_NOT_READY);
  table->pfnQueryKernelTimestamp = [](auto event, auto stamps) DOES(
    if (Status(event) != ZE_RESULT_SUCCESS) return ZE_RESULT_NOT_READY;
    *stamps = EventWith(event, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP).stamps))
TABLE(CommandQueue, command_queue,
  table->pfnCreate = [](auto, auto, auto, auto queue) DOES(Make(queue));
  table->pfnSynchronize = [](auto, auto) DOES(while (RunOne()) continue);
  table->pfnExecuteCommandLists = [](auto, auto count, auto lists, auto) DOES(
    for (uint32_t index = 0; index < count; ++index) {
      Require(Use(lists[index]).is_closed, "an open list was executed");
      for (const auto& command : Use(lists[index]).commands) Submit(Use(lists[index]), command);
    }))
TABLE(CommandList, command_list,
  table->pfnCreate = [](auto context, auto, auto, auto list) DOES(Make(list, context));
  table->pfnCreateImmediate = [](auto context, auto, auto, auto list) DOES(Make(list, context).is_immediate = true);
  table->pfnDestroy = [](auto list) DOES(Destroy(list));
  table->pfnClose = [](auto list) DOES(Use(list).is_closed = true);
  table->pfnReset = [](auto list) DOES(
    Require(Use(list).commands_pending == 0, "a list was reset while it ran");
    Use(list).commands.clear();
    Use(list).is_closed = false);
  table->pfnAppendBarrier = [](auto list, auto signal, auto count, auto waits) DOES(Append(list, 0, signal, count, waits));
  table->pfnAppendEventReset = [](auto list, auto event) DOES(Append(list, 0, nullptr, 0, nullptr, [=] { Reset(event); }));
  table->pfnAppendMemoryCopy = [](auto list, auto to, auto from, auto size, auto signal, auto count, auto waits) DOES(
    Append(list, kTicksPerGroup / 10, signal, count, waits, [=] { std::memcpy(to, from, size); }));
  table->pfnAppendLaunchKernel = [](auto list, auto, auto groups, auto signal, auto count, auto waits) DOES(
    if (groups->groupCountX == 0) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    Append(list, groups->groupCountX * kTicksPerGroup, signal, count, waits));
  table->pfnAppendLaunchCooperativeKernel = table->pfnAppendLaunchKernelIndirect = table->pfnAppendLaunchKernel;
  table->pfnAppendQueryKernelTimestamps = [](auto list, auto, auto events, auto to, auto, auto signal, auto count, auto waits) DOES(
    Append(list, 0, signal, count, waits, [to, event = events[0]] {
      *static_cast<ze_kernel_timestamp_result_t*>(to) = EventWith(event, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP).stamps;
    })))
// clang-format on

// The loader wants every other table too. The test's link command gives this function all their names.
extern "C" ze_result_t NoSuchTable() { return ZE_RESULT_SUCCESS; }

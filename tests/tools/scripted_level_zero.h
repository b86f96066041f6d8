// The calls of a Level Zero driver with scripted timestamps, which is strict about what the specification
// forbids. level_zero_driver.cpp offers them to the real loader, and unit tests call them directly.
//
// Its timer runs at 19.2 MHz and starts just short of 2^32, where kernel timestamps wrap. A kernel takes 100
// microseconds for each group in X, and a copy takes 10. Commands run in the order of their submission, and
// only as far as a wait needs, or one for each query. The calls take no lock.
#pragma once

#include <level_zero/ze_api.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <vector>

namespace scripted_level_zero {

constexpr uint64_t kTicksPerSecond = 19200000;
constexpr uint64_t kTicksPerGroup = 1920;
constexpr uint64_t kTicksPerCopy = 192;
constexpr uint64_t kTicksBetweenCommands = 7;
constexpr uint32_t kGlobalTimerBits = 36;
constexpr ze_kernel_timestamp_result_t kBlankTimestamps{{1, 1}, {1, 1}};

using Command = std::function<void()>;

// Whatever a handle points to.
struct Object {
  Object* parent = nullptr;
  int child_count = 0;
  bool is_alive = true;

  uint32_t pool_flags = 0;

  // Of an event.
  bool is_signalled = false;
  ze_kernel_timestamp_result_t timestamps = kBlankTimestamps;

  // Of a command list.
  bool is_immediate = false;
  bool is_on_copy_engine = false;
  bool is_closed = false;
  int pending_count = 0;
  std::vector<Command> commands;
};

[[noreturn]] inline void AbortOnViolation(const char* rule) {
  (void)std::fprintf(stderr, "test driver: %s\n", rule);
  std::abort();
}

struct Driver {
  // The devices are equal but for their UUIDs and PCI addresses, if they have those.
  uint32_t device_count = 1;
  bool has_identities = false;
  std::function<void(const char* rule)> on_violation = AbortOnViolation;

  Object itself;
  Object devices[2];
  std::deque<Object> objects;  // None is ever removed, so that use after destruction is caught.
  std::deque<Command> pending;
  int timestamp_kernel_count = 0;  // How many the tracer has appended.
  uint64_t now_ticks = (uint64_t{1} << 32) - 3 * kTicksPerGroup;
};

// The user of this header sets it.
inline Driver* driver = nullptr;

inline void Require(bool condition, const char* rule) {
  if (!condition) driver->on_violation(rule);
}

inline Object& Use(void* handle) {
  if (handle == nullptr) AbortOnViolation("a null handle was used");
  auto& object = *static_cast<Object*>(handle);
  Require(object.is_alive, "a destroyed object was used");
  return object;
}

template <typename Handle>
Object& Make(Handle* handle, void* parent = nullptr) {
  Object& object = driver->objects.emplace_back();
  if (parent != nullptr) {
    object.parent = &Use(parent);
    ++object.parent->child_count;
  }
  *handle = reinterpret_cast<Handle>(&object);
  return object;
}

template <typename Handle>
ze_result_t Destroy(Handle handle) {
  Object& object = Use(handle);
  Require(object.child_count == 0, "an object was destroyed before what it holds");
  if (object.parent != nullptr) --object.parent->child_count;
  object.is_alive = false;
  return ZE_RESULT_SUCCESS;
}

// Returns false if no command is pending.
inline bool RunOneCommand() {
  if (driver->pending.empty()) return false;
  driver->pending.front()();
  driver->pending.pop_front();
  return true;
}

inline void Submit(Object& list, const Command& command) {
  ++list.pending_count;
  driver->pending.emplace_back([&list, command] {
    Require(list.is_alive, "a list was destroyed while it ran");
    command();
    --list.pending_count;
  });
}

// The last three arguments of most calls that append.
struct Events {
  ze_event_handle_t signal = nullptr;
  uint32_t wait_count = 0;
  ze_event_handle_t* waits = nullptr;
};

inline ze_result_t Append(ze_command_list_handle_t handle, uint64_t ticks, const Events& events,
                          const Command& work = {}) {
  const std::vector awaited(events.waits, events.waits + events.wait_count);
  const Command command = [awaited, ticks, work, signal = events.signal] {
    for (ze_event_handle_t event : awaited) Require(Use(event).is_signalled, "the device waits for ever");
    const ze_kernel_timestamp_data_t span{driver->now_ticks & UINT32_MAX,
                                          (driver->now_ticks + ticks) & UINT32_MAX};
    driver->now_ticks += ticks + kTicksBetweenCommands;
    if (work) work();

    if (signal == nullptr) return;
    Use(signal).is_signalled = true;
    Use(signal).timestamps = {span, span};
  };

  Object& list = Use(handle);
  Require(!list.is_closed, "a closed list was appended to");
  if (list.is_immediate) {
    Submit(list, command);
  } else {
    list.commands.push_back(command);
  }
  return ZE_RESULT_SUCCESS;
}

inline Object& EventWith(ze_event_handle_t event, uint32_t pool_flag) {
  Require((Use(event).parent->pool_flags & pool_flag) != 0, "the event's pool lacks a flag for this use");
  return Use(event);
}

inline bool HostSeesSignal(ze_event_handle_t event) {
  return EventWith(event, ZE_EVENT_POOL_FLAG_HOST_VISIBLE).is_signalled;
}

inline uint32_t IndexOf(ze_device_handle_t device) {
  return static_cast<uint32_t>(&Use(device) - driver->devices);
}

// Each function below is the API's call of the same name.

inline ze_result_t Init(ze_init_flags_t) { return ZE_RESULT_SUCCESS; }

inline ze_result_t DriverGet(uint32_t* count, ze_driver_handle_t* handles) {
  *count = 1;
  if (handles != nullptr) *handles = reinterpret_cast<ze_driver_handle_t>(&driver->itself);
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t DeviceGet(ze_driver_handle_t, uint32_t* count, ze_device_handle_t* handles) {
  if (*count == 0 || *count > driver->device_count) *count = driver->device_count;
  for (uint32_t index = 0; handles != nullptr && index < *count; ++index) {
    handles[index] = reinterpret_cast<ze_device_handle_t>(&driver->devices[index]);
  }
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t DeviceGetGlobalTimestamps(ze_device_handle_t, uint64_t* host_time,
                                             uint64_t* device_ticks) {
  *host_time = 0;
  *device_ticks = driver->now_ticks % (uint64_t{1} << kGlobalTimerBits);
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t DeviceGetProperties(ze_device_handle_t device, ze_device_properties_t* properties) {
  constexpr uint64_t kWholeNsPerTick = 52;
  const bool wants_hertz = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
  (void)std::snprintf(properties->name, sizeof properties->name, "Scripted GPU");
  properties->timerResolution = wants_hertz ? kTicksPerSecond : kWholeNsPerTick;
  properties->kernelTimestampValidBits = 32;
  properties->timestampValidBits = kGlobalTimerBits;
  if (driver->has_identities) properties->uuid.id[0] = static_cast<uint8_t>(0xa0 + IndexOf(device));
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t DevicePciGetPropertiesExt(ze_device_handle_t device, ze_pci_ext_properties_t* properties) {
  if (!driver->has_identities) return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  properties->address = {};
  properties->address.bus = 0x3a + IndexOf(device);
  return ZE_RESULT_SUCCESS;
}

// Group 0 runs kernels, and group 1 only copies.
inline ze_result_t DeviceGetCommandQueueGroupProperties(ze_device_handle_t, uint32_t* count,
                                                        ze_command_queue_group_properties_t* groups) {
  if (*count == 0 || *count > 2) *count = 2;
  for (uint32_t index = 0; groups != nullptr && index < *count; ++index) {
    groups[index].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    if (index == 0) groups[index].flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
  }
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t ContextCreate(ze_driver_handle_t, const ze_context_desc_t*, ze_context_handle_t* context) {
  Make(context);
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t MemAllocHost(ze_context_handle_t context, const ze_host_mem_alloc_desc_t*, size_t size,
                                size_t, void** memory) {
  ++Use(context).child_count;
  *memory = std::calloc(size, 1);
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t MemFree(ze_context_handle_t context, void* memory) {
  --Use(context).child_count;
  std::free(memory);
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t ModuleCreate(ze_context_handle_t, ze_device_handle_t, const ze_module_desc_t*,
                                ze_module_handle_t* module, ze_module_build_log_handle_t*) {
  Make(module);
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t KernelCreate(ze_module_handle_t, const ze_kernel_desc_t*, ze_kernel_handle_t* kernel) {
  Make(kernel);
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t KernelSetGroupSize(ze_kernel_handle_t, uint32_t, uint32_t, uint32_t) {
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t KernelSetArgumentValue(ze_kernel_handle_t, uint32_t, size_t, const void*) {
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t KernelGetProperties(ze_kernel_handle_t, ze_kernel_properties_t* properties) {
  properties->maxSubgroupSize = 16;
  properties->spillMemSize = 64;
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t EventPoolCreate(ze_context_handle_t context, const ze_event_pool_desc_t* description,
                                   uint32_t, ze_device_handle_t*, ze_event_pool_handle_t* pool) {
  const bool is_shared = (description->flags & ZE_EVENT_POOL_FLAG_IPC) != 0;
  const bool has_timestamps = (description->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP) != 0;
  Require(!is_shared || !has_timestamps, "a shared pool has timestamps");
  Make(pool, context).pool_flags = description->flags;
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t EventCreate(ze_event_pool_handle_t pool, const ze_event_desc_t*,
                               ze_event_handle_t* event) {
  Make(event, pool);
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t EventHostReset(ze_event_handle_t event) {
  Use(event).is_signalled = false;
  Use(event).timestamps = kBlankTimestamps;
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t EventQueryStatus(ze_event_handle_t event) {
  if (HostSeesSignal(event)) return ZE_RESULT_SUCCESS;
  RunOneCommand();
  return ZE_RESULT_NOT_READY;
}

inline ze_result_t EventHostSynchronize(ze_event_handle_t event, uint64_t timeout_ns) {
  if (timeout_ns == 0) return EventQueryStatus(event);
  while (!HostSeesSignal(event)) {
    if (!RunOneCommand()) return ZE_RESULT_NOT_READY;
  }
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t EventQueryKernelTimestamp(ze_event_handle_t event,
                                             ze_kernel_timestamp_result_t* timestamps) {
  if (!HostSeesSignal(event)) return ZE_RESULT_NOT_READY;
  *timestamps = EventWith(event, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP).timestamps;
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t CommandQueueCreate(ze_context_handle_t, ze_device_handle_t, const ze_command_queue_desc_t*,
                                      ze_command_queue_handle_t* queue) {
  Make(queue);
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t CommandQueueSynchronize(ze_command_queue_handle_t, uint64_t) {
  while (!driver->pending.empty()) RunOneCommand();
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t CommandQueueExecuteCommandLists(ze_command_queue_handle_t, uint32_t count,
                                                   ze_command_list_handle_t* handles, ze_fence_handle_t) {
  for (uint32_t index = 0; index < count; ++index) {
    Object& list = Use(handles[index]);
    Require(list.is_closed, "an open list was executed");
    for (const Command& command : list.commands) Submit(list, command);
  }
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t CommandListCreate(ze_context_handle_t context, ze_device_handle_t,
                                     const ze_command_list_desc_t*, ze_command_list_handle_t* list) {
  Make(list, context);
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t CommandListCreateImmediate(ze_context_handle_t context, ze_device_handle_t,
                                              const ze_command_queue_desc_t*,
                                              ze_command_list_handle_t* list) {
  Make(list, context).is_immediate = true;
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t CommandListClose(ze_command_list_handle_t list) {
  Use(list).is_closed = true;
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t CommandListReset(ze_command_list_handle_t handle) {
  Object& list = Use(handle);
  Require(list.pending_count == 0, "a list was reset while it ran");
  list.commands.clear();
  list.is_closed = false;
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t AppendBarrier(ze_command_list_handle_t list, ze_event_handle_t signal, uint32_t wait_count,
                                 ze_event_handle_t* waits) {
  return Append(list, /*ticks=*/0, {signal, wait_count, waits});
}

inline ze_result_t AppendEventReset(ze_command_list_handle_t list, ze_event_handle_t event) {
  return Append(list, /*ticks=*/0, Events(), [event] { EventHostReset(event); });
}

inline ze_result_t AppendMemoryCopy(ze_command_list_handle_t list, void* to, const void* from, size_t size,
                                    ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t* waits) {
  return Append(list, kTicksPerCopy, {signal, wait_count, waits},
                [to, from, size] { std::memcpy(to, from, size); });
}

inline ze_result_t AppendLaunchKernel(ze_command_list_handle_t list, ze_kernel_handle_t,
                                      const ze_group_count_t* groups, ze_event_handle_t signal,
                                      uint32_t wait_count, ze_event_handle_t* waits) {
  if (groups->groupCountX == 0) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  return Append(list, groups->groupCountX * kTicksPerGroup, {signal, wait_count, waits});
}

inline ze_result_t AppendWriteGlobalTimestamp(ze_command_list_handle_t list, uint64_t* to,
                                              ze_event_handle_t signal, uint32_t wait_count,
                                              ze_event_handle_t* waits) {
  // It stands in the gap between two commands, which Append() has already added.
  const auto write = [to] {
    driver->now_ticks -= kTicksBetweenCommands;
    *to = driver->now_ticks % (uint64_t{1} << kGlobalTimerBits);
  };
  return Append(list, /*ticks=*/0, {signal, wait_count, waits}, write);
}

// Only for one event.
inline ze_result_t AppendQueryKernelTimestamps(ze_command_list_handle_t list, uint32_t,
                                               ze_event_handle_t* events, void* to, const size_t*,
                                               ze_event_handle_t signal, uint32_t wait_count,
                                               ze_event_handle_t* waits) {
  Require(!Use(list).is_on_copy_engine, "a copy engine was given a kernel");
  ++driver->timestamp_kernel_count;
  const auto copy = [to, event = events[0]] {
    *static_cast<ze_kernel_timestamp_result_t*>(to) =
        EventWith(event, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP).timestamps;
  };
  return Append(list, /*ticks=*/0, {signal, wait_count, waits}, copy);
}

}  // namespace scripted_level_zero

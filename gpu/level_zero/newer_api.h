// The parts of Level Zero that are newer than the headers that we are built with, or that only Intel's driver
// has. The layouts and numbers are those of API 1.17, and of that driver's zex headers.
//
// The arguments of a call are as the tracing layer gives them: a pointer to each, in the call's order. They
// have the names of the layer's own structures, so that one template serves the old calls and the new.
#pragma once

#include <level_zero/ze_api.h>

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
namespace xprof::tracer::newer {

// Flags.

constexpr uint32_t kQueueIsInOrder = 1 << 1;
constexpr uint32_t kListIsInOrder = 1 << 3;
constexpr uint32_t kPoolHasMappedTimestamps = 1 << 3;
constexpr uint32_t kCounterEventHasTimestamps = (1 << 4) | (1 << 5);

// Structures. Each starts as this one does, and `pNext` chains its extensions.

struct Extension {
  uint32_t stype;
  const Extension* pNext;
};

constexpr uint32_t kCounterBasedPoolType = 0x00020014;

struct CounterEventDescription : Extension {
  uint32_t flags;
};

struct MutableGroupCount : Extension {
  static constexpr uint32_t kType = 0x0002001A;
  uint64_t commandId;
  const ze_group_count_t* pGroupCount;
};

struct MutableGroupSize : Extension {
  static constexpr uint32_t kType = 0x0002001B;
  uint64_t commandId;
  uint32_t groupSizeX;
  uint32_t groupSizeY;
  uint32_t groupSizeZ;
};

struct GroupSize {
  uint32_t groupSizeX;
  uint32_t groupSizeY;
  uint32_t groupSizeZ;
};

// The arguments of calls.

// A call that appends to a list, has this many arguments that we do not need, and ends with its events.
template <size_t OtherCount>
struct Append {
  ze_command_list_handle_t* phCommandList;
  void* others[OtherCount];
  ze_event_handle_t* phSignalEvent;
  uint32_t* pnumWaitEvents;
  ze_event_handle_t** pphWaitEvents;
};

struct LaunchWithArguments {
  ze_command_list_handle_t* phCommandList;
  ze_kernel_handle_t* phKernel;
  const ze_group_count_t* pgroupCounts;
  const GroupSize* pgroupSizes;
  void*** ppArguments;
  const void** ppNext;
  ze_event_handle_t* phSignalEvent;
  uint32_t* pnumWaitEvents;
  ze_event_handle_t** pphWaitEvents;
};

struct LaunchWithParameters {
  ze_command_list_handle_t* phCommandList;
  ze_kernel_handle_t* phKernel;
  const ze_group_count_t** ppLaunchFuncArgs;
  const void** ppNext;
  ze_event_handle_t* phSignalEvent;
  uint32_t* pnumWaitEvents;
  ze_event_handle_t** pphWaitEvents;
};

// A copy has two arguments before its size, and a fill three.
constexpr size_t kBeforeSizeOfCopy = 2;
constexpr size_t kBeforeSizeOfFill = 3;

template <size_t BeforeSize>
struct TransferWithParameters {
  ze_command_list_handle_t* phCommandList;
  void* others[BeforeSize];
  size_t* psize;
  const void** ppNext;
  ze_event_handle_t* phSignalEvent;
  uint32_t* pnumWaitEvents;
  ze_event_handle_t** pphWaitEvents;
};

// Intel's earlier form of the copy has the signal event last.
struct IntelCopyWithParameters {
  ze_command_list_handle_t* phCommandList;
  void* others[kBeforeSizeOfCopy];
  size_t* psize;
  const void** ppNext;
  uint32_t* pnumWaitEvents;
  ze_event_handle_t** pphWaitEvents;
  ze_event_handle_t* phSignalEvent;
};

struct AppendLists {
  ze_command_list_handle_t* phCommandList;
  uint32_t* pnumCommandLists;
  ze_command_list_handle_t** pphCommandLists;
  ze_event_handle_t* phSignalEvent;
  uint32_t* pnumWaitEvents;
  ze_event_handle_t** pphWaitEvents;
};

struct AppendListsWithParameters {
  ze_command_list_handle_t* phCommandList;
  uint32_t* pnumCommandLists;
  ze_command_list_handle_t** pphCommandLists;
  const void** ppNext;
  ze_event_handle_t* phSignalEvent;
  uint32_t* pnumWaitEvents;
  ze_event_handle_t** pphWaitEvents;
};

struct AppendGraph {
  ze_command_list_handle_t* phCommandList;
  void** phGraph;
  const void** ppNext;
  ze_event_handle_t* phSignalEvent;
  uint32_t* pnumWaitEvents;
  ze_event_handle_t** pphWaitEvents;
};

// A call of which we need only the first argument: a list, a graph or a device.
struct OnHandle {
  void** phandle;
};

// A call on a list or a graph that gives the handle of another in its second argument.
struct GivesHandle {
  void** phandle;
  void*** ppgiven;
};

// The same, with an extension between the two.
struct GivesHandleLast {
  void** phandle;
  const void** ppNext;
  void*** ppgiven;
};

struct CounterEventCreate {
  ze_context_handle_t* phContext;
  ze_device_handle_t* phDevice;
  const CounterEventDescription** pdesc;
  ze_event_handle_t** pphEvent;
};

// Intel's first form, whose events never have timestamps.
struct IntelCounterEventCreate {
  void* others[6];
  ze_event_handle_t** pphEvent;
};

struct GetNextCommandId {
  ze_command_list_handle_t* phCommandList;
  const void** pdesc;
  uint64_t** ppCommandId;
};

struct GetNextCommandIdWithKernels {
  ze_command_list_handle_t* phCommandList;
  const void** pdesc;
  uint32_t* pnumKernels;
  ze_kernel_handle_t** pphKernels;
  uint64_t** ppCommandId;
};

struct UpdateCommands {
  ze_command_list_handle_t* phCommandList;
  const Extension** pdesc;
};

struct UpdateKernels {
  ze_command_list_handle_t* phCommandList;
  uint32_t* pnumKernels;
  uint64_t** ppCommandId;
  ze_kernel_handle_t** pphKernels;
};

struct UpdateSignalEvent {
  ze_command_list_handle_t* phCommandList;
  uint64_t* pcommandId;
  ze_event_handle_t* phSignalEvent;
};

struct GetExtensionFunction {
  ze_driver_handle_t* phDriver;
  const char** pname;
  void*** pppFunctionAddress;
};

}  // namespace xprof::tracer::newer
// NOLINTEND(readability-identifier-naming)

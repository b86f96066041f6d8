// What the Level Zero programs for Intel's real driver have in common. They need the headers of version 1.15.
#pragma once

#include <level_zero/ze_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { kGroupSize = 64, kDataBytes = 1 << 24 };

static inline void check(ze_result_t status, const char* call) {
  if (status == ZE_RESULT_SUCCESS) return;
  printf("failed with %#x: %s\n", status, call);
  exit(1);
}

#define OK(call) check(call, #call)

struct gpu {
  ze_driver_handle_t driver;
  ze_device_handle_t device;
  ze_context_handle_t context;
  ze_module_handle_t module;
  char* data;
};

static inline ze_driver_handle_t first_driver(void) {
  uint32_t count = 1;
  ze_driver_handle_t driver;
  OK(zeDriverGet(&count, &driver));
  return driver;
}

// Builds the SPIR-V file for that one of the driver's devices.
static inline struct gpu open_gpu(ze_driver_handle_t driver, uint32_t index, const char* spirv_path) {
  enum { kMostDevices = 4, kMostCodeBytes = 1 << 20 };
  ze_device_handle_t devices[kMostDevices];
  uint32_t count = kMostDevices;
  OK(zeDeviceGet(driver, &count, devices));
  if (index >= count) exit(printf("there is no device %u\n", index));

  struct gpu gpu = {driver, devices[index]};
  OK(zeContextCreate(driver, &(ze_context_desc_t){ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &gpu.context));
  const ze_host_mem_alloc_desc_t memory = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  OK(zeMemAllocHost(gpu.context, &memory, kDataBytes, 64, (void**)&gpu.data));

  static uint8_t code[kMostCodeBytes];
  FILE* file = fopen(spirv_path, "rb");
  if (file == NULL) exit(printf("cannot read %s\n", spirv_path));
  const size_t size = fread(code, 1, sizeof code, file);
  (void)fclose(file);
  const ze_module_desc_t module = {
      ZE_STRUCTURE_TYPE_MODULE_DESC, NULL, ZE_MODULE_FORMAT_IL_SPIRV, size, code, ""};
  OK(zeModuleCreate(gpu.context, gpu.device, &module, &gpu.module, NULL));
  return gpu;
}

// For a kernel of five_kernels.cl.
static inline ze_kernel_handle_t make_kernel(const struct gpu* gpu, const char* name) {
  const int number = 10;
  ze_kernel_handle_t kernel;
  OK(zeKernelCreate(gpu->module, &(ze_kernel_desc_t){ZE_STRUCTURE_TYPE_KERNEL_DESC, NULL, 0, name}, &kernel));
  OK(zeKernelSetArgumentValue(kernel, 0, sizeof gpu->data, (const void*)&gpu->data));
  OK(zeKernelSetArgumentValue(kernel, 1, sizeof number, &number));
  OK(zeKernelSetGroupSize(kernel, kGroupSize, 1, 1));
  return kernel;
}

// What a list is like. These are combined.
enum { kOutOfOrder = 0, kInOrder = 1, kOnCopyEngine = 2, kMutable = 4 };

static inline uint32_t engine_for(const struct gpu* gpu, int traits) {
  enum { kMostGroups = 8 };
  ze_command_queue_group_properties_t groups[kMostGroups] = {0};
  uint32_t count = kMostGroups;
  OK(zeDeviceGetCommandQueueGroupProperties(gpu->device, &count, groups));
  for (uint32_t ordinal = 0; ordinal < count; ++ordinal) {
    const bool only_copies = (groups[ordinal].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) == 0;
    if (only_copies == ((traits & kOnCopyEngine) != 0)) return ordinal;
  }
  exit(puts("the device has no such engine"));
}

static inline ze_command_queue_desc_t queue_description(const struct gpu* gpu, int traits) {
  return (ze_command_queue_desc_t){.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                   .ordinal = engine_for(gpu, traits),
                                   .flags = (traits & kInOrder) ? ZE_COMMAND_QUEUE_FLAG_IN_ORDER : 0,
                                   .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
}

static inline ze_command_list_handle_t make_immediate_list(const struct gpu* gpu, int traits) {
  const ze_command_queue_desc_t description = queue_description(gpu, traits);
  ze_command_list_handle_t list;
  OK(zeCommandListCreateImmediate(gpu->context, gpu->device, &description, &list));
  return list;
}

static inline ze_command_queue_handle_t make_queue(const struct gpu* gpu, int traits) {
  const ze_command_queue_desc_t description = queue_description(gpu, traits);
  ze_command_queue_handle_t queue;
  OK(zeCommandQueueCreate(gpu->context, gpu->device, &description, &queue));
  return queue;
}

static inline ze_command_list_handle_t make_regular_list(const struct gpu* gpu, int traits) {
  const ze_mutable_command_list_exp_desc_t mutable_list = {ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC};
  const ze_command_list_desc_t description = {
      .stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
      .pNext = (traits & kMutable) ? &mutable_list : NULL,
      .commandQueueGroupOrdinal = engine_for(gpu, traits),
      .flags = (traits & kInOrder) ? ZE_COMMAND_LIST_FLAG_IN_ORDER : 0};
  ze_command_list_handle_t list;
  OK(zeCommandListCreate(gpu->context, gpu->device, &description, &list));
  return list;
}

static inline void launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, uint32_t groups,
                          ze_event_handle_t event) {
  OK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){groups, 1, 1}, event, 0, NULL));
}

static inline void wait_for_list(ze_command_list_handle_t list) {
  OK(zeCommandListHostSynchronize(list, UINT64_MAX));
}

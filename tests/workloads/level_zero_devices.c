// level_zero_devices GROUPS...: launches a kernel with so many groups on the driver's first device, and so on
// for the next devices. Zero groups leave a device out.
#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>

#define OK(call) \
  if ((call) != ZE_RESULT_SUCCESS) _Exit(fprintf(stderr, "failed: %s\n", #call))

enum { kMaxDevices = 4 };

static void launch_on(ze_context_handle_t context, ze_device_handle_t device, uint32_t group_count) {
  const ze_module_desc_t code = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                 .format = ZE_MODULE_FORMAT_NATIVE,
                                 .inputSize = 4,
                                 .pInputModule = (const uint8_t*)"code"};
  const ze_kernel_desc_t name = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "spin"};
  const ze_command_queue_desc_t queue_description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  const ze_group_count_t groups = {group_count, 1, 1};
  ze_module_handle_t module;
  ze_kernel_handle_t kernel;
  ze_command_queue_handle_t queue;
  ze_command_list_handle_t list;

  OK(zeModuleCreate(context, device, &code, &module, NULL));
  OK(zeKernelCreate(module, &name, &kernel));
  OK(zeCommandQueueCreate(context, device, &queue_description, &queue));
  OK(zeCommandListCreateImmediate(context, device, &queue_description, &list));
  OK(zeCommandListAppendLaunchKernel(list, kernel, &groups, NULL, 0, NULL));
  OK(zeCommandQueueSynchronize(queue, UINT64_MAX));  // The scripted driver then runs all that is pending.
}

int main(int argc, char** argv) {
  uint32_t driver_count = 1;
  uint32_t device_count = kMaxDevices;
  ze_driver_handle_t driver;
  ze_device_handle_t devices[kMaxDevices];
  ze_context_handle_t context;
  OK(zeInit(0));
  OK(zeDriverGet(&driver_count, &driver));
  OK(zeDeviceGet(driver, &device_count, devices));
  OK(zeContextCreate(driver, &(ze_context_desc_t){ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));

  for (int index = 0; index + 1 < argc; ++index) {
    const uint32_t group_count = strtoul(argv[index + 1], NULL, 10);
    if (index >= (int)device_count) return 2;
    if (group_count > 0) launch_on(context, devices[index], group_count);
  }
  return 0;
}

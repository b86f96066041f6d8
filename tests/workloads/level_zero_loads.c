// Runs two kernels under different loads, for the counters of tests/tools/scripted_gpu_counters.h. That
// driver takes the size of a group for the load, which holds from well before each launch until well after
// it.
#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define OK(call) \
  if ((call) != ZE_RESULT_SUCCESS) _Exit(fprintf(stderr, "failed: %s\n", #call))

static ze_module_handle_t module;
static ze_command_queue_handle_t queue;
static ze_command_list_handle_t list;

static void run_under_load(const char* name, uint32_t load) {
  enum { kMarginMicroseconds = 200000 };
  ze_kernel_handle_t kernel;
  OK(zeKernelCreate(module, &(ze_kernel_desc_t){.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name},
                    &kernel));
  OK(zeKernelSetGroupSize(kernel, load, 1, 1));
  usleep(kMarginMicroseconds);
  OK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){100, 1, 1}, NULL, 0, NULL));
  OK(zeCommandQueueSynchronize(queue, UINT64_MAX));
  usleep(kMarginMicroseconds);
}

int main(void) {
  const ze_module_desc_t code = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                 .format = ZE_MODULE_FORMAT_NATIVE,
                                 .inputSize = 4,
                                 .pInputModule = (const uint8_t*)"code"};
  const ze_command_queue_desc_t queue_description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
  uint32_t one = 1;
  ze_driver_handle_t driver;
  ze_device_handle_t device;
  ze_context_handle_t context;
  OK(zeInit(0));
  OK(zeDriverGet(&one, &driver));
  OK(zeDeviceGet(driver, &one, &device));
  OK(zeContextCreate(driver, &(ze_context_desc_t){ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));
  OK(zeModuleCreate(context, device, &code, &module, NULL));
  OK(zeCommandQueueCreate(context, device, &queue_description, &queue));
  OK(zeCommandListCreateImmediate(context, device, &queue_description, &list));

  run_under_load("light", 20);
  run_under_load("heavy", 60);
  return 0;
}

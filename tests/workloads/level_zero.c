// Uses lists and events in every way that a tracer must survive. Each way has a kernel of that name, and the
// comments give its launches and groups, which is what the test driver's clock counts.
#include <level_zero/ze_api.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

#define OK(call) \
  if ((call) != ZE_RESULT_SUCCESS) exit(printf("failed: %s\n", #call))

static ze_context_handle_t context;
static ze_device_handle_t device;
static ze_module_handle_t module;
static ze_command_queue_handle_t queue;
static const ze_command_queue_desc_t kQueue = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
static ze_event_pool_handle_t pools[16];
static ze_event_handle_t events[16];
static int event_count;

static ze_event_handle_t make_event(ze_event_pool_flags_t flags) {
  const ze_event_pool_desc_t pool = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, NULL, flags, 1};
  const ze_event_desc_t event = {ZE_STRUCTURE_TYPE_EVENT_DESC};
  OK(zeEventPoolCreate(context, &pool, 0, NULL, &pools[event_count]));
  OK(zeEventCreate(pools[event_count], &event, &events[event_count]));
  return events[event_count++];
}

static ze_kernel_handle_t make_kernel(const char* name) {
  const ze_kernel_desc_t description = {ZE_STRUCTURE_TYPE_KERNEL_DESC, NULL, 0, name};
  ze_kernel_handle_t kernel;
  OK(zeKernelCreate(module, &description, &kernel));
  OK(zeKernelSetGroupSize(kernel, 8, 2, 1));
  return kernel;
}

static void launch(ze_command_list_handle_t list, const char* name, uint32_t groups,
                   ze_event_handle_t event) {
  OK(zeCommandListAppendLaunchKernel(list, make_kernel(name), &(ze_group_count_t){groups, 1, 1}, event, 0,
                                     NULL));
}

KEEP void use_immediate_list(void) {
  ze_command_list_handle_t list;
  OK(zeCommandListCreateImmediate(context, device, &kQueue, &list));
  ze_event_handle_t event = make_event(ZE_EVENT_POOL_FLAG_HOST_VISIBLE);
  launch(list, "wraps", 5, NULL);                                   // 1 x 5
  for (int i = 0; i < 600; ++i) launch(list, "no_event", 1, NULL);  // 600 x 1
  for (int i = 0; i < 4; ++i) {                                     // 4 x 2
    launch(list, "host_reset", 2, event);
    OK(zeEventHostSynchronize(event, UINT64_MAX));
    OK(zeEventHostReset(event));
  }
  ze_event_handle_t hidden = make_event(0);
  for (int i = 0; i < 3; ++i) {  // 3 x 3
    launch(list, "device_reset", 3, hidden);
    OK(zeCommandListAppendBarrier(list, NULL, 1, &hidden));
    OK(zeCommandListAppendEventReset(list, hidden));
  }
  launch(list, "reused_a", 4, hidden);  // 1 x 4
  launch(list, "reused_b", 6, hidden);  // 1 x 6
  ze_event_handle_t shared = make_event(ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_IPC);
  launch(list, "shared_pool", 7, shared);  // 1 x 7
  OK(zeEventHostSynchronize(shared, UINT64_MAX));
  launch(list, "stale", 8, hidden);  // 1 x 8
  const ze_group_count_t groups = {2, 1, 1};
  OK(zeCommandListAppendLaunchCooperativeKernel(list, make_kernel("cooperative"), &groups, NULL, 0,
                                                NULL));  // 1 x 2
  OK(zeCommandListAppendLaunchKernelIndirect(list, make_kernel("indirect"), &groups, NULL, 0,
                                             NULL));  // 1 x 2
  printf("a bad launch: %#x\n", zeCommandListAppendLaunchKernel(list, make_kernel("bad"),
                                                                &(ze_group_count_t){0, 1, 1}, NULL, 0, NULL));
  char copied[8] = "";
  OK(zeCommandListAppendMemoryCopy(list, copied, "copied", 7, event, 0, NULL));
  OK(zeEventHostSynchronize(event, UINT64_MAX));
  puts(copied);
  OK(zeCommandListDestroy(list));
}

KEEP void use_regular_list(void) {
  const ze_command_list_desc_t description = {ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
  ze_command_list_handle_t list;
  OK(zeCommandListCreate(context, device, &description, &list));
  ze_event_handle_t inner = make_event(0);
  ze_event_handle_t last = make_event(ZE_EVENT_POOL_FLAG_HOST_VISIBLE);
  launch(list, "listed_plain", 1, NULL);  // Each of these three: 8 runs.
  launch(list, "listed_reset", 2, inner);
  OK(zeCommandListAppendBarrier(list, NULL, 1, &inner));
  OK(zeCommandListAppendEventReset(list, inner));
  launch(list, "listed_last", 3, last);
  OK(zeCommandListClose(list));
  for (int i = 0; i < 3; ++i) {
    OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    OK(zeEventHostSynchronize(last, UINT64_MAX));
    OK(zeEventHostReset(last));
  }
  for (int i = 0; i < 2; ++i) OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
  ze_command_list_handle_t thrice[] = {list, list, list};
  OK(zeCommandQueueExecuteCommandLists(queue, 3, thrice, NULL));
  OK(zeCommandQueueSynchronize(queue, UINT64_MAX));
  OK(zeCommandListReset(list));
  launch(list, "never_run", 1, NULL);
  OK(zeCommandListReset(list));
  launch(list, "after_reset", 9, NULL);  // 1 x 9
  OK(zeCommandListClose(list));
  OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
  OK(zeCommandQueueSynchronize(queue, UINT64_MAX));
  if (getenv("CRASH") != NULL) (void)raise(SIGKILL);
  OK(zeCommandListDestroy(list));
}

int main(void) {
  uint32_t one = 1;
  ze_driver_handle_t driver;
  const ze_module_desc_t code = {ZE_STRUCTURE_TYPE_MODULE_DESC, NULL,   ZE_MODULE_FORMAT_NATIVE, 4,
                                 (const uint8_t*)"code",        "-fast"};
  OK(zeInit(0));
  OK(zeDriverGet(&one, &driver));
  OK(zeDeviceGet(driver, &one, &device));
  OK(zeContextCreate(driver, &(ze_context_desc_t){ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));
  OK(zeModuleCreate(context, device, &code, &module, NULL));
  OK(zeCommandQueueCreate(context, device, &kQueue, &queue));
  use_immediate_list();
  use_regular_list();
  while (event_count-- > 0) {
    OK(zeEventDestroy(events[event_count]));
    OK(zeEventPoolDestroy(pools[event_count]));
  }
  OK(zeContextDestroy(context));
  if (getenv("PTHREAD_EXIT") != NULL) pthread_exit(NULL);
  return 0;
}

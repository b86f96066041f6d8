// Signals an event from a shared pool, for which the tracer must put one of its own in between, and makes the
// tracer fail within that very call: its first event needs two descriptors, and only one is left.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define OK(call) \
  if ((call) != ZE_RESULT_SUCCESS) exit(printf("failed: %s\n", #call))

static void leave_one_descriptor(void) {
  const int lowest_free = dup(STDOUT_FILENO);
  close(lowest_free);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){lowest_free + 1, lowest_free + 1});
}

int main(int argc, char** argv) {
  (void)argv;
  uint32_t one = 1;
  ze_driver_handle_t driver;
  ze_device_handle_t device;
  ze_context_handle_t context;
  ze_command_queue_handle_t queue;
  ze_command_list_handle_t list;
  ze_event_pool_handle_t pool;
  ze_event_handle_t event;
  const ze_event_pool_desc_t shared = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, NULL,
                                       ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_IPC, 1};
  // With an argument it starts as an app that probes does, and the tracer is left alone.
  const int probes = argc > 1;
  OK(probes ? ((__typeof__(&zeInit))dlsym(RTLD_DEFAULT, "zeInit"))(0) : zeInit(0));
  OK(zeDriverGet(&one, &driver));
  OK(zeDeviceGet(driver, &one, &device));
  OK(zeContextCreate(driver, &(ze_context_desc_t){ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));
  OK(zeCommandQueueCreate(context, device, &(ze_command_queue_desc_t){ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC},
                          &queue));
  OK(zeCommandListCreate(context, device, &(ze_command_list_desc_t){ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC},
                         &list));
  OK(zeEventPoolCreate(context, &shared, 0, NULL, &pool));
  OK(zeEventCreate(pool, &(ze_event_desc_t){ZE_STRUCTURE_TYPE_EVENT_DESC}, &event));

  if (!probes) leave_one_descriptor();
  int sent = 0;
  int received = 0;
  OK(zeCommandListAppendMemoryCopy(list, &received, &sent, sizeof sent, event, 0, NULL));
  OK(zeCommandListClose(list));
  for (sent = 1; sent <= 3; ++sent) {
    OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    OK(zeEventHostSynchronize(event, UINT64_MAX));
    OK(zeCommandQueueSynchronize(queue, UINT64_MAX));
    OK(zeEventHostReset(event));
    printf("%d", received);
  }

  OK(zeCommandListDestroy(list));
  OK(zeEventDestroy(event));
  OK(zeEventPoolDestroy(pool));
  OK(zeContextDestroy(context));
  return 0;
}

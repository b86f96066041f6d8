// level_zero_ways SPIRV WAY: uses Level Zero in one of the ways in the table at the end.
//
// Each way runs the kernel "scales" ten times with 100 groups, or makes ten copies of 6,400 KiB, unless its
// comment says otherwise. On the stand-in for a GPU, either takes a millisecond.
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "../burn.h"
#include "level_zero_gpu.h"

enum { kRuns = 10, kGroups = 100, kCopiedBytes = 6400 * 1024 };

static const char* spirv_path;
static struct gpu gpu;
static ze_kernel_handle_t kernel;

// Events.

static ze_event_handle_t event_of_pool(ze_event_pool_flags_t flags, const void* extension) {
  const ze_event_pool_desc_t pool_description = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, extension,
                                                 ZE_EVENT_POOL_FLAG_HOST_VISIBLE | flags, 1};
  const ze_event_desc_t description = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                       .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                       .wait = ZE_EVENT_SCOPE_FLAG_HOST};
  ze_event_pool_handle_t pool;
  ze_event_handle_t event;
  OK(zeEventPoolCreate(gpu.context, &pool_description, 1, &gpu.device, &pool));
  OK(zeEventCreate(pool, &description, &event));
  return event;
}

static ze_event_handle_t plain_event(void) { return event_of_pool(0, NULL); }
static ze_event_handle_t timed_event(void) {
  return event_of_pool(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, NULL);
}

static ze_event_handle_t counter_event(ze_event_counter_based_flags_t flags) {
  const ze_event_counter_based_desc_t description = {
      .stype = ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC,
      .flags = ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE | ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE | flags};
  ze_event_handle_t event;
  OK(zeEventCounterBasedCreate(gpu.context, gpu.device, &description, &event));
  return event;
}

static void wait_for_event(ze_event_handle_t event) { OK(zeEventHostSynchronize(event, UINT64_MAX)); }

static void print_own_timing(ze_event_handle_t event) {
  ze_kernel_timestamp_result_t timestamps;
  OK(zeEventQueryKernelTimestamp(event, &timestamps));
  printf("own timing: %lu ticks\n", timestamps.global.kernelEnd - timestamps.global.kernelStart);
}

// Work.

static void launch_once(ze_command_list_handle_t list, ze_event_handle_t event) {
  launch(list, kernel, kGroups, event);
}

static void copy_once(ze_command_list_handle_t list, ze_event_handle_t event) {
  OK(zeCommandListAppendMemoryCopy(list, gpu.data, gpu.data + kCopiedBytes, kCopiedBytes, event, 0, NULL));
}

typedef void (*appender)(ze_command_list_handle_t, ze_event_handle_t);

// The event may be null.
static void append_all_then_wait(appender append, int traits, ze_event_handle_t event) {
  ze_command_list_handle_t list = make_immediate_list(&gpu, traits);
  for (int run = 0; run < kRuns; ++run) append(list, event);
  wait_for_list(list);
}

static void append_wait_and_reset(appender append, int traits, ze_event_handle_t event) {
  ze_command_list_handle_t list = make_immediate_list(&gpu, traits);
  for (int run = 0; run < kRuns; ++run) {
    OK(zeEventHostReset(event));
    append(list, event);
    wait_for_event(event);
  }
}

static void execute_and_wait(ze_command_queue_handle_t queue, ze_command_list_handle_t list) {
  OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
  OK(zeCommandQueueSynchronize(queue, UINT64_MAX));
}

static void execute_regular_list(appender append, int traits, ze_event_handle_t event) {
  ze_command_queue_handle_t queue = make_queue(&gpu, traits);
  ze_command_list_handle_t list = make_regular_list(&gpu, traits);
  append(list, event);
  OK(zeCommandListClose(list));
  for (int run = 0; run < kRuns; ++run) {
    OK(zeEventHostReset(event));
    execute_and_wait(queue, list);
  }
}

// Immediate lists.

static void plain(void) { append_all_then_wait(launch_once, kOutOfOrder, NULL); }
static void in_order(void) { append_wait_and_reset(launch_once, kInOrder, plain_event()); }

static void quick_exit_after(void) {
  plain();
  _exit(0);
}

static void launch_with_arguments(ze_command_list_handle_t list, ze_event_handle_t event) {
  int number = 10;
  void* arguments[] = {(void*)&gpu.data, &number};
  OK(zeCommandListAppendLaunchKernelWithArguments(list, kernel, (ze_group_count_t){kGroups, 1, 1},
                                                  (ze_group_size_t){kGroupSize / 2, 1, 1}, arguments, NULL,
                                                  event, 0, NULL));
}

static void launch_with_parameters(ze_command_list_handle_t list, ze_event_handle_t event) {
  OK(zeCommandListAppendLaunchKernelWithParameters(list, kernel, &(ze_group_count_t){kGroups, 1, 1}, NULL,
                                                   event, 0, NULL));
}

static void with_arguments(void) { append_all_then_wait(launch_with_arguments, kOutOfOrder, NULL); }
static void with_parameters(void) { append_all_then_wait(launch_with_parameters, kOutOfOrder, NULL); }

static void counter_pool(void) {
  const ze_event_pool_counter_based_exp_desc_t counter_based = {
      ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC, NULL,
      ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE};
  ze_event_handle_t event = event_of_pool(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, &counter_based);
  ze_command_list_handle_t list = make_immediate_list(&gpu, kInOrder);
  for (int run = 0; run < kRuns; ++run) {
    launch_once(list, event);
    wait_for_event(event);
    print_own_timing(event);
  }
}

static void counter_without_timestamps(void) {
  append_all_then_wait(launch_once, kInOrder, counter_event(0));
}

// Each launch takes the event over before the one before has finished.
static void counter_reused_early(void) {
  ze_event_handle_t event = counter_event(ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP);
  append_all_then_wait(launch_once, kInOrder, event);
  print_own_timing(event);
}

static void ipc(void) {
  ze_event_handle_t event = event_of_pool(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_IPC, NULL);
  append_wait_and_reset(launch_once, kOutOfOrder, event);
  print_own_timing(event);
}

static void launch_and_reset(ze_command_list_handle_t list, ze_event_handle_t event) {
  launch_once(list, event);
  OK(zeCommandListAppendBarrier(list, NULL, 1, &event));
  OK(zeCommandListAppendEventReset(list, event));
}

static void device_reset(void) { append_all_then_wait(launch_and_reset, kInOrder, timed_event()); }

// The device waits at a gate that only this thread opens. So a call that waited for a launch would not
// return, or would do so only when the driver gives up.
static void poll_behind_gate(void) {
  enum { kSeveralPollsMicroseconds = 30000, kDriversPatienceSeconds = 5 };
  ze_command_list_handle_t list = make_immediate_list(&gpu, kInOrder);
  ze_event_handle_t gate = plain_event();
  ze_event_handle_t events[] = {plain_event(), counter_event(0), counter_event(0)};
  const double start = clock_seconds(CLOCK_MONOTONIC);
  OK(zeCommandListAppendWaitOnEvents(list, 1, &gate));
  launch_once(list, counter_event(ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP));
  launch_once(list, events[0]);
  launch_once(list, events[1]);
  usleep(kSeveralPollsMicroseconds);
  for (int run = 3; run < kRuns; ++run) launch_once(list, NULL);
  OK(zeCommandListAppendBarrier(list, events[2], 0, NULL));

  for (int index = 0; index < 3; ++index) printf("status: %#x\n", zeEventQueryStatus(events[index]));
  printf("held up: %d\n", clock_seconds(CLOCK_MONOTONIC) - start >= kDriversPatienceSeconds);
  OK(zeEventHostSignal(gate));
  for (int index = 0; index < 3; ++index) wait_for_event(events[index]);
}

static void* launch_half(void* unused) {
  ze_kernel_handle_t own_kernel = make_kernel(&gpu, "scales");
  ze_command_list_handle_t list = make_immediate_list(&gpu, kInOrder);
  for (int run = 0; run < kRuns / 2; ++run) launch(list, own_kernel, kGroups, NULL);
  wait_for_list(list);
  return unused;
}

static void two_threads(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, launch_half, NULL);
  launch_half(NULL);
  pthread_join(thread, NULL);
}

// The second device runs "adds" five times.
static void two_devices(void) {
  const struct gpu second = open_gpu(gpu.driver, 1, spirv_path);
  ze_kernel_handle_t adds = make_kernel(&second, "adds");
  ze_command_list_handle_t list = make_immediate_list(&second, kInOrder);
  for (int run = 0; run < kRuns / 2; ++run) launch(list, adds, kGroups, NULL);
  plain();
  wait_for_list(list);
}

// It runs 100,000 launches of one group, and prints on the error stream how much memory they have added.
static long resident_kib(void) {
  char sizes[128] = "";
  FILE* file = fopen("/proc/self/statm", "r");
  (void)fgets(sizes, sizeof sizes, file);
  (void)fclose(file);
  return strtol(strchr(sizes, ' '), NULL, 10) * getpagesize() / 1024;
}

static void many(void) {
  ze_command_list_handle_t list = make_immediate_list(&gpu, kInOrder);
  ze_event_handle_t event = counter_event(0);
  long after_first_batch = 0;
  for (int batch = 0; batch < 1000; ++batch) {
    for (int run = 0; run < 100; ++run) launch(list, kernel, 1, event);
    wait_for_event(event);
    if (batch == 0) after_first_batch = resident_kib();
  }
  (void)fprintf(stderr, "grown by %ld KiB\n", resident_kib() - after_first_batch);
}

// The device waits for the first of these, and runs one kernel of a second beside the second.
KEEP void prepare_while_idle(void) { BURN(0.2); }
KEEP void prepare_while_busy(void) { BURN(0.05); }

static void run_and_print_time(void (*function)(void), const char* name) {
  const double start = cpu_seconds();
  function();
  printf("in_%s %.6f\n", name, cpu_seconds() - start);
}

static void idle(void) {
  ze_command_list_handle_t list = make_immediate_list(&gpu, kInOrder);
  run_and_print_time(prepare_while_idle, "prepare_while_idle");
  launch(list, kernel, 1000 * kGroups, NULL);
  run_and_print_time(prepare_while_busy, "prepare_while_busy");
  wait_for_list(list);
}

// It runs no kernel, but sets a register twice with a function of Intel's own.
static void unknown_call(void) {
  enum { kFirstRegister = 0 };
  ze_result_t (*set_register)(ze_command_list_handle_t, uint32_t, uint32_t);
  OK(zeDriverGetExtensionFunctionAddress(gpu.driver, "zexCommandListAppendMILoadRegImm",
                                         (void**)&set_register));
  ze_command_list_handle_t list = make_regular_list(&gpu, kMutable);
  for (uint32_t value = 0; value < 2; ++value) printf("%#x\n", set_register(list, kFirstRegister, value));
}

// Regular lists and graphs.

static void regular(void) { execute_regular_list(launch_once, kOutOfOrder, plain_event()); }
static void regular_in_order(void) { execute_regular_list(launch_and_reset, kInOrder, plain_event()); }

static void regular_timed(void) {
  ze_event_handle_t event = timed_event();
  execute_regular_list(launch_once, kOutOfOrder, event);
  print_own_timing(event);
}

static void immediate_append(void) {
  ze_command_list_handle_t list = make_immediate_list(&gpu, kInOrder);
  ze_command_list_handle_t appended = make_regular_list(&gpu, kInOrder);
  launch_once(appended, NULL);
  OK(zeCommandListClose(appended));
  for (int run = 0; run < kRuns; ++run) {
    OK(zeCommandListImmediateAppendCommandListsExp(list, 1, &appended, NULL, 0, NULL));
    wait_for_list(list);
  }
}

// The list is made with one group, and changed before it first runs.
static void mutated(void) {
  ze_command_queue_handle_t queue = make_queue(&gpu, kOutOfOrder);
  ze_command_list_handle_t list = make_regular_list(&gpu, kMutable);
  const ze_mutable_command_id_exp_desc_t wanted = {ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC, NULL,
                                                   ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT};
  uint64_t id;
  OK(zeCommandListGetNextCommandIdExp(list, &wanted, &id));
  launch(list, kernel, 1, NULL);
  OK(zeCommandListClose(list));

  const ze_mutable_group_count_exp_desc_t groups = {ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC, NULL, id,
                                                    &(ze_group_count_t){kGroups, 1, 1}};
  const ze_mutable_commands_exp_desc_t changes = {ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC, &groups};
  OK(zeCommandListUpdateMutableCommandsExp(list, &changes));
  OK(zeCommandListClose(list));
  for (int run = 0; run < kRuns; ++run) execute_and_wait(queue, list);
}

// For a graph of two launches.
static void end_capture_and_run(ze_command_list_handle_t list) {
  ze_graph_handle_t captured;
  ze_executable_graph_handle_t executable;
  OK(zeCommandListEndGraphCaptureExt(list, NULL, &captured));
  OK(zeGraphInstantiateExt(captured, NULL, &executable));
  for (int run = 0; run < kRuns / 2; ++run) {
    OK(zeCommandListAppendGraphExt(list, executable, NULL, NULL, 0, NULL));
  }
  wait_for_list(list);
  OK(zeExecutableGraphDestroyExt(executable));
  OK(zeGraphDestroyExt(captured));
}

static void graph(void) {
  ze_command_list_handle_t list = make_immediate_list(&gpu, kInOrder);
  OK(zeCommandListBeginGraphCaptureExt(list, NULL));
  launch_once(list, NULL);
  launch_once(list, NULL);
  end_capture_and_run(list);
}

static void forked_graph(void) {
  ze_command_list_handle_t list = make_immediate_list(&gpu, kInOrder);
  ze_command_list_handle_t branch = make_immediate_list(&gpu, kInOrder);
  ze_event_handle_t fork = counter_event(ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE);
  ze_event_handle_t join = counter_event(ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE);
  OK(zeCommandListBeginGraphCaptureExt(list, NULL));
  launch_once(list, fork);
  OK(zeCommandListAppendLaunchKernel(branch, kernel, &(ze_group_count_t){kGroups, 1, 1}, join, 1, &fork));
  OK(zeCommandListAppendWaitOnEvents(list, 1, &join));
  end_capture_and_run(list);
}

// The copy engine.

static void copy_engine(void) { execute_regular_list(copy_once, kOnCopyEngine, plain_event()); }
static void copy_immediate(void) {
  append_wait_and_reset(copy_once, kOnCopyEngine | kInOrder, plain_event());
}

static void copy_timed(void) {
  ze_event_handle_t event = timed_event();
  append_wait_and_reset(copy_once, kOnCopyEngine | kInOrder, event);
  print_own_timing(event);
}

static const struct {
  const char* name;
  void (*run)(void);
} kWays[] = {
    {"plain", plain},
    {"init-drivers", plain},
    {"dlsym", plain},
    {"quick-exit", quick_exit_after},
    {"in-order", in_order},
    {"with-arguments", with_arguments},
    {"with-parameters", with_parameters},
    {"counter", counter_pool},
    {"counter-without-timestamps", counter_without_timestamps},
    {"counter-reused-early", counter_reused_early},
    {"ipc", ipc},
    {"device-reset", device_reset},
    {"poll-behind-gate", poll_behind_gate},
    {"two-threads", two_threads},
    {"two-devices", two_devices},
    {"many", many},
    {"idle", idle},
    {"unknown-call", unknown_call},
    {"regular", regular},
    {"regular-in-order", regular_in_order},
    {"regular-timed", regular_timed},
    {"immediate-append", immediate_append},
    {"mutated", mutated},
    {"graph", graph},
    {"forked-graph", forked_graph},
    {"copy-engine", copy_engine},
    {"copy-immediate", copy_immediate},
    {"copy-timed", copy_timed},
};

static ze_driver_handle_t initialize(const char* way) {
  if (strcmp(way, "init-drivers") == 0) {
    ze_init_driver_type_desc_t type = {ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC, NULL,
                                       ZE_INIT_DRIVER_TYPE_FLAG_GPU};
    uint32_t count = 1;
    ze_driver_handle_t driver;
    OK(zeInitDrivers(&count, &driver, &type));
    return driver;
  }

  // This is how SYCL's runtime gets at the loader.
  ze_result_t (*init)(ze_init_flags_t) = zeInit;
  if (strcmp(way, "dlsym") == 0) init = dlsym(dlopen("libze_loader.so.1", RTLD_NOW), "zeInit");
  OK(init(0));
  return first_driver();
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  spirv_path = arguments[1];
  const char* way = arguments[2];
  gpu = open_gpu(initialize(way), 0, spirv_path);
  kernel = make_kernel(&gpu, "scales");
  for (size_t index = 0; index < sizeof kWays / sizeof *kWays; ++index) {
    if (strcmp(way, kWays[index].name) != 0) continue;
    kWays[index].run();
    return 0;
  }
  return 2;
}

// The old kernels that restrict.c imitates.
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What a version of Linux knows, from the version notes of perf_event_open(2) and syscalls(2).
struct OldKernel {
  const char* version;
  uint32_t attr_bytes;
  int attr_flag_count;
  int sample_type_count;
  uint32_t last_x86_system_call;
  uint32_t last_arm_system_call;
  uint64_t software_event_count;
  // Faults, each of which is imitated in a file of its own.
  bool has_stale_stack_pointers;
  bool hides_traced_stops;
};
static const struct OldKernel kLinux2_6_38 = {.version = "2.6.38",
                                              .attr_bytes = PERF_ATTR_SIZE_VER1,
                                              .attr_flag_count = 19,
                                              .sample_type_count = 11,
                                              .last_x86_system_call = 302,
                                              .last_arm_system_call = 263,
                                              .software_event_count = PERF_COUNT_SW_DUMMY,
                                              .hides_traced_stops = true};
static const struct OldKernel kLinux3_10 = {.version = "3.10",
                                            .attr_bytes = PERF_ATTR_SIZE_VER3,
                                            .attr_flag_count = 23,
                                            .sample_type_count = 16,
                                            .last_x86_system_call = 313,
                                            .last_arm_system_call = 273,
                                            .software_event_count = PERF_COUNT_SW_DUMMY,
                                            .has_stale_stack_pointers = true};
// CentOS 7.9 has much of later versions' perf_event, such as the records of context switches.
static const struct OldKernel kCentOs7 = {.version = "centos7",
                                          .attr_bytes = PERF_ATTR_SIZE_VER5,
                                          .attr_flag_count = 28,
                                          .sample_type_count = 20,
                                          .last_x86_system_call = 331,
                                          .last_arm_system_call = 290,
                                          .software_event_count = PERF_COUNT_SW_BPF_OUTPUT + 1,
                                          .has_stale_stack_pointers = true};

// Null when no old kernel is imitated.
static const struct OldKernel* kernel;

// The old kernels that restrict.c imitates.
#pragma once

#include <linux/perf_event.h>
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
};
static const struct OldKernel kLinux2_6_38 = {.version = "2.6.38",
                                              .attr_bytes = PERF_ATTR_SIZE_VER1,
                                              .attr_flag_count = 19,
                                              .sample_type_count = 11,
                                              .last_x86_system_call = 302,
                                              .last_arm_system_call = 263};
static const struct OldKernel kLinux3_10 = {.version = "3.10",
                                            .attr_bytes = PERF_ATTR_SIZE_VER3,
                                            .attr_flag_count = 23,
                                            .sample_type_count = 16,
                                            .last_x86_system_call = 313,
                                            .last_arm_system_call = 273};

// Null when no old kernel is imitated.
static const struct OldKernel* kernel;

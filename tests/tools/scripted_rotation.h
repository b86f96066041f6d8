// How Linux before 4.17 shares out the counters, after ctx_flexible_sched_in and rotate_ctx in
// kernel/perf_event.c of 2.6.38. The groups of a task are in one list, whichever CPU they are for. Each CPU
// takes its enabled groups in that order until one does not fit. At each tick of the task's run time, the
// first group of the list moves to its end.
//
// The events behind the groups are real ones, which this enables and disables. So their counts and times are
// true.
#pragma once

#include <sched.h>

#include "intercept.h"

enum { kTickNs = 10000000, kAnyCpu = -1 };

struct GroupList;

struct RotatedGroup {
  struct GroupList* list;
  int cpu;
  long size;
  int leader;      // A copy of its descriptor, or -1 on a CPU that this machine lacks.
  int timekeeper;  // An event that is enabled whenever the group's owner wants that.
  bool is_enabled;
  bool is_on_counters;
};

// The kernel's perf_event_context: of a task, or of a CPU if `pid` is -1.
struct GroupList {
  pid_t pid;
  int cpu;
  int clock;
  uint64_t tick_count;
  long counter_count;
  int size;
  struct RotatedGroup** groups;
  struct GroupList* next;
};
static struct GroupList* group_lists;

// The time of a task's children belongs to an event only if they inherit it.
static int open_clock(pid_t pid, int cpu, bool is_inherited) {
  struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                 .size = sizeof attr,
                                 .config = PERF_COUNT_SW_CPU_CLOCK,
                                 .inherit = is_inherited,
                                 .exclude_kernel = 1};
  return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, /*group_fd=*/-1, /*flags=*/0);
}

static uint64_t read_clock_ns(int clock) {
  uint64_t time_ns = 0;
  return read(clock, &time_ns, sizeof time_ns) > 0 ? time_ns : 0;
}

static void switch_event(int fd, bool is_on) {
  ioctl(fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static void share_out_counters(const struct GroupList* list) {
  // By CPU, after a first place for the groups of any CPU. Once a group has not fitted, the count stays too
  // high.
  long wanted[CPU_SETSIZE + 1] = {0};
  for (int place = 0; place < list->size; ++place) {
    struct RotatedGroup* group = list->groups[place];
    if (group->leader < 0) continue;
    if (group->is_enabled) wanted[group->cpu + 1] += group->size;
    const bool goes_on = group->is_enabled && wanted[group->cpu + 1] <= list->counter_count;
    if (goes_on != group->is_on_counters) switch_event(group->leader, goes_on);
    group->is_on_counters = goes_on;
  }
}

static struct GroupList* list_for(pid_t pid, int cpu, bool is_inherited, long counter_count) {
  const int own_cpu = pid == -1 ? cpu : kAnyCpu;
  for (struct GroupList* list = group_lists; list != NULL; list = list->next) {
    if (list->pid == pid && list->cpu == own_cpu) return list;
  }

  struct GroupList* list = calloc(1, sizeof *list);
  *list = (struct GroupList){.pid = pid,
                             .cpu = own_cpu,
                             .clock = open_clock(pid, own_cpu, is_inherited),
                             .counter_count = counter_count,
                             .next = group_lists};
  group_lists = list;
  return list;
}

// The group is disabled. `leader` is -1 on a CPU that this machine lacks.
static struct RotatedGroup* add_rotated_group(pid_t pid, int cpu, int leader, bool is_inherited,
                                              long counter_count) {
  struct GroupList* list = list_for(pid, cpu, is_inherited, counter_count);
  struct RotatedGroup* group = calloc(1, sizeof *group);
  *group = (struct RotatedGroup){.list = list, .cpu = cpu, .size = 1, .leader = -1, .timekeeper = -1};
  if (leader >= 0) {
    group->leader = dup(leader);
    group->timekeeper = open_clock(pid, cpu, is_inherited);
    switch_event(group->timekeeper, false);
  }

  void* grown = realloc((void*)list->groups, (list->size + 1) * sizeof(struct RotatedGroup*));
  if (grown == NULL) abort();
  list->groups = (struct RotatedGroup**)grown;
  list->groups[list->size] = group;
  ++list->size;
  return group;
}

static void enable_rotated_group(struct RotatedGroup* group, bool is_enabled) {
  group->is_enabled = is_enabled;
  if (group->leader < 0) return;
  switch_event(group->timekeeper, is_enabled);
  share_out_counters(group->list);
}

static void move_to_end(struct GroupList* list, int place) {
  struct RotatedGroup* moved = list->groups[place];
  for (; place + 1 < list->size; ++place) list->groups[place] = list->groups[place + 1];
  list->groups[place] = moved;
}

// Its memory stays, since its members may still be read.
static void remove_rotated_group(struct RotatedGroup* group) {
  enable_rotated_group(group, false);
  close(group->leader);
  close(group->timekeeper);
  group->leader = -1;
  group->timekeeper = -1;

  struct GroupList* list = group->list;
  int place = 0;
  while (list->groups[place] != group) ++place;
  move_to_end(list, place);
  --list->size;
}

static void rotate_groups(void) {
  for (struct GroupList* list = group_lists; list != NULL; list = list->next) {
    if (list->size < 2) continue;
    const uint64_t tick_count = read_clock_ns(list->clock) / kTickNs;
    if (tick_count <= list->tick_count) continue;
    list->tick_count = tick_count;
    move_to_end(list, /*place=*/0);
    share_out_counters(list);
  }
}

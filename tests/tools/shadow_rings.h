// Puts a copy between each of the agent's perf rings and the agent, so that samples can be changed on the
// way.
//
// A ring is read-only, and a system call's arguments cannot be changed. So for the length of the agent's
// mmap, its descriptor of the event is replaced by one of a memory file. Its next use of the event puts it
// back.
#pragma once

#include <sched.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "intercept.h"

// It may change the sample, but not its size.
typedef void SampleEditor(const struct perf_event_attr* attr, struct perf_event_header* sample);

struct ShadowRing {
  struct perf_event_attr attr;
  struct perf_event_mmap_page* real;
  struct perf_event_mmap_page* shadow;
  uint64_t data_bytes;
};

enum { kMostShadowRings = 4096 };
static struct ShadowRing shadow_rings[kMostShadowRings];
static int shadow_ring_count;

// The agent maps a ring right after it has opened its event.
static struct perf_event_attr last_opened_attr;

// The descriptor that has been replaced, if `tid` is not zero.
static struct {
  uint32_t tid;
  int number;
  int event;
  ino_t memory_file;
} replaced;

static void add_shadow_ring_rules(void) {
  enum { kLeastCounterBytes = 32, kMostCounterBytes = 64 };
  const uint32_t action = SECCOMP_RET_USER_NOTIF;
  add_rule_for_agent(SYS_mmap, /*argument=*/3, BPF_JEQ, MAP_SHARED | MAP_POPULATE, action);

  // The uses of an event, and the moments before which the agent expects to have all records.
  add_rule_for_agent(SYS_ioctl, /*argument=*/1, BPF_JEQ, PERF_EVENT_IOC_ENABLE, action);
  add_rule_for_agent(SYS_ioctl, /*argument=*/1, BPF_JEQ, PERF_EVENT_IOC_DISABLE, action);
  add_rule_for_agent(SYS_ioctl, /*argument=*/1, BPF_JEQ, PERF_EVENT_IOC_SET_OUTPUT, action);
  for (uint32_t bytes = kLeastCounterBytes; bytes <= kMostCounterBytes; bytes += sizeof(uint64_t)) {
    add_rule_for_agent(SYS_read, /*argument=*/2, BPF_JEQ, bytes, action);
  }
  add_rule_for_agent(SYS_ppoll, kSystemCallNumber, BPF_JEQ, SYS_ppoll, action);
  add_rule_for_agent(SYS_wait4, /*argument=*/2, BPF_JEQ, __WALL | WNOHANG, action);
}

static void set_descriptor(const struct seccomp_notif* call, int number, int source) {
  const struct seccomp_notif_addfd change = {.id = call->id,
                                             .flags = SECCOMP_ADDFD_FLAG_SETFD,
                                             .srcfd = source,
                                             .newfd = number,
                                             .newfd_flags = O_CLOEXEC};
  ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &change);
}

// Zero for a descriptor that is not open.
static ino_t inode_of(int fd) {
  struct stat status = {0};
  (void)fstat(fd, &status);
  return status.st_ino;
}

// The agent may have closed the descriptor meanwhile.
static void put_descriptor_back(const struct seccomp_notif* call) {
  const int present = copy_descriptor(call, replaced.number);
  if (inode_of(present) == replaced.memory_file) set_descriptor(call, replaced.number, replaced.event);
  close(present);
  close(replaced.event);
  replaced.tid = 0;
}

// A kernel does not wait for a CPU before it writes a record. If this process did, a ring would overflow,
// which takes 13 ms at the start of a run. Only a privileged user gets the priority.
static void run_ahead_of_other_processes(void) {
  const struct sched_param priority = {.sched_priority = sched_get_priority_min(SCHED_FIFO)};
  (void)sched_setscheduler(/*pid=*/0, SCHED_FIFO, &priority);
}

// Handles mmap(address, length, protection, flags, fd, offset).
static int map_shadow(const struct seccomp_notif* call) {
  const bool has_registers = (last_opened_attr.sample_type & PERF_SAMPLE_REGS_USER) != 0;
  // The records of tasks must not overtake the samples, so they take the same way.
  if (!has_registers && !last_opened_attr.task) return kLeaveToKernel;
  if (shadow_ring_count == kMostShadowRings) return ENOMEM;
  if (shadow_ring_count == 0) run_ahead_of_other_processes();

  const size_t length = call->data.args[1];
  const int number = (int)call->data.args[4];
  const int event = copy_descriptor(call, number);
  void* real = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, event, /*offset=*/0);
  if (real == MAP_FAILED) {
    close(event);
    return EPERM;
  }

  const int memory_file = memfd_create("ring", /*flags=*/0);
  if (ftruncate(memory_file, (off_t)length) != 0) _exit(kOwnFailure);
  void* shadow = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file, /*offset=*/0);
  shadow_rings[shadow_ring_count] =
      (struct ShadowRing){last_opened_attr, real, shadow, length - getpagesize()};
  ++shadow_ring_count;

  replaced.tid = call->pid;
  replaced.number = number;
  replaced.event = event;
  replaced.memory_file = inode_of(memory_file);
  set_descriptor(call, number, memory_file);
  close(memory_file);
  return kLeaveToKernel;
}

static bool has_unread_shadow(void) {
  for (int index = 0; index < shadow_ring_count; ++index) {
    const struct perf_event_mmap_page* shadow = shadow_rings[index].shadow;
    if (shadow->data_head != __atomic_load_n(&shadow->data_tail, __ATOMIC_ACQUIRE)) return true;
  }
  return false;
}

static int handle_shadow_rings(const struct seccomp_notif* call, int64_t* result) {
  if (replaced.tid == call->pid) put_descriptor_back(call);
  if (call->data.nr == SYS_perf_event_open) read_attr(call, &last_opened_attr);
  if (call->data.nr == SYS_mmap) return map_shadow(call);

  // The real ring may have woken the agent before its records were in the copy.
  const bool is_poll_without_wait = call->data.nr == SYS_ppoll && has_unread_shadow();
  *result = 0;
  return is_poll_without_wait ? kAnswered : kLeaveToKernel;
}

// Records start at multiples of a word, so no word wraps round.
static uint64_t* word_in_ring(struct perf_event_mmap_page* control, uint64_t data_bytes, uint64_t position) {
  return (uint64_t*)((char*)control + getpagesize() + position % data_bytes);
}

// A record has the same position in both rings, and the real one keeps it until the agent has read the copy.
// Returns the new head of the copy.
static uint64_t copy_new_records(const struct ShadowRing* ring, SampleEditor* edit) {
  static uint64_t record[(UINT16_MAX + 1) / sizeof(uint64_t)];
  const uint64_t head = __atomic_load_n(&ring->real->data_head, __ATOMIC_ACQUIRE);
  uint64_t position = ring->shadow->data_head;
  while (position < head) {
    struct perf_event_header* header = (struct perf_event_header*)record;
    memcpy(header, word_in_ring(ring->real, ring->data_bytes, position), sizeof *header);
    const uint64_t offset = position % ring->data_bytes;
    const uint64_t first_bytes = MIN(header->size, ring->data_bytes - offset);
    const uint64_t wrapped_bytes = header->size - first_bytes;

    memcpy(record, word_in_ring(ring->real, ring->data_bytes, position), first_bytes);
    memcpy((char*)record + first_bytes, word_in_ring(ring->real, ring->data_bytes, 0), wrapped_bytes);
    if (header->type == PERF_RECORD_SAMPLE) edit(&ring->attr, header);
    memcpy(word_in_ring(ring->shadow, ring->data_bytes, position), record, first_bytes);
    memcpy(word_in_ring(ring->shadow, ring->data_bytes, 0), (char*)record + first_bytes, wrapped_bytes);
    position += header->size;
  }

  const uint64_t tail = __atomic_load_n(&ring->shadow->data_tail, __ATOMIC_ACQUIRE);
  __atomic_store_n(&ring->real->data_tail, tail, __ATOMIC_RELEASE);
  return position;
}

// All heads move at about one moment, so that no ring seems to be ahead of another.
static void fill_shadow_rings(SampleEditor* edit) {
  static uint64_t heads[kMostShadowRings];
  for (int index = 0; index < shadow_ring_count; ++index) {
    heads[index] = copy_new_records(&shadow_rings[index], edit);
  }
  for (int index = 0; index < shadow_ring_count; ++index) {
    __atomic_store_n(&shadow_rings[index].shadow->data_head, heads[index], __ATOMIC_RELEASE);
  }
}

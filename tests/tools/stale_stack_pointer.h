// Before Linux 4.1, a thread in a system call on x86-64 has the stack pointer of its last interrupt or fault
// among its saved registers. Samples show that one, and so does /proc/PID/syscall. /proc/PID/stat has that
// of the last system call, also once the thread has woken (KSTK_ESP in arch/x86/kernel/process_64.c).
#pragma once

#include <inttypes.h>

#include "old_kernel.h"
#include "shadow_rings.h"

// From the kernel's asm/perf_regs.h for x86.
enum { kPerfRegisterCx = 2, kPerfRegisterSp = 7, kPerfRegisterIp = 8 };
// How far off the stack pointer is when no earlier one is known.
enum { kUsualStaleBytes = 32 };

// By tid, modulo the size.
enum { kThreadSlots = 4096 };
static uint64_t interrupted_sps[kThreadSlots];
static uint64_t system_call_sps[kThreadSlots];

static bool has_stale_stack_pointers(void) {
#ifdef __x86_64__
  return kernel != NULL && kernel->has_stale_stack_pointers;
#else
  return false;
#endif
}

static void add_stale_stack_pointer_rules(void) {
  if (!has_stale_stack_pointers()) return;
  add_shadow_ring_rules();
  add_rule_for_agent(SYS_openat, /*argument=*/2, BPF_JEQ, O_RDONLY | O_CLOEXEC, SECCOMP_RET_USER_NOTIF);
}

// The copy of a stack holds only what lies above the true stack pointer, so the stale one is always higher.
static uint64_t stale_bytes(uint32_t tid, uint64_t sp) {
  enum { kMostStaleBytes = 4096 };
  const uint64_t distance = interrupted_sps[tid % kThreadSlots] - sp;
  return distance > 0 && distance < kMostStaleBytes ? distance : kUsualStaleBytes;
}

static uint64_t* sampled_register(const struct perf_event_attr* attr, uint64_t* registers, int index) {
  return registers + __builtin_popcountll(attr->sample_regs_user & ((1ULL << index) - 1));
}

// `stack` is the word with the size of the copy. The copy follows, and then how much of it is filled.
static void drop_start_of_stack(uint64_t* stack, uint64_t dropped_bytes) {
  const uint64_t room_bytes = stack[0];
  if (room_bytes == 0) return;
  char* copy = (char*)(stack + 1);
  uint64_t* filled_bytes = (uint64_t*)(copy + room_bytes);
  *filled_bytes -= MIN(dropped_bytes, *filled_bytes);
  memmove(copy, copy + dropped_bytes, *filled_bytes);
}

static void make_sample_stale(const struct perf_event_attr* attr, struct perf_event_header* sample) {
  const uint64_t type = attr->sample_type;
  const uint64_t words_first = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                               PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
  uint64_t* word = (uint64_t*)(sample + 1);
  const uint32_t tid = (type & PERF_SAMPLE_TID) != 0 ? word[type & PERF_SAMPLE_IP] >> 32 : 0;
  word += __builtin_popcountll(type & words_first);
  if ((type & PERF_SAMPLE_CALLCHAIN) != 0) word += 1 + word[0];
  if ((type & PERF_SAMPLE_REGS_USER) == 0 || word[0] != PERF_SAMPLE_REGS_ABI_64) return;

  // The instruction `syscall` leaves its return address in rcx.
  uint64_t* registers = word + 1;
  uint64_t* sp = sampled_register(attr, registers, kPerfRegisterSp);
  const bool is_in_kernel = (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
  const uint64_t pc = *sampled_register(attr, registers, kPerfRegisterIp);
  if (!is_in_kernel || *sampled_register(attr, registers, kPerfRegisterCx) != pc) {
    interrupted_sps[tid % kThreadSlots] = *sp;
    return;
  }

  const uint64_t distance = stale_bytes(tid, *sp);
  *sp += distance;
  uint64_t* stack = registers + __builtin_popcountll(attr->sample_regs_user);
  if ((type & PERF_SAMPLE_STACK_USER) != 0) drop_start_of_stack(stack, distance);
}

static void tend_stale_stack_pointers(void) { fill_shadow_rings(make_sample_stale); }

// Where the word after so many spaces starts. Null if there is none.
static const char* after_spaces(const char* text, int count) {
  for (int passed = 0; passed < count && text != NULL; ++passed) {
    text = strchr(text, ' ');
    if (text != NULL) ++text;
  }
  return text;
}

// Answers an open with a file of this text, in which one word is replaced.
static int open_edited(const struct seccomp_notif* call, const char* text, const char* old_word,
                       const char* new_word, int64_t* result) {
  const int file = memfd_create("text", /*flags=*/0);
  dprintf(file, "%.*s%s%s", (int)(old_word - text), text, new_word, strchr(old_word, ' '));
  lseek(file, 0, SEEK_SET);
  const struct seccomp_notif_addfd for_caller = {.id = call->id, .srcfd = file, .newfd_flags = O_CLOEXEC};
  *result = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &for_caller);
  close(file);
  return *result >= 0 ? kAnswered : EMFILE;
}

// Handles openat(directory, path, flags).
static int open_stale_file(const struct seccomp_notif* call, int64_t* result) {
  enum { kSpacesBeforeSp = 7, kSpacesFromNameToSp = 27 };
  char path[64] = {0};
  read_argument(call, /*argument=*/1, path, sizeof path - 1);
  char tid_digits[16] = {0};
  char name[16] = {0};
  if (sscanf(path, "/proc/%*[0-9]/task/%15[0-9]/%15s", tid_digits, name) != 2) return kLeaveToKernel;
  const bool is_stat = strcmp(name, "stat") == 0;
  if (!is_stat && strcmp(name, "syscall") != 0) return kLeaveToKernel;

  const pid_t tid = (pid_t)strtol(tid_digits, NULL, 10);
  const struct ProcText system_call = read_proc_file(tid, "syscall");
  const char* sp_word = after_spaces(system_call.text, kSpacesBeforeSp);
  const bool is_in_system_call = sp_word != NULL;
  if (is_in_system_call) system_call_sps[tid % kThreadSlots] = strtoull(sp_word, NULL, 16);
  const uint64_t sp = system_call_sps[tid % kThreadSlots];

  char new_word[24];
  if (!is_stat) {
    if (!is_in_system_call) return kLeaveToKernel;
    (void)snprintf(new_word, sizeof new_word, "%#" PRIx64, sp + stale_bytes(tid, sp));
    return open_edited(call, system_call.text, sp_word, new_word, result);
  }
  const struct ProcText stat = read_proc_file(tid, "stat");
  const char* stat_word = after_spaces(strrchr(stat.text, ')'), kSpacesFromNameToSp);
  if (stat_word == NULL) return kLeaveToKernel;
  (void)snprintf(new_word, sizeof new_word, "%" PRIu64, sp);
  return open_edited(call, stat.text, stat_word, new_word, result);
}

static int handle_stale_stack_pointers(const struct seccomp_notif* call, int64_t* result) {
  if (!has_stale_stack_pointers()) return kLeaveToKernel;
  const int outcome = handle_shadow_rings(call, result);
  return call->data.nr == SYS_openat ? open_stale_file(call, result) : outcome;
}

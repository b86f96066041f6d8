// Copies of the stacks of blocked threads, kept until the switch records tell which wait each belongs to.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <string>

#include "target/arch/registers.h"

namespace xprof {

struct StackCopy {
  uint64_t from_ns = 0;  // A wait that holds both of these times had this stack.
  uint64_t until_ns = 0;
  Registers registers;  // Only the stack pointer and the program counter are known.
  std::string bytes;    // From the stack pointer up.
};

// Any thread may use it. A thread's copies must be added in time order.
class StackCopies {
 public:
  // Drops the copy if the thread has too many already.
  void Add(uint32_t tid, StackCopy copy);
  // Finds the last copy that was made wholly within a wait, and so cannot be of another. Forgets all that
  // were made before the wait's end.
  bool Take(uint32_t tid, uint64_t wait_start_ns, uint64_t wait_end_ns, StackCopy& copy);
  void Forget(uint32_t tid, uint64_t until_ns);

 private:
  std::mutex mutex_;
  std::map<uint32_t, std::deque<StackCopy>> copies_;  // By tid.
};

}  // namespace xprof

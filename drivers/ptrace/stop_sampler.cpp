#include "drivers/ptrace/stop_sampler.h"

#include <cstdlib>

#include "drivers/tracee/stopped_stack.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {

void StopSampler::Take(TaskId task, const std::vector<std::string>& stat, const TraceeRegisters& registers,
                       uint64_t weight, uint32_t metric) {
  if (stat.size() <= kStatProcessor) return;  // The thread has been killed meanwhile.
  StackSample sample;
  sample.time_ns = access_.NowNs();
  sample.task = task;
  sample.cpu = Describe(task, stat, sample.time_ns);
  sample.metric = metric;
  sample.weight = weight;

  const Registers state = registers.ForUnwinding();
  StoppedStack memory(access_, registers.tid(), stack_buffer_, limit_bytes_);
  Capture(state, memory, sample.stack);
  sink_.OnStackSample(sample);
}

void StopSampler::TakeWait(Wait wait, const Registers& registers, pid_t stopped_tid) {
  const std::vector<std::string> stat = access_.ReadStat(wait.task);
  if (stat.size() <= kStatProcessor) return;
  wait.cpu = Describe(wait.task, stat, wait.end_ns);

  StoppedStack memory(access_, stopped_tid, stack_buffer_, limit_bytes_);
  Capture(registers, memory, wait.stack);
  sink_.OnWait(wait);
}

uint32_t StopSampler::Describe(TaskId task, const std::vector<std::string>& stat, uint64_t now_ns) {
  RefreshMappings(task, stat[kStatVirtualSize], now_ns);
  sink_.OnRename(now_ns, task, stat[kStatName]);
  return static_cast<uint32_t>(std::strtoul(stat[kStatProcessor].c_str(), nullptr, /*base=*/10));
}

void StopSampler::Capture(const Registers& registers, StackMemory& memory, CapturedStack& stack) const {
  if (limit_bytes_ != 0) stack.end_beyond_memory = StackEnd::kCapped;
  if (takes_stacks_) {
    stack.registers = &registers;
    stack.memory = &memory;
  } else {
    stack.user_chain = {registers.pc};
    stack.chain_end = StackEnd::kNotCollected;
  }
}

// Reading the mappings at every sample would be slow. Without the filter, a change in the size of the address
// space is the best hint of new code, and a time limit catches the changes that keep the size.
void StopSampler::RefreshMappings(TaskId task, const std::string& virtual_size, uint64_t now_ns) {
  constexpr uint64_t kGuessedLifetimeNs = 100 * kMillisecond;
  KnownMappings& known = mappings_[task.pid];
  const bool is_known = known.read_ns != 0;
  const bool may_have_changed =
      known.virtual_size != virtual_size || now_ns - known.read_ns > kGuessedLifetimeNs;
  if (is_known && !(must_guess_at_mappings_ && may_have_changed)) return;

  known = {now_ns, virtual_size};
  sink_.OnAllMappings(now_ns, task, ReadExecutableMappings(static_cast<pid_t>(task.tid)));
}

}  // namespace xprof

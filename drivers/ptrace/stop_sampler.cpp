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
  sample.cpu = static_cast<uint32_t>(std::strtoul(stat[kStatProcessor].c_str(), nullptr, /*base=*/10));
  sample.metric = metric;
  sample.weight = weight;

  RefreshMappings(task, stat[kStatVirtualSize], sample.time_ns);
  sink_.OnRename(sample.time_ns, task, stat[kStatName]);

  const Registers state = registers.ForUnwinding();
  StoppedStack memory(access_, registers.tid(), stack_buffer_, limit_bytes_);
  if (limit_bytes_ != 0) sample.stack.end_beyond_memory = StackEnd::kCapped;
  if (takes_stacks_) {
    sample.stack.registers = &state;
    sample.stack.memory = &memory;
  } else {
    sample.stack.user_chain = {state.pc};
    sample.stack.chain_end = StackEnd::kNotCollected;
  }
  sink_.OnStackSample(sample);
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

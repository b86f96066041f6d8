#include "drivers/ptrace/stop_sampler.h"

#include <cstdlib>

#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {

void StopSampler::Take(TaskId task, const std::vector<std::string>& stat, const TraceeRegisters& registers,
                       uint64_t weight_ns) {
  constexpr uint64_t kGuessedLifetimeNs = 100 * kMillisecond;
  if (stat.size() <= kStatProcessor) return;
  const auto tid = static_cast<pid_t>(task.tid);
  RawSample sample;
  sample.time_ns = NowNs();
  sample.task = task;
  sample.cpu = static_cast<uint32_t>(std::strtoul(stat[kStatProcessor].c_str(), nullptr, 10));
  sample.weight = weight_ns;

  KnownMappings& known = mappings_[task.pid];
  const bool may_have_changed =
      known.virtual_size != stat[kStatVirtualSize] || sample.time_ns - known.read_ns > kGuessedLifetimeNs;
  if (known.read_ns == 0 || (guess_changes_ && may_have_changed)) {
    known = {sample.time_ns, stat[kStatVirtualSize]};
    sink_.OnAllMappings(sample.time_ns, task, ReadExecutableMappings(tid));
  }
  sink_.OnRename(sample.time_ns, task, stat[kStatName]);

  const Registers state = registers.ForUnwinding();
  StoppedStack stack(tid, stack_buffer_, limit_bytes_);
  sample.is_capped = limit_bytes_ != 0;
  if (stacks_) {
    sample.registers = &state;
    sample.memory = &stack;
  } else {
    sample.user_chain = {state.pc};
    sample.chain_end = StackEnd::kNotCollected;
  }
  sink_.OnSample(sample);
}

}  // namespace xprof

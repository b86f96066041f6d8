#include "drivers/ptrace/sample_weights.h"

#include <algorithm>

namespace xprof {

// The timer counts whole kernel ticks, and our stops take their time out of the very next tick. So a sample
// is charged no more than the thread has really run. Run time that is left over is kept for later samples.
uint64_t SampleWeights::WeighTimerSample(uint64_t ticked_ns, uint64_t interval_ns, ThreadClocks clocks) {
  // More than this is not the ticks' rounding, but time in the kernel.
  constexpr uint64_t kMostSamplesOfCredit = 8;
  uint64_t weight_ns = ledger_.WeightOf(ticked_ns, interval_ns, clocks.user_ns);
  if (clocks.run_ns > charged_run_ns_) {
    const uint64_t credit_ns = std::min(clocks.run_ns - charged_run_ns_, kMostSamplesOfCredit * weight_ns);
    weight_ns = std::min(weight_ns, credit_ns);
    charged_run_ns_ = clocks.run_ns - (credit_ns - weight_ns);
  }
  ledger_.OnSample(weight_ns, clocks.user_ns);
  return weight_ns;
}

uint64_t SampleWeights::WeighDirectSample(uint64_t wall_ns, Activity activity, ThreadClocks clocks) {
  uint64_t weight_ns = wall_ns;
  if (clocks.run_ns != 0) {
    const uint64_t used_ns = clocks.run_ns - charged_run_ns_;
    charged_run_ns_ = clocks.run_ns;
    weight_ns = activity == Activity::kOnlyOwnCode ? used_ns : std::min(wall_ns, used_ns);
  }
  ledger_.OnSample(weight_ns, clocks.user_ns);
  return weight_ns;
}

}  // namespace xprof

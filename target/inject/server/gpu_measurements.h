// Turns what the tracers read from a GPU into samples and counters.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "target/inject/abi/gpu_samples.h"
#include "target/inject/server/site_table.h"
#include "target/record/trace_sink.h"

namespace xprof {

// The requests come from the app, so no number in them is trusted. It belongs to the tracer server's thread.
class GpuMeasurements {
 public:
  GpuMeasurements(TraceSiteTable& sites, TraceSink& sink) : sites_(sites), sink_(sink) {}

  // Both return the number that later requests use.
  uint32_t AddModule(uint64_t now_ns, const std::string& elf);
  uint32_t AddKernel(const SampledKernelRequest& request);

  void Record(pid_t pid, const StallSamplesNotice& notice);
  void Record(const GpuCountersNotice& notice);
  void Record(const GpuStreamNotice& notice) { open_stream_count_ += notice.is_open ? 1 : -1; }

  // Warns of measurements that a process took along when it died.
  void Finish();

 private:
  struct Kernel {
    Frame first_instruction;
    bool has_code = false;  // Otherwise that frame is a named one, and stands for all its instructions.
    LabelsRecord labels;
  };

  TracedSite& SiteOf(const StallCounts& counts);
  std::vector<uint32_t> MetricsOfReasons(const std::vector<std::string>& reasons);

  TraceSiteTable& sites_;
  TraceSink& sink_;
  std::vector<uint32_t> module_images_;  // The number is the index plus one, like the next.
  std::vector<Kernel> kernels_;
  std::map<std::string, uint32_t> modules_by_hash_;
  std::map<std::pair<uint32_t, uint64_t>, TracedSite> instructions_;  // By kernel and offset.
  std::map<std::string, uint32_t> metrics_by_reason_;
  int64_t open_stream_count_ = 0;
};

}  // namespace xprof

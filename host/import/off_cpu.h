// `perf record --off-cpu` sums each thread's waits by stack, and appends the sums as samples. Their times are
// made up, so that they sort last (tools/perf/util/bpf_off_cpu.c of Linux).
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "host/import/perf_file.h"

namespace xprof {

bool IsOffCpuEvent(const RecordedEvent& event);
bool IsMadeUpTime(uint64_t time_ns);

// Holds those samples, so that each can be delivered while its process still has its mappings.
class OffCpuSums {
 public:
  struct Sample {
    perf::RecordHeader header;
    std::string body;
  };

  // Reads through the recording, if it has the event.
  explicit OffCpuSums(const PerfFile& recording);

  bool is_recorded() const { return is_recorded_; }
  // Each sample is given only once.
  std::vector<Sample> TakeOfThread(uint32_t tid);
  std::vector<Sample> TakeRest();

 private:
  void HoldIfSum(const RecordingDescription& recording, const perf::RecordHeader& header, ByteReader body);

  const bool is_recorded_;
  std::map<uint32_t, std::vector<Sample>> by_tid_;
};

}  // namespace xprof

#include "host/import/off_cpu.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "host/import/perf_sample.h"

namespace xprof {
namespace {

bool IsBpfOutput(const RecordedEvent& event) {
  constexpr uint64_t kBpfOutput = 10;  // PERF_COUNT_SW_BPF_OUTPUT
  return event.attr.type == perf::kTypeSoftware && event.attr.config == kBpfOutput;
}

}  // namespace

bool IsOffCpuEvent(const RecordedEvent& event) {
  return IsBpfOutput(event) && event.name.starts_with("offcpu-time");
}

bool IsMadeUpTime(uint64_t time_ns) {
  constexpr uint64_t kOffCpuTimestamp = ~uint64_t{0} << 32;
  return time_ns >= kOffCpuTimestamp;
}

// It does not go by the event's name, which a file that is cut has lost.
OffCpuSums::OffCpuSums(const PerfFile& recording)
    : is_recorded_(std::ranges::any_of(recording.description().events(), IsBpfOutput)) {
  if (!is_recorded_) return;
  // Damage is reported when the records are read for their other samples.
  recording.ReadRecords([&](const perf::RecordHeader& header, ByteReader body) {
    HoldIfSum(recording.description(), header, body);
  });
}

void OffCpuSums::HoldIfSum(const RecordingDescription& recording, const perf::RecordHeader& header,
                           ByteReader body) {
  if (header.type != perf::kRecordSample || !IsMadeUpTime(TimeOfRecord(recording, header, body))) return;

  // A damaged one is held too, so that it is counted when it is delivered.
  RecordedSample recorded;
  const bool is_whole = ReadRecordedSample(recording, header, body, recorded);
  const uint32_t tid = is_whole ? recorded.sample.task.tid : 0;
  by_tid_[tid].push_back({header, body.Rest()});
}

std::vector<OffCpuSums::Sample> OffCpuSums::TakeOfThread(uint32_t tid) {
  auto node = by_tid_.extract(tid);
  return node ? std::move(node.mapped()) : std::vector<Sample>();
}

std::vector<OffCpuSums::Sample> OffCpuSums::TakeRest() {
  std::vector<Sample> rest;
  for (auto& [tid, samples] : by_tid_) std::ranges::move(samples, std::back_inserter(rest));
  by_tid_.clear();
  return rest;
}

}  // namespace xprof

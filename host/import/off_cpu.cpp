#include "host/import/off_cpu.h"

#include <algorithm>
#include <iterator>

#include "host/import/perf_sample.h"

namespace xprof {

namespace {

bool IsBpfOutput(const RecordedEvent& event) {
  constexpr uint64_t kBpfOutput = 10;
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

// Not by the name, which a file that is cut has lost.
OffCpuSums::OffCpuSums(const PerfFile& recording)
    : is_recorded_(std::ranges::any_of(recording.events, IsBpfOutput)) {
  if (!is_recorded_) return;
  recording.ReadRecords([&](const perf::RecordHeader& header, ByteReader body) {
    if (header.type != perf::kRecordSample || !IsMadeUpTime(TimeOfRecord(recording, header, body))) return;
    RecordedSample sample;
    ParseRecordedSample(recording, header, body, sample);  // A damaged one is counted when it is delivered.
    by_thread_[sample.raw.task.tid].push_back({header, body.Rest()});
  });
}

std::vector<OffCpuSums::Sample> OffCpuSums::TakeOfThread(uint32_t tid) {
  auto node = by_thread_.extract(tid);
  return node ? std::move(node.mapped()) : std::vector<Sample>();
}

std::vector<OffCpuSums::Sample> OffCpuSums::TakeRest() {
  std::vector<Sample> rest;
  for (auto& [tid, samples] : by_thread_) std::ranges::move(samples, std::back_inserter(rest));
  by_thread_.clear();
  return rest;
}

}  // namespace xprof

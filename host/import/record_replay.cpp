#include "host/import/record_replay.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "drivers/perf_format/task_records.h"
#include "host/import/perf_data_format.h"
#include "target/record/time_sorter.h"

namespace xprof {

RecordReplay::RecordReplay(const PerfFile& recording, SampleSink& sink, CodeLookup& code, MappingFacts& facts,
                           ImportedMetrics& metrics)
    : recording_(recording),
      sink_(sink),
      code_(code),
      facts_(facts),
      metrics_(metrics),
      off_cpu_sums_(recording) {}

ReplaySummary RecordReplay::Run() {
  const bool is_read_to_end = DeliverInTimeOrder();
  DeliverOffCpuSums(off_cpu_sums_.TakeRest());
  ReportLostSamples();
  return {.is_whole = is_read_to_end && !recording_.is_cut(),
          .unreadable_samples = unreadable_samples_,
          .start_ns = std::min(first_ns_, last_ns_),
          .end_ns = last_ns_};
}

// perf writes one ring after the other, and marks the end of each pass over them.
bool RecordReplay::DeliverInTimeOrder() {
  // This bounds the memory for a recording without such marks.
  constexpr size_t kMostBytesInPass = 256 << 20;

  TimeSorter<TimedRecord> sorter;
  size_t bytes_in_pass = 0;
  const auto end_pass = [&] {
    sorter.EndPass([this](const TimedRecord& record) { Deliver(record); });
    bytes_in_pass = 0;
  };

  const bool is_read_to_end = recording_.ReadRecords([&](const perf::RecordHeader& header, ByteReader body) {
    if (header.type == perf_data::kFinishedRound || bytes_in_pass > kMostBytesInPass) end_pass();
    if (header.type >= perf_data::kUserTypeStart) return;
    const uint64_t time_ns = TimeOfRecord(recording_.description(), header, body);
    if (off_cpu_sums_.is_recorded() && IsMadeUpTime(time_ns)) return;
    bytes_in_pass += body.remaining() + sizeof(TimedRecord);
    sorter.Add(time_ns, {header, time_ns, body.Rest()});
  });

  // The sorter is one pass behind.
  end_pass();
  end_pass();
  return is_read_to_end;
}

void RecordReplay::Deliver(const TimedRecord& record) {
  // An app that waits may have no sample near its start or its end.
  if (off_cpu_sums_.is_recorded() && record.time_ns != 0) ExtendRunTo(record.time_ns);

  ByteReader body(record.body);
  switch (record.header.type) {
    case perf::kRecordSample:
      DeliverSample(record);
      break;
    case perf::kRecordMmap:
    case perf::kRecordMmap2:
      DeliverMapping(record);
      break;
    case perf::kRecordExit:
      DeliverOffCpuSums(off_cpu_sums_.TakeOfThread(SubjectOf(record.header, body).tid));
      DeliverTaskChange(record);
      break;
    case perf::kRecordThrottle:
      sink_.OnLoss(LossKind::kThrottled, 1);
      break;
    case perf::kRecordLost:
      lost_in_rings_ += body.Fixed<perf::LostRecord>().lost;
      break;
    case perf::kRecordLostSamples:
      lost_samples_ += body.Fixed<perf::LostSamplesRecord>().lost;
      break;
    default:
      DeliverTaskChange(record);
      break;
  }
}

void RecordReplay::DeliverMapping(const TimedRecord& record) {
  // perf makes up a mapping of the kernel. Its name ends in a symbol, whose address is in place of the
  // offset.
  constexpr std::string_view kKernelPrefix = "[kernel.kallsyms]";

  const ByteReader body(record.body);
  TaskId task;
  Mapping mapping;
  if (!ParseMapping(record.header, body, task, mapping)) return;

  const std::string build_id = BuildIdOfMapping(record.header, body);
  if (!build_id.empty()) facts_.AddBuildId(mapping.path, ToHex(build_id));
  if (mapping.path.starts_with(kKernelPrefix)) {
    facts_.AddKernelSymbol(mapping.path.substr(kKernelPrefix.size()), /*address=*/mapping.file_offset);
  }

  const bool is_data = (record.header.misc & perf::kMiscMmapData) != 0;
  if (!is_data && !IsInKernelMode(record.header)) sink_.OnMapping(record.time_ns, task, mapping);
}

// A name without the mark of an exec may still be one. The kernel may be old, and the name that perf makes up
// for a process that was running already has no mark either.
void RecordReplay::DeliverTaskChange(const TimedRecord& record) {
  const bool has_exec_mark = (record.header.misc & perf::kMiscCommExec) != 0;
  DeliverTaskRecord(record.header, ByteReader(record.body), record.time_ns,
                    /*execs_are_marked=*/has_exec_mark, sink_);
}

void RecordReplay::DeliverOffCpuSums(std::vector<OffCpuSums::Sample> sums) {
  for (OffCpuSums::Sample& sum : sums) DeliverSample({sum.header, last_ns_, std::move(sum.body)});
}

void RecordReplay::DeliverSample(const TimedRecord& record) {
  RecordedSample recorded;
  if (!ReadRecordedSample(recording_.description(), record.header, ByteReader(record.body), recorded)) {
    ++unreadable_samples_;
    return;
  }
  StackSample& sample = recorded.sample;
  sample.time_ns = record.time_ns;
  ExtendRunTo(record.time_ns);

  // The CPU keeps only the latest calls, and none from before the recording. So a short list of them does not
  // prove that the stack is whole.
  const uint64_t outermost = recorded.outermost_call_address;
  if (outermost != 0 && code_.IsThreadEntry(sample.time_ns, sample.task, outermost)) {
    sample.stack.chain_end = StackEnd::kComplete;
  }

  if (recorded.counters.empty()) {
    DeliverSampleOf(recorded.event, sample);
  } else {
    DeliverGroup(recorded);
  }
}

// Each member of the group gets a sample, which weighs what it has counted since the one before.
void RecordReplay::DeliverGroup(RecordedSample& recorded) {
  StackSample& sample = recorded.sample;
  const bool threads_count_apart = (recorded.event->attr.flags & perf::kInherit) != 0;
  const uint32_t tid = threads_count_apart ? sample.task.tid : 0;

  for (const CounterValue& counter : recorded.counters) {
    uint64_t& last_value = last_counter_values_[{counter.id, tid}];
    if (counter.value > last_value) {
      sample.weight = counter.value - last_value;
      DeliverSampleOf(recording_.description().EventWithId(counter.id), sample);
    }
    last_value = counter.value;
  }
}

void RecordReplay::DeliverSampleOf(const RecordedEvent* event, StackSample& sample) {
  const std::optional<uint32_t> metric = metrics_.CountSample(event, sample.weight);
  if (!metric) return;
  sample.metric = *metric;
  sink_.OnStackSample(sample);
}

// Newer versions of perf sum up at the end what they have reported on the way, so the two must not be added.
void RecordReplay::ReportLostSamples() {
  const LossKind kind = lost_in_rings_ > 0 ? LossKind::kRingFull : LossKind::kNotTaken;
  sink_.OnLoss(kind, std::max(lost_in_rings_, lost_samples_));
}

void RecordReplay::ExtendRunTo(uint64_t time_ns) {
  first_ns_ = std::min(first_ns_, time_ns);
  last_ns_ = std::max(last_ns_, time_ns);
}

}  // namespace xprof

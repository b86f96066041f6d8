#include "drivers/perf/record_dispatcher.h"

#include <algorithm>
#include <string>
#include <vector>

#include "drivers/perf/running_tasks.h"
#include "drivers/perf_format/task_records.h"
#include "target/system/proc_files.h"

namespace xprof {

void RecordDispatcher::DeliverUntilClosed(RecordQueue& queue) {
  bool is_open = true;
  while (is_open) {
    is_open = queue.Deliver([this](const QueuedRecord& record) { Deliver(record); });

    parts_.sink.OnLoss(LossKind::kAgentBusy, queue.TakeDropCount());
    const uint64_t task_drop_count = queue.TakeTaskDropCount();
    if (task_drop_count != 0) OnTaskRecordsLost(task_drop_count, NowNs());
  }
}

void RecordDispatcher::Deliver(const QueuedRecord& record) {
  const uint64_t time_ns = record.time + settings_.clock_offset_ns;
  parts_.fast_phase.OnRecord(time_ns);

  ByteReader body = record.body;
  switch (record.header.type) {
    case perf::kRecordSample:
      DeliverSample(record, time_ns);
      break;
    case perf::kRecordMmap:
    case perf::kRecordMmap2:
      parts_.mappings.Deliver(record.header, body, time_ns, parts_.sink);
      break;

    // These come only when waits are measured.
    case perf::kRecordSwitch:
      parts_.waits->OnSwitch(record.header, body, time_ns);
      break;
    case kRecordSwitchLossBegins:
      parts_.waits->OnLossBegin(time_ns);
      break;
    case kRecordSwitchLossEnds:
      parts_.waits->OnLossEnd(time_ns);
      break;

    case perf::kRecordThrottle:
      parts_.sink.OnLoss(LossKind::kThrottled, 1);
      break;
    case perf::kRecordLost:
      OnSamplesLost(body.Fixed<perf::LostRecord>().lost);
      break;
    case kRecordLostTasks:
      OnTaskRecordsLost(body.Fixed<perf::LostRecord>().lost, time_ns);
      break;
    case kRecordResumed:
      parts_.fast_phase.EndNoLaterThan(time_ns);  // The fast event of the process stays off.
      DescribeRunningProcess(static_cast<pid_t>(body.Fixed<uint32_t>()), time_ns, parts_.sink);
      break;
    default:
      DeliverTaskChange(record, time_ns);
      break;
  }
}

void RecordDispatcher::DeliverSample(const QueuedRecord& record, uint64_t time_ns) {
  const bool is_parsed = parts_.parser.Parse(record.header, record.body, parsed_);
  const EventIds::Entry source = is_parsed ? parts_.event_ids.Find(parsed_.event_id) : EventIds::Entry();
  if (source.event == nullptr) {
    parts_.sink.OnLoss(LossKind::kRingFull, 1);  // The record was damaged in the ring.
    return;
  }

  const SampledEvent& event = *source.event;
  StackSample& sample = parsed_.sample;
  const bool is_of_idle_cpu = settings_.samples_idle_task && sample.task.pid == 0;
  if (is_of_idle_cpu || IsFromSurplusEvent(sample.task.tid, source.origin)) return;
  if (event.phase == SampledEvent::Phase::kWaitStacks) {
    parts_.waits->OnStack(record.header, record.body, sample.task.tid);
    return;
  }
  if (!parts_.fast_phase.SampleCounts(event, time_ns)) return;

  sample.time_ns = time_ns;
  sample.metric = event.spec.metric.id;
  sample.weight = event.spec.metric.period;
  sample.stack.end_beyond_memory = EndBeyondCopy(record);
  sampled_pids_.insert(sample.task.pid);
  if (parsed_.is_of_32_bit_code) Report32BitProcess(sample.task.pid);

  if (parts_.deep_stacks != nullptr) {
    parts_.deep_stacks->Deliver(sample);
  } else {
    parts_.sink.OnStackSample(sample);
  }
}

// A thread that is born while the agent attaches to its process may inherit events, and be given its own as
// well. The newest that it is heard from count, since inherited ones may be of some CPUs only, or closed
// later.
bool RecordDispatcher::IsFromSurplusEvent(uint32_t tid, size_t origin) {
  if (!parts_.event_ids.has_several_origins()) return false;

  size_t& newest_origin = origins_[tid];
  newest_origin = std::max(newest_origin, origin);
  return origin != newest_origin;
}

StackEnd RecordDispatcher::EndBeyondCopy(const QueuedRecord& record) const {
  if (record.was_cut) return StackEnd::kCutByPressure;
  return settings_.is_copy_capped ? StackEnd::kCapped : StackEnd::kCopyExhausted;
}

void RecordDispatcher::Report32BitProcess(uint32_t pid) {
  const bool is_new = reported_32_bit_pids_.insert(pid).second;
  if (!is_new) return;

  const std::string name = NameOf({pid, pid});
  parts_.sink.OnGap({GapCause::k32Bit, name.empty() ? "one that ended at once" : name});
}

void RecordDispatcher::DeliverTaskChange(const QueuedRecord& record, uint64_t time_ns) {
  const perf::RecordHeader& header = record.header;
  if (header.type == perf::kRecordExit) ForgetTask(SubjectOf(header, record.body));

  if (header.type == perf::kRecordComm && parts_.deep_stacks != nullptr) {
    const bool may_be_exec = !settings_.execs_are_marked || (header.misc & perf::kMiscCommExec) != 0;
    if (may_be_exec) parts_.deep_stacks->Forget(SubjectOf(header, record.body).tid);
  }
  DeliverTaskRecord(header, record.body, time_ns, settings_.execs_are_marked, parts_.sink);
}

void RecordDispatcher::ForgetTask(TaskId task) {
  // If the process has other threads, its next sample puts it back.
  sampled_pids_.erase(task.pid);
  reported_32_bit_pids_.erase(task.pid);

  origins_.erase(task.tid);
  if (parts_.waits != nullptr) parts_.waits->OnExit(task.tid);
  if (parts_.deep_stacks != nullptr) parts_.deep_stacks->Forget(task.tid);
}

void RecordDispatcher::OnSamplesLost(uint64_t count) {
  reported_lost_count_ += count;
  parts_.sink.OnLoss(LossKind::kRingFull, count);
}

// Mappings may have been among them, so those of the processes that have samples are read again from /proc.
void RecordDispatcher::OnTaskRecordsLost(uint64_t count, uint64_t time_ns) {
  parts_.sink.OnLoss(LossKind::kMappings, count);
  for (const uint32_t pid : sampled_pids_) {
    const pid_t tid = LiveThreadOf(static_cast<pid_t>(pid));
    const std::vector<Mapping> mappings = ReadExecutableMappings(tid);
    if (!mappings.empty()) parts_.sink.OnAllMappings(time_ns, {pid, static_cast<uint32_t>(tid)}, mappings);
  }
}

}  // namespace xprof

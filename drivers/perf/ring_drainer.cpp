#include "drivers/perf/ring_drainer.h"

#include <algorithm>

#include "drivers/perf/running_tasks.h"
#include "drivers/perf_event/ring_plan.h"
#include "drivers/perf_format/task_records.h"
#include "target/system/thread_priority.h"

namespace xprof {

RingDrainer::RingDrainer(const Parts& parts, pid_t pid, uint64_t clock_offset_ns)
    : parts_(parts), clock_offset_ns_(clock_offset_ns), escapes_(process_view_, parts.sink) {
  if (parts.request.reach == SamplingRequest::Reach::kNewProcess)
    escapes_.AwaitExecOf(static_cast<uint32_t>(pid));
  if (parts.request.offers != nullptr) {
    const ProcessAttacher::Parts attacher_parts{*parts.request.offers, parts.events, parts.event_switch,
                                                parts.queue};
    attacher_ = std::make_unique<ProcessAttacher>(attacher_parts, clock_offset_ns);
  }
}

void RingDrainer::DrainUntilStopped(int stop_fd) {
  RaiseThreadPriority();
  ChoosePolledDescriptors(stop_fd);

  bool goes_on = true;
  while (goes_on) {
    goes_on = AwaitRecords();
    std::vector<uint32_t> offered;
    if (attacher_ && goes_on) offered = parts_.request.offers->Take();
    // The second pass finds little, and lets the queue release the records of the first.
    DrainAllRings();
    DrainAllRings();

    if (attacher_ && attacher_->Update(offered)) ChoosePolledDescriptors(stop_fd);
    for (const uint32_t pid : escapes_.EndPass(NowNs())) {
      if (ResumeSampling(pid)) ChoosePolledDescriptors(stop_fd);
    }
  }
  parts_.queue.Close();
}

void RingDrainer::ChoosePolledDescriptors(int stop_fd) {
  polled_.clear();
  polled_.push_back({stop_fd, POLLIN, /*revents=*/0});
  if (attacher_) polled_.push_back({parts_.request.offers->descriptor(), POLLIN, /*revents=*/0});
  for (const int fd : parts_.events.WakingDescriptors()) polled_.push_back({fd, POLLIN, /*revents=*/0});
}

bool RingDrainer::AwaitRecords() {
  const uint64_t now_ns = NowNs();
  const uint64_t drain_gap_ns = DrainGapNs(now_ns - last_task_record_ns_);
  const timespec timeout = ToTimespec(std::min(drain_gap_ns, escapes_.PatienceNs(now_ns)));
  ppoll(polled_.data(), polled_.size(), &timeout, /*sigmask=*/nullptr);

  // An event whose tasks have all ended would stay ready for ever. poll skips a negative descriptor.
  for (pollfd& entry : polled_) {
    if ((entry.revents & (POLLHUP | POLLERR)) != 0) entry.fd = -1;
  }
  return polled_.front().revents == 0;
}

void RingDrainer::DrainAllRings() {
  for (const EventSet::Cpu& cpu : parts_.events.cpus()) {
    cpu.task_ring->Drain(
        [this](const perf::RecordHeader& header, ByteReader body) { OnTaskRingRecord(header, body); });
    if (cpu.sample_ring) DrainSampleRing(*cpu.sample_ring);
  }
  parts_.queue.EndPass();
  if (attacher_) attacher_->families().EndPass();
}

void RingDrainer::OnTaskRingRecord(perf::RecordHeader header, ByteReader body) {
  last_task_record_ns_ = NowNs();
  if (header.type == perf::kRecordLost) header.type = kRecordLostTasks;
  // Events on whole CPUs belong to no process, so none can escape them.
  const bool can_escape = parts_.request.reach != SamplingRequest::Reach::kSystem;
  if (attacher_) {
    attacher_->families().OnTaskRecord(header, body);
  } else if (can_escape) {
    escapes_.OnTaskRecord(header, body);
  }

  const bool is_queued = parts_.queue.Add(header, body);
  if (is_queued && IsMappingRecord(header)) {
    parts_.mappings.OnQueued(header, body, RecordTime(header, body) + clock_offset_ns_);
  }
}

void RingDrainer::DrainSampleRing(PerfRing& ring) {
  uint64_t last_time = 0;
  const bool was_full = ring.Drain([&](const perf::RecordHeader& header, ByteReader body) {
    last_time = RecordTime(header, body);
    parts_.queue.Add(header, body);
  });

  // The kernel's own record of a loss comes only after the loss. By then, the switches of other CPUs would
  // have been paired wrongly already.
  if (was_full && parts_.request.measures_waits) parts_.queue.AddSwitchLoss(last_time, PerfClockNow());
}

// Gives new events to a process that has lost its own. False if it got none.
bool RingDrainer::ResumeSampling(uint32_t pid) {
  // They stay open until the end of the run, so they may take only this part of the descriptors.
  constexpr uint64_t kPartsOfDescriptors = 4;

  EventSet& events = parts_.events;
  const size_t count_before = events.AddedDescriptorCount();
  if (count_before > ReadMachineLimits().descriptor_limit / kPartsOfDescriptors) return false;

  // A refusal needs no report: the sink knows of the escape, and some threads may have got events anyway.
  const Problem ignored = AddThreadsOfProcess(static_cast<pid_t>(pid), /*opened_tid=*/0, events);
  if (events.AddedDescriptorCount() == count_before) return false;

  parts_.queue.AddResumed(pid, PerfClockNow());
  events.EnableTaskRecords();

  // Any child that is born after this look inherits all the events, and has its records.
  if (escapes_.TakeBackIfItHasForked(pid)) {
    events.CloseAddedSince(count_before);
    return false;
  }
  parts_.event_switch.EnableNewEvents();
  return true;
}

}  // namespace xprof

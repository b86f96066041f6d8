#include "target/inject/server/event_drain.h"

#include <sys/mman.h>

#include <cerrno>
#include <csignal>

#include "target/system/proc_files.h"

namespace xprof {
namespace {

enum TracedMetric : uint32_t { kDeviceTime = 200, kTransferBytes, kHostApiTime, kTaskTime, kTaskCount };

// Events wait until the driver has had time to tell of their threads.
constexpr uint64_t kHoldNs = 150 * kMillisecond;

SampleRecord Measure(uint32_t metric, uint64_t weight, uint64_t delay_ns = 0) {
  SampleRecord sample;
  sample.metric = metric;
  sample.weight = weight;
  sample.delay_ns = delay_ns;
  return sample;
}

}  // namespace

UniqueFd EventDrain::AddRing(pid_t pid) {
  Retire(pid);  // It has run exec.
  UniqueFd file = AnonymousFile();
  if (ftruncate(file.get(), sizeof(TraceRing)) != 0) return {};
  void* memory = mmap(nullptr, sizeof(TraceRing), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return {};
  rings_[pid].memory.reset(static_cast<TraceRing*>(memory),
                           [](TraceRing* ring) { munmap(ring, sizeof *ring); });
  return file;
}

bool EventDrain::HasRoomForSite() {
  if (sites_.size() < kMaxTraceSites) return true;
  recorder_.OnNote(Severity::kWarning,
                   "There were over a million kinds of traced call, and the later ones are left out.");
  return false;
}

uint32_t EventDrain::AddSite(pid_t pid, const SiteRequest& request) {
  if (!HasRoomForSite()) return 0;
  if (!std::exchange(has_calls_, true)) {
    recorder_.AddMetric({kDeviceTime, kDeviceTimeName, Unit::kNanoseconds, 0});
    recorder_.AddMetric({kTransferBytes, kTransferBytesName, Unit::kBytes, 0});
    recorder_.AddMetric({kHostApiTime, kHostApiTimeName, Unit::kNanoseconds, 0});
  }
  Site site;
  site.call.end = request.end;
  site.call.labels = {static_cast<uint32_t>(sites_.size() + 1), request.labels};
  site.call.labels.labels.push_back({kTaskLabel, request.task.empty() ? request.call : request.task});
  site.call.frames = {recorder_.NamedFrame("[" + request.api + "]", request.call)};
  KnownSpace& known = spaces_[pid];
  for (const uint64_t address : request.chain) {
    CodeRegion region;
    if (known.libraries_version != request.libraries_version || !known.space.Find(address - 1, region)) {
      const auto id = static_cast<uint32_t>(pid);
      known = {request.libraries_version, recorder_.SpaceOf({id, id}, ReadExecutableMappings(pid))};
    }
    if (!known.space.Find(address - 1, region)) {
      site.call.end = StackEnd::kBadFrame;
      break;
    }
    site.call.frames.push_back({region.OffsetOf(address), region.image, true});
  }
  site.task = site.call;
  const bool has_own_name = !request.task.empty() && request.task != request.call;
  if (has_own_name)
    site.task.frames.insert(site.task.frames.begin(), recorder_.NamedFrame("[Device]", request.task));
  sites_.push_back(std::move(site));
  return static_cast<uint32_t>(sites_.size());
}

uint32_t EventDrain::AddSpanSite(const std::string& domain, const std::string& name) {
  const auto known = span_sites_.find({domain, name});
  if (known != span_sites_.end()) return known->second;
  if (!HasRoomForSite()) return 0;
  if (!std::exchange(has_spans_, true)) {
    recorder_.AddMetric({kTaskTime, kTaskTimeName, Unit::kNanoseconds, 0, MetricKind::kSpan});
    recorder_.AddMetric({kTaskCount, "Task Count", Unit::kEvents, 0, MetricKind::kSpan});
  }
  const auto id = static_cast<uint32_t>(sites_.size() + 1);
  Site site;
  site.is_span = true;
  site.call.frames = {recorder_.NamedFrame("[ITT]", name)};
  site.call.end = StackEnd::kNotCollected;
  site.call.labels = {id, {{kSpanLabel, name}, {kDomainLabel, domain}}};
  sites_.push_back(std::move(site));
  span_sites_[{domain, name}] = id;
  return id;
}

void EventDrain::Drain() {
  const uint64_t now_ns = NowNs();
  if (now_ns < next_drain_ns_) return;
  next_drain_ns_ = now_ns + 5 * kMillisecond;
  for (auto entry = rings_.begin(); entry != rings_.end();) {
    const pid_t pid = entry->first;
    SharedRing& ring = entry->second;
    ++entry;
    // A process that has become another user's cannot be signalled, and is still there.
    if (kill(pid, 0) == 0 || errno == EPERM) {
      Hold(pid, ring.reader.Take(*ring.memory));
    } else {
      Retire(pid);
    }
  }
  for (; !held_.empty() && held_.front().drained_ns + kHoldNs < now_ns; held_.pop_front())
    Record(held_.front());
}

void EventDrain::Finish() {
  while (!rings_.empty()) Retire(rings_.begin()->first);
  for (; !held_.empty(); held_.pop_front()) Record(held_.front());
  if (unfinished_ > 0) {
    recorder_.OnNote(Severity::kWarning,
                     std::to_string(unfinished_) +
                         " device commands had not finished when their process ended, and are left out.");
  }
  if (lost_ > 0) {
    recorder_.OnNote(
        Severity::kWarning,
        std::to_string(lost_) +
            " device commands ran, but their runtime gave no timestamps for them, so they are left out.");
  }
  if (unrecorded_ > 0) {
    recorder_.OnNote(
        Severity::kWarning,
        std::to_string(unrecorded_) +
            " traced calls or tasks are left out. Their process could not reach the agent, for lack of "
            "a descriptor or after a change of user or network namespace, or they were nested over "
            "250 deep.");
  }
}

void EventDrain::Hold(pid_t pid, std::vector<TraceEvent> events) {
  if (!events.empty()) held_.push_back({NowNs(), pid, std::move(events)});
}

void EventDrain::Retire(pid_t pid) {
  spaces_.erase(pid);
  const auto found = rings_.find(pid);
  if (found == rings_.end()) return;
  TraceRing& ring = *found->second.memory;
  Hold(pid, found->second.reader.TakeRest(ring));
  unfinished_ += ring.unfinished;
  lost_ += ring.lost;
  unrecorded_ += ring.unrecorded;
  rings_.erase(found);
}

// The app can write anything into the ring, so nothing from it is used unchecked.
void EventDrain::Record(const Batch& batch) {
  for (const TraceEvent& event : batch.events) {
    if (event.site == 0 || event.site > sites_.size()) continue;
    Site& site = sites_[event.site - 1];
    const TaskId task{static_cast<uint32_t>(batch.pid), event.tid};
    if (event.call_end_ns > event.call_start_ns) {
      recorder_.AddTraced(
          event.call_start_ns, task, site.call,
          Measure(site.is_span ? kTaskTime : kHostApiTime, event.call_end_ns - event.call_start_ns));
    }
    if (site.is_span) recorder_.AddTraced(event.call_start_ns, task, site.call, Measure(kTaskCount, 1));
    if (event.start_ns == 0) continue;
    const uint64_t delay_ns = event.start_ns - std::min(event.start_ns, event.call_start_ns);
    recorder_.AddTraced(event.start_ns, task, site.task, Measure(kDeviceTime, event.duration_ns, delay_ns));
    if (event.bytes != 0)
      recorder_.AddTraced(event.start_ns, task, site.task, Measure(kTransferBytes, event.bytes));
  }
}

}  // namespace xprof

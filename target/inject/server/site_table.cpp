#include "target/inject/server/site_table.h"

#include "target/system/proc_files.h"

namespace xprof {
namespace {

uint64_t NsBetween(uint64_t start_ns, uint64_t end_ns) { return end_ns > start_ns ? end_ns - start_ns : 0; }

}  // namespace

uint32_t TraceSiteTable::AddCallSite(pid_t pid, const SiteRequest& request) {
  if (!HasRoomForSite()) return kNoSite;
  if (!has_call_sites_) {
    has_call_sites_ = true;
    device_time_metric_ = sink_.AddMetric(MetricRole::kDeviceTime);
    sink_.AddMetric(MetricRole::kTransferBytes);  // A reader takes its weights from the slices' bytes.
    host_api_time_metric_ = sink_.AddMetric(MetricRole::kHostApiTime);
  }

  Site site;
  site.on_host.labels = LabelsOfCall(pid, request);
  site.on_host.end = request.end;
  site.on_host.frames = {sink_.NamedFrame("[" + request.api + "]", request.call)};
  AddCallerFrames(pid, request, site.on_host);

  site.on_device = site.on_host;
  if (!request.kernel.empty()) {
    std::vector<Frame>& frames = site.on_device.frames;
    frames.insert(frames.begin(), sink_.NamedFrame(kDeviceModuleName, request.kernel));
  }

  const uint32_t id = NextSiteId();
  sites_.push_back(std::move(site));
  return id;
}

uint32_t TraceSiteTable::AddIttSite(const std::string& domain, const std::string& name) {
  const auto known = itt_sites_.find({domain, name});
  if (known != itt_sites_.end()) return known->second;
  if (!HasRoomForSite()) return kNoSite;
  if (itt_sites_.empty()) {
    task_time_metric_ = sink_.AddMetric(MetricRole::kTaskTime);
    sink_.AddMetric(MetricRole::kTaskCount);  // A reader counts the slices.
  }

  const uint32_t id = NextSiteId();
  Site site;
  site.kind = SiteKind::kIttTask;
  site.on_host.labels.id = id;
  site.on_host.labels.labels = {{label::kTask, name}, {label::kTaskDomain, domain}};
  site.on_host.end = StackEnd::kNotCollected;
  site.on_host.frames = {sink_.NamedFrame("[ITT]", name)};

  sites_.push_back(std::move(site));
  itt_sites_[{domain, name}] = id;
  return id;
}

LabelsRecord TraceSiteTable::LabelsOfKernel(const std::string& kernel, const DeviceDescription& device,
                                            std::vector<Label> labels) {
  LabelsRecord record;
  if (!HasRoomForSite()) return record;
  record.id = NextSiteId();
  record.queue_track = tracks_.TrackOfDevice(device);
  record.labels = std::move(labels);
  record.labels.push_back({label::kDevice, device.name});
  record.labels.push_back({label::kComputingTask, kernel});

  sites_.emplace_back();
  sites_.back().kind = SiteKind::kLabelsOnly;
  return record;
}

void TraceSiteTable::Record(pid_t pid, const TraceEvent& event) {
  if (event.site == kNoSite || event.site > sites_.size()) return;
  Site& site = sites_[event.site - 1];
  if (site.kind == SiteKind::kLabelsOnly) return;
  const TaskId thread{static_cast<uint32_t>(pid), event.tid};

  SliceRecord slice;
  slice.length_ns = NsBetween(event.call_start_ns, event.call_end_ns);
  if (site.kind == SiteKind::kIttTask) {
    // A task that is too short for the clock still counts.
    slice.metric = task_time_metric_;
    sink_.AddSlice(event.call_start_ns, thread, site.on_host, slice);
    return;
  }

  // A command of a regular Level Zero list has no call of its own at each run.
  if (slice.length_ns > 0) {
    slice.metric = host_api_time_metric_;
    sink_.AddSlice(event.call_start_ns, thread, site.on_host, slice);
  }
  if (event.device_start_ns != 0) RecordDeviceCommand(thread, event, site);
}

bool TraceSiteTable::HasRoomForSite() {
  if (sites_.size() < kMaxTraceSites) return true;
  sink_.OnNote(Severity::kWarning,
               "There were over a million kinds of traced call, and the later ones are left out.");
  return false;
}

// The labels have the site's own id.
LabelsRecord TraceSiteTable::LabelsOfCall(pid_t pid, const SiteRequest& request) {
  LabelsRecord record;
  record.id = NextSiteId();
  if (request.queue.number != 0) {
    record.queue_track = tracks_.TrackOf(pid, request.queue);
    record.labels.push_back({label::kDevice, request.queue.device.name});
    record.labels.push_back({label::kQueue, std::to_string(request.queue.number)});
  }

  record.labels.insert(record.labels.end(), request.labels.begin(), request.labels.end());
  record.labels.push_back({label::kComputingTask, request.kernel.empty() ? request.call : request.kernel});
  return record;
}

void TraceSiteTable::AddCallerFrames(pid_t pid, const SiteRequest& request, TracedSite& site) {
  for (const uint64_t return_address : request.return_addresses) {
    // The call lies before its return address, which may be just past the end of the mapping.
    CodeRegion region;
    if (!FindCode(pid, request.libraries_version, return_address - 1, region)) {
      site.end = StackEnd::kBadFrame;
      return;
    }
    site.frames.push_back({region.OffsetOf(return_address), region.image, /*is_return=*/true});
  }
}

// The mappings are read again when a library has come or gone, and for an address outside all of them.
bool TraceSiteTable::FindCode(pid_t pid, uint64_t libraries_version, uint64_t address, CodeRegion& region) {
  KnownMappings& known = mappings_[pid];
  if (known.libraries_version == libraries_version && known.space.Find(address, region)) return true;

  const TaskId main_thread{static_cast<uint32_t>(pid), static_cast<uint32_t>(pid)};
  known.libraries_version = libraries_version;
  known.space = sink_.SpaceOf(main_thread, ReadExecutableMappings(pid));
  return known.space.Find(address, region);
}

void TraceSiteTable::RecordDeviceCommand(TaskId thread, const TraceEvent& event, Site& site) {
  SliceRecord slice;
  slice.metric = device_time_metric_;
  slice.track = site.on_device.labels.queue_track;
  slice.bytes = event.bytes;
  slice.since_cause_ns = NsBetween(event.call_start_ns, event.device_start_ns);
  if (event.device_duration_ns != kUntimedNs) {
    slice.length_ns = event.device_duration_ns;
    sink_.AddSlice(event.device_start_ns, thread, site.on_device, slice);
    return;
  }

  ++untimed_count_;
  TracedSite* twin = UntimedTwinOf(site);
  if (twin != nullptr) sink_.AddSlice(event.device_start_ns, thread, *twin, slice);
}

// Null if there are too many sites.
TracedSite* TraceSiteTable::UntimedTwinOf(Site& site) {
  if (site.untimed_twin == kNoSite) {
    if (!HasRoomForSite()) return nullptr;
    site.untimed_twin = NextSiteId();

    Site twin;
    twin.kind = SiteKind::kLabelsOnly;
    twin.on_device.frames = site.on_device.frames;
    twin.on_device.end = site.on_device.end;
    twin.on_device.labels = site.on_device.labels;
    twin.on_device.labels.id = site.untimed_twin;
    twin.on_device.labels.labels.push_back({label::kUntimed, untimed::kByRuntime});
    sites_.push_back(std::move(twin));
  }
  return &sites_[site.untimed_twin - 1].on_device;
}

}  // namespace xprof

// Holds the sites that the tracers have described, and turns each of their events into slices.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "target/inject/abi/requests.h"
#include "target/inject/abi/trace_ring.h"
#include "target/inject/server/queue_tracks.h"
#include "target/record/address_space.h"
#include "target/record/trace_sink.h"

namespace xprof {

// An ITT task or an API call becomes a slice on its thread's track, and a kernel or a transfer one on its
// queue's track. It belongs to the tracer server's thread.
class TraceSiteTable {
 public:
  explicit TraceSiteTable(TraceSink& sink) : sink_(sink), tracks_(sink) {}

  // Both return the site's id, or kNoSite if there are too many.
  // The process must be waiting for the answer, so that its mappings are still those of the site's stack.
  uint32_t AddCallSite(pid_t pid, const SiteRequest& request);
  // The same names get the same site, whichever process asks.
  uint32_t AddIttSite(const std::string& domain, const std::string& name);

  // For the samples of a kernel on a GPU. They know neither its launch nor its queue. The id of the labels is
  // kNoLabels if there are too many sites.
  LabelsRecord LabelsOfKernel(const std::string& kernel, const DeviceDescription& device,
                              std::vector<Label> labels);
  uint32_t TrackOfDevice(const DeviceDescription& device) { return tracks_.TrackOfDevice(device); }

  // The app can write anything into its ring, so nothing in the event is trusted.
  void Record(pid_t pid, const TraceEvent& event);

  // When a process has ended or has run exec. Its sites stay, for the events that are yet to be recorded.
  void ForgetMappingsOf(pid_t pid) { mappings_.erase(pid); }

  bool has_call_sites() const { return has_call_sites_; }
  // How many commands ran without times.
  uint64_t untimed_count() const { return untimed_count_; }

 private:
  enum class SiteKind : uint8_t {
    kApiCall,
    kIttTask,
    kLabelsOnly,  // No event has it. It only takes an id for some labels.
  };

  struct Site {
    SiteKind kind = SiteKind::kApiCall;
    TracedSite on_host;
    TracedSite on_device;  // For an API call. A kernel has a frame of its own on top of the host's stack.
    uint32_t untimed_twin = kNoSite;  // The site that has its commands without times, if there were any.
  };

  // A process's mappings, as they were when its libraries had this version.
  struct KnownMappings {
    uint64_t libraries_version = 0;
    AddressSpace space;
  };

  bool HasRoomForSite();
  uint32_t NextSiteId() const { return static_cast<uint32_t>(sites_.size() + 1); }
  LabelsRecord LabelsOfCall(pid_t pid, const SiteRequest& request);
  void AddCallerFrames(pid_t pid, const SiteRequest& request, TracedSite& site);
  bool FindCode(pid_t pid, uint64_t libraries_version, uint64_t address, CodeRegion& region);
  void RecordDeviceCommand(TaskId thread, const TraceEvent& event, Site& site);
  TracedSite* UntimedTwinOf(Site& site);

  TraceSink& sink_;
  QueueTracks tracks_;
  std::deque<Site> sites_;                                             // The id is the index plus one.
  std::map<std::pair<std::string, std::string>, uint32_t> itt_sites_;  // By domain and name.
  std::map<pid_t, KnownMappings> mappings_;
  uint64_t untimed_count_ = 0;

  // A metric is declared with the first site that needs it, so that other runs lack its column.
  bool has_call_sites_ = false;
  uint32_t device_time_metric_ = 0;
  uint32_t host_api_time_metric_ = 0;
  uint32_t task_time_metric_ = 0;
};

}  // namespace xprof

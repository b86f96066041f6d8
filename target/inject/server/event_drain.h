// Turns the events in the tracers' rings into samples.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "target/inject/abi/trace.h"
#include "target/record/recorder.h"

namespace xprof {

class EventDrain {
 public:
  explicit EventDrain(Recorder& recorder) : recorder_(recorder) {}

  // The ring's memory, for the app to map.
  UniqueFd AddRing(pid_t pid);
  // While the process waits, so that its mappings are those of the stack.
  uint32_t AddSite(pid_t pid, const SiteRequest& request);
  // The same names get the same site, whichever process asks.
  uint32_t AddSpanSite(const std::string& domain, const std::string& name);

  void Drain();
  void Finish();

  bool is_idle() const { return rings_.empty() && held_.empty(); }
  bool has_seen_any() const { return has_calls_; }

 private:
  struct Site {
    TracedSite call;
    TracedSite task;
    bool is_span = false;
  };
  struct Batch {
    uint64_t drained_ns;
    pid_t pid;
    std::vector<TraceEvent> events;
  };
  struct KnownSpace {
    uint64_t libraries_version = 0;
    AddressSpace space;
  };
  struct SharedRing {
    std::shared_ptr<TraceRing> memory;
    TraceRingReader reader;
  };

  bool HasRoomForSite();
  void Hold(pid_t pid, std::vector<TraceEvent> events);
  void Retire(pid_t pid);
  void Record(const Batch& batch);

  Recorder& recorder_;
  std::map<pid_t, SharedRing> rings_;
  std::map<pid_t, KnownSpace> spaces_;
  std::deque<Site> sites_;
  std::map<std::pair<std::string, std::string>, uint32_t> span_sites_;  // By domain and name.
  std::deque<Batch> held_;
  uint64_t next_drain_ns_ = 0;
  uint64_t unfinished_ = 0;
  uint64_t lost_ = 0;
  uint64_t unrecorded_ = 0;
  bool has_calls_ = false;
  bool has_spans_ = false;
};

}  // namespace xprof

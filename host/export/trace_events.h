// Spells the events of the Trace Event Format as JSON. It knows nothing of profiles.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "host/report/output.h"

namespace xprof {

// A row of the timeline. The format calls each one a thread of a process.
struct TraceTrackId {
  uint32_t pid = 0;
  uint32_t tid = 0;
};

class TraceEventWriter {
 public:
  explicit TraceEventWriter(Output& out);

  // The ids are our own, since several hosts may use the same ones. Each call makes a new track.
  TraceTrackId AddTrack(const std::string& process, const std::string& name);

  // The slices of one track must nest.
  void Slice(TraceTrackId track, const std::string& name, const std::string& category, uint64_t start_ns,
             uint64_t length_ns);
  void BeginSlice(TraceTrackId track, const std::string& name, const std::string& category, uint64_t time_ns);
  void EndSlice(TraceTrackId track, const std::string& name, const std::string& category, uint64_t time_ns);
  void Instant(TraceTrackId track, const std::string& name, const std::string& category, uint64_t time_ns,
               uint64_t weight);
  // It holds until the next value of that name.
  void Counter(TraceTrackId track, const std::string& name, uint64_t time_ns, double value);
  // An arrow from the slice in which a launch was asked for to the slice that it caused.
  void LaunchArrow(uint64_t id, TraceTrackId from, uint64_t from_ns, TraceTrackId to, uint64_t to_ns);

  // Ends the file, with the findings among its other data.
  void Finish(const std::vector<std::string>& findings);

 private:
  enum class Phase : char {
    kBegin = 'B',
    kEnd = 'E',
    kComplete = 'X',
    kInstant = 'i',
    kCounter = 'C',
    kFlowStart = 's',
    kFlowFinish = 'f',
    kMetadata = 'M',
  };

  // `members` are those that only this phase has.
  void Event(Phase phase, TraceTrackId track, const std::string& name, uint64_t time_ns,
             const std::string& members);
  void NameEvent(TraceTrackId track, const char* what, const std::string& name);

  Output& out_;
  const char* separator_ = "\n";
  std::map<std::string, uint32_t> pid_of_process_;
  uint32_t track_count_ = 0;
};

}  // namespace xprof

#include "host/viewer/tracks.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "target/base/flat_map.h"

namespace xprof {
namespace {

// A track that the page would have if there were no limit.
struct TrackCandidate {
  PageTrack track;
  size_t sample_count = 0;
};

class TrackCandidates {
 public:
  explicit TrackCandidates(const Profile& profile)
      : profile_(profile),
        is_by_process_(profile.threads.size() > kMostPageTracks && profile.processes.size() > 1) {
    for (size_t sample = 0; sample < profile.samples.size(); ++sample) {
      const uint32_t candidate = CandidateOf(sample);
      ++candidates_[candidate].sample_count;
    }
  }

  bool is_by_process() const { return is_by_process_; }
  const std::vector<TrackCandidate>& all() const { return candidates_; }

  uint32_t CandidateOf(size_t index) {
    const Sample& sample = profile_.samples[index];
    const bool is_device_time = profile_.metrics[sample.metric].role == MetricRole::kDeviceTime;
    const Slice* slice = is_device_time ? profile_.SliceOfSample(index) : nullptr;
    const uint32_t queue = slice != nullptr ? slice->track : kNoQueue;

    auto [candidate, is_new] = candidate_of_thread_and_queue_.Insert(PairKey(sample.thread, queue));
    if (is_new) candidate = CandidateFor(Describe(profile_.threads[sample.thread], queue));
    return candidate;
  }

 private:
  static constexpr uint32_t kNoQueue = INT32_MAX;

  std::string ProcessName(const ThreadInfo& thread) const {
    const int64_t rank = profile_.RankOf(thread);
    if (rank >= 0) return fmt::format("rank {}", rank);

    const ProcessRecord& process = profile_.processes[thread.process];
    std::string name = fmt::format("{} (PID: {})", process.name, process.pid);
    if (profile_.streams.size() == 1) return name;
    return profile_.streams[thread.stream].description.host + ": " + name;
  }

  PageTrack Describe(const ThreadInfo& thread, uint32_t queue) const {
    PageTrack track{.process = ProcessName(thread), .is_device = queue != kNoQueue};
    if (track.is_device) {
      track.name = profile_.QueueName(queue);
    } else if (is_by_process_) {
      track.name = track.process;
    } else {
      track.name = fmt::format("{} (TID: {})", thread.record.name, thread.record.tid);
    }
    return track;
  }

  // Tracks that would read the same are one, as when two threads feed one queue.
  uint32_t CandidateFor(const PageTrack& track) {
    const auto [entry, is_new] =
        candidate_of_names_.try_emplace({track.process, track.name}, candidates_.size());
    if (is_new) candidates_.push_back({.track = track});
    return entry->second;
  }

  const Profile& profile_;
  const bool is_by_process_;
  std::vector<TrackCandidate> candidates_;
  std::map<std::pair<std::string, std::string>, uint32_t> candidate_of_names_;
  FlatMap<uint32_t> candidate_of_thread_and_queue_;
};

// The sample count of the last candidate that has room, when one track is kept for all the others.
size_t LeastSampleCountForOwnTrack(const std::vector<TrackCandidate>& candidates) {
  std::vector<size_t> counts(candidates.size());
  std::ranges::transform(candidates, counts.begin(), &TrackCandidate::sample_count);
  std::ranges::sort(counts, std::greater());
  const size_t own_track_count = kMostPageTracks - 1;
  return counts[own_track_count - 1];
}

}  // namespace

PageTracks AssignPageTracks(const Profile& profile) {
  constexpr const char* kOthersName = "[Others]";
  constexpr uint8_t kOthersTrack = 0;
  TrackCandidates candidates(profile);
  const bool are_too_many = candidates.all().size() > kMostPageTracks;
  const size_t least_sample_count = are_too_many ? LeastSampleCountForOwnTrack(candidates.all()) : 0;

  PageTracks assigned;
  if (are_too_many) assigned.tracks.push_back({.name = kOthersName, .process = kOthersName});
  std::vector<uint8_t> track_of_candidate;
  size_t others_count = 0;
  for (const TrackCandidate& candidate : candidates.all()) {
    if (candidate.sample_count >= least_sample_count && assigned.tracks.size() < kMostPageTracks) {
      track_of_candidate.push_back(static_cast<uint8_t>(assigned.tracks.size()));
      assigned.tracks.push_back(candidate.track);
    } else {
      track_of_candidate.push_back(kOthersTrack);
      ++others_count;
    }
  }

  assigned.track_of_sample.reserve(profile.samples.size());
  for (size_t sample = 0; sample < profile.samples.size(); ++sample) {
    assigned.track_of_sample.push_back(track_of_candidate[candidates.CandidateOf(sample)]);
  }

  if (candidates.is_by_process()) {
    assigned.remarks.emplace_back("The threads of each process or rank share a track.");
  }
  if (are_too_many) {
    assigned.remarks.push_back(fmt::format("{} light tracks share the track {}.", others_count, kOthersName));
  }
  return assigned;
}

}  // namespace xprof

// The tracks of the page's timeline, and which samples go on each.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/model/profile.h"

namespace xprof {

// More would be too many to scroll through. A track's number also fits in a byte.
constexpr size_t kMostPageTracks = 128;

struct PageTrack {
  std::string name;
  std::string process;  // Or the rank.
  bool is_device = false;
};

struct PageTracks {
  std::vector<PageTrack> tracks;
  std::vector<uint8_t> track_of_sample;
  std::vector<std::string> remarks;  // For the reader, on what shares a track.
};

// Each thread and each queue gets a track. If the threads are too many, each process does. If there are
// still too many, those with the fewest samples share one.
PageTracks AssignPageTracks(const Profile& profile);

}  // namespace xprof

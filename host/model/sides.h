// The sides of a result that has both the host and one or more cards. It was taken with -offload-target, or
// merged from results of this machine and of targets.
#pragma once

#include <string>
#include <vector>

#include "host/model/profile.h"

namespace xprof {

struct Side {
  std::string name;  // Of the machine.
  bool is_card = false;
  std::vector<bool> has_stream;  // For each of the profile's streams.
};

// The host, and then each card. Empty unless there are both.
std::vector<Side> SidesOf(const Profile& profile);

}  // namespace xprof

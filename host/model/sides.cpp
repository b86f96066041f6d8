#include "host/model/sides.h"

#include <algorithm>
#include <set>

#include "target/base/text.h"

namespace xprof {

std::vector<Side> SidesOf(const Profile& profile) {
  const std::vector<bool> no_streams(profile.streams.size());
  Side host{.has_stream = no_streams};
  std::set<std::string> host_names;  // Merged results may come from several.
  std::vector<Side> sides;

  for (size_t index = 0; index < profile.streams.size(); ++index) {
    const StreamInfo& stream = profile.streams[index];
    if (!stream.IsDescribed()) continue;
    const std::string& name = stream.description.host;
    if (!stream.is_on_card) {
      host.has_stream[index] = true;
      host_names.insert(name);
      continue;
    }
    auto card = std::ranges::find(sides, name, &Side::name);
    if (card == sides.end()) {
      card = sides.insert(card, Side{.name = name, .is_card = true, .has_stream = no_streams});
    }
    card->has_stream[index] = true;
  }
  if (host_names.empty() || sides.empty()) return {};

  host.name = Join({host_names.begin(), host_names.end()}, ", ");
  sides.insert(sides.begin(), host);
  return sides;
}

}  // namespace xprof

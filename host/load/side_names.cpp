#include "host/load/side_names.h"

#include <map>
#include <set>
#include <string>

#include "host/model/sides.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// As the user named it. Empty for this machine, and unless the result is a merged one.
std::string TargetOfOrigin(const Profile& profile, const StreamInfo& stream) {
  const std::vector<Origin>& origins = profile.manifest.origins;
  return stream.origin < origins.size() ? origins[stream.origin].target : "";
}

// The cards of one make tend to have one host name.
void RenameNamesakes(Profile& profile) {
  std::map<std::string, std::set<std::string>> targets_of_name;
  for (const StreamInfo& stream : profile.streams) {
    targets_of_name[stream.description.host].insert(TargetOfOrigin(profile, stream));
  }
  for (StreamInfo& stream : profile.streams) {
    const std::string target = TargetOfOrigin(profile, stream);
    // The streams of a run on several targets already have the user's names.
    const bool is_one_target = !target.empty() && !Contains(target, ",");
    const bool has_namesake = targets_of_name[stream.description.host].size() > 1;
    if (is_one_target && has_namesake) stream.description.host = target;
  }
}

}  // namespace

void NameSides(Profile& profile) {
  RenameNamesakes(profile);
  for (StreamInfo& stream : profile.streams) {
    stream.is_on_card = stream.description.is_offload_target || !TargetOfOrigin(profile, stream).empty();
  }
  if (SidesOf(profile).empty()) return;

  for (StreamInfo& stream : profile.streams) {
    if (!stream.is_on_card || !stream.IsDescribed()) continue;
    for (NoteRecord& note : stream.notes) note.text = stream.description.host + ": " + note.text;
  }
}

}  // namespace xprof

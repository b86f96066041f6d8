#include "host/pmu/countable_events.h"

#include <map>
#include <utility>

#include "host/base/choices.h"
#include "host/base/values.h"
#include "target/base/text.h"

namespace xprof {

std::vector<EventDescription> ListCountableEvents(const Catalogue& catalogue, const TryGroups& try_groups) {
  std::vector<EventDescription> candidates;
  std::vector<EventGroup> groups;
  for (const EventDescription& event : catalogue.KnownEvents()) {
    if (Contains(event.name, ":")) continue;  // The rest of the name would be taken for a modifier.
    EventSpec spec = catalogue.Find(event.name).spec;
    if (spec.codes.empty()) continue;
    candidates.push_back(event);
    groups.push_back({.events = {std::move(spec)}});
  }

  const std::vector<GroupRefusal> refusals = try_groups(groups);
  std::vector<EventDescription> countable;
  for (size_t index = 0; index < candidates.size(); ++index) {
    if (!refusals.at(index)) countable.push_back(candidates[index]);
  }
  return countable;
}

std::vector<std::string> SimilarEventNames(const std::string& name, const Catalogue& catalogue,
                                           const TryGroups& try_groups) {
  constexpr size_t kMostNames = 3;

  std::map<std::string, std::string> spellings;  // By the name in lower case.
  for (const EventDescription& event : ListCountableEvents(catalogue, try_groups)) {
    spellings[Lower(event.name)] = event.name;
  }
  std::vector<std::string> candidates;
  candidates.reserve(spellings.size());
  for (const auto& [lower_name, spelling] : spellings) candidates.push_back(lower_name);

  std::vector<std::string> similar;
  while (similar.size() < kMostNames) {
    const std::string nearest = Nearest(Lower(name), candidates);
    if (nearest.empty()) break;
    similar.push_back(spellings.at(nearest));
    std::erase(candidates, nearest);
  }
  return similar;
}

}  // namespace xprof

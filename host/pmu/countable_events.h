// Which of the known events a target can really count.
#pragma once

#include <string>
#include <vector>

#include "host/pmu/catalogue.h"
#include "host/pmu/group_packer.h"

namespace xprof {

std::vector<EventDescription> ListCountableEvents(const Catalogue& catalogue, const TryGroups& try_groups);

// Up to three of them that the user may have meant, the nearest first.
std::vector<std::string> SimilarEventNames(const std::string& name, const Catalogue& catalogue,
                                           const TryGroups& try_groups);

}  // namespace xprof

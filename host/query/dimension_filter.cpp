#include "host/query/dimension_filter.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/base/choices.h"

namespace xprof {

bool DimensionFilter::Passes(const Profile& profile, const Query& query, const Sample& sample) {
  const Dimension& dimension = keys_.dimension();
  const Site& site = ChargedSite(profile, query, sample, dimension.IsByLine());
  const Place place{.profile = profile, .sample = sample, .site = site};
  const uint32_t key = keys_.KeyOf(place);

  const bool is_new_value = key == passes_.size();
  if (is_new_value) {
    std::vector<std::string> names;
    if (dimension.other_names != nullptr) names = dimension.other_names(place);
    names.insert(names.begin(), keys_.Value(key).AsKey());
    seen_names_.insert(seen_names_.end(), names.begin(), names.end());
    passes_.push_back(Accepts(names));
  }
  return passes_[key];
}

void DimensionFilter::WarnOfUnmatched(std::vector<NoteRecord>& findings) const {
  for (const Filter& filter : filters_) {
    if (std::ranges::count(seen_names_, filter.value) > 0) continue;
    const std::string nearest = Nearest(filter.value, seen_names_);
    const std::string suggestion = nearest.empty() ? "" : "Did you mean " + nearest + "? ";
    findings.push_back({.severity = Severity::kWarning,
                        .text = fmt::format("No sample has {0}={1}. {2}-group-by {0} lists the values.",
                                            filter.dimension->name, filter.value, suggestion)});
  }
}

bool DimensionFilter::Accepts(const std::vector<std::string>& names) const {
  // Where no filter asks for a value, every value is wanted.
  bool is_wanted = std::ranges::all_of(filters_, &Filter::is_negated);
  for (const Filter& filter : filters_) {
    if (std::ranges::count(names, filter.value) == 0) continue;
    if (filter.is_negated) return false;
    is_wanted = true;
  }
  return is_wanted;
}

}  // namespace xprof

#include "host/cli/options.h"

#include <fmt/format.h>

#include <vector>

namespace xprof {
namespace {

std::vector<Option> JoinPartsOfOptionTable() {
  std::vector<Option> options;
  for (const std::span<const Option> part : {ActionOptions(), OptionsOfTargets(), OptionsOfCollections(),
                                             OptionsOfResults(), OptionsOfReports(), OtherOptions()}) {
    options.insert(options.end(), part.begin(), part.end());
  }
  return options;
}

}  // namespace

std::string Option::Spellings() const {
  return short_name.empty() ? fmt::format("-{}", name) : fmt::format("-{}, -{}", name, short_name);
}

std::span<const Option> Options() {
  static const std::vector<Option> options = JoinPartsOfOptionTable();
  return options;
}

}  // namespace xprof

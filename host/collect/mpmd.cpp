#include "host/collect/mpmd.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "host/base/files.h"
#include "host/collect/process_family.h"
#include "target/base/text.h"

namespace xprof {
namespace {

uint32_t LeadingNumber(const std::string& text) {
  return static_cast<uint32_t>(std::strtoul(text.c_str(), nullptr, 10));
}

// A rank that cannot tell which others are in its part can speak only for itself.
RankRange RankAlone(const Rank& rank) { return {static_cast<uint32_t>(rank.number), 1}; }

RankRange PartOfSizes(const std::vector<uint32_t>& sizes, const Rank& rank) {
  const bool were_misread = std::accumulate(sizes.begin(), sizes.end(), uint64_t{0}) != rank.count;
  if (were_misread) return RankAlone(rank);

  uint32_t first = 0;
  for (const uint32_t size : sizes) {
    if (rank.number < first + size) return {first, size};
    first += size;
  }
  return RankAlone(rank);
}

bool IsSizeOption(const std::string& word) {
  return word == "-n" || word == "-np" || word == "--n" || word == "--np";
}

// Hydra, which is MPICH's launcher, tells a rank nothing of the parts. But on the host where it was started,
// it is the parent of the proxy that started the rank.
std::vector<std::string> HydraCommand() {
  pid_t ancestor = getppid();
  while (ancestor > 1) {
    const std::vector<std::string> words = ArgumentsOfProcess(ancestor);
    const bool is_proxy = !words.empty() && BaseName(words[0]) == "hydra_pmi_proxy";
    ancestor = ParentOfProcess(ancestor);
    if (is_proxy) return ArgumentsOfProcess(ancestor);
  }
  return {};
}

}  // namespace

std::optional<RankRange> PartInSizeList(const std::string& sizes, const Rank& rank) {
  std::vector<uint32_t> numbers;
  for (const std::string& size : Split(sizes, ' ')) numbers.push_back(LeadingNumber(size));
  if (numbers.size() < 2) return std::nullopt;
  return PartOfSizes(numbers, rank);
}

std::optional<RankRange> PartInHydraCommand(const std::vector<std::string>& words, const Rank& rank) {
  std::vector<uint32_t> sizes = {0};  // Zero until the part names its size.
  for (size_t at = 1; at < words.size(); ++at) {
    const std::string& word = words[at];
    // Once a part has its size, an option may be the app's own.
    const bool has_size = sizes.back() != 0;
    if (word == "-configfile" && !has_size) return RankAlone(rank);
    if (word == ":") sizes.push_back(0);
    if (IsSizeOption(word) && !has_size && at + 1 < words.size()) sizes.back() = LeadingNumber(words[at + 1]);
  }
  if (sizes.size() < 2) return std::nullopt;

  std::ranges::replace(sizes, 0U, 1U);  // A part without -n has one rank.
  return PartOfSizes(sizes, rank);
}

std::optional<RankRange> FindOwnPart(const Rank& rank) {
  if (!Environment("OMPI_COMM_WORLD_RANK").empty()) {
    return PartInSizeList(Environment("OMPI_APP_CTX_NUM_PROCS"), rank);
  }
  return PartInHydraCommand(HydraCommand(), rank);
}

}  // namespace xprof

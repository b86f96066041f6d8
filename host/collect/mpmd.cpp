#include "host/collect/mpmd.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "target/base/posix.h"
#include "target/base/text.h"

namespace xprof {
namespace {

uint32_t LeadingNumber(const std::string& text) {
  return static_cast<uint32_t>(std::strtoul(text.c_str(), nullptr, 10));
}

// Sizes that do not add up were misread, and then this rank can speak only for itself.
RankRange PartOfSizes(const std::vector<uint32_t>& sizes, const Rank& rank) {
  const auto number = static_cast<uint32_t>(rank.number);
  if (std::accumulate(sizes.begin(), sizes.end(), uint64_t{0}) == rank.count) {
    uint32_t first = 0;
    for (const uint32_t size : sizes) {
      if (number < first + size) return {first, size};
      first += size;
    }
  }
  return {number, 1};
}

pid_t ParentOf(pid_t pid) {
  const std::string status = ReadSmallFile(fmt::format("/proc/{}/status", pid));
  return static_cast<pid_t>(LeadingNumber(Between(status, "\nPPid:", "\n")));
}

// Hydra tells a rank nothing of the parts. But on the host where it was started, it is the parent of the
// proxy that started the rank.
std::vector<std::string> HydraCommand() {
  const auto words_of = [](pid_t pid) {
    return Split(ReadSmallFile(fmt::format("/proc/{}/cmdline", pid)), '\0');
  };
  for (pid_t pid = getppid(); pid > 1; pid = ParentOf(pid)) {
    const std::vector<std::string> words = words_of(pid);
    if (!words.empty() && BaseName(words[0]) == "hydra_pmi_proxy") return words_of(ParentOf(pid));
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
  std::vector<uint32_t> sizes = {0};
  for (size_t at = 1; at < words.size(); ++at) {
    const std::string& word = words[at];
    const bool is_size_option = word == "-n" || word == "-np" || word == "--n" || word == "--np";
    // Once a part has its size, such words may be the app's own.
    const bool has_size = sizes.back() != 0;
    if (word == "-configfile" && !has_size) return PartOfSizes({}, rank);
    if (word == ":") sizes.push_back(0);
    if (is_size_option && !has_size && at + 1 < words.size()) sizes.back() = LeadingNumber(words[at + 1]);
  }
  if (sizes.size() < 2) return std::nullopt;
  std::ranges::replace(sizes, 0U, 1U);  // A part without -n has one rank.
  return PartOfSizes(sizes, rank);
}

std::optional<RankRange> FindOwnPart(const Rank& rank) {
  if (!Environment("OMPI_COMM_WORLD_RANK").empty())
    return PartInSizeList(Environment("OMPI_APP_CTX_NUM_PROCS"), rank);
  return PartInHydraCommand(HydraCommand(), rank);
}

}  // namespace xprof

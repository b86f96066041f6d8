// Adds up a GPU's stall samples by instruction, between two notices to the agent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gpu/sampling/metric_stream.h"
#include "target/inject/abi/gpu_samples.h"

namespace xprof::tracer {

class StallTally {
 public:
  static constexpr const char* kGroup = "EuStallSampling";

  // Gives the agent's number for the kernel at an address, and the offset in it.
  using FindInstruction = std::function<std::pair<uint32_t, uint64_t>(uint64_t address)>;

  // Generations differ in their reasons, so the metrics go by name. Nothing if the address is not among them.
  static std::optional<StallTally> ForMetrics(const std::vector<std::string>& names);

  void Add(const TileRows& tiles, const FindInstruction& find);
  bool empty() const { return counts_.empty(); }
  StallSamplesNotice Take(uint64_t now_ns);

 private:
  size_t address_column_ = 0;
  std::optional<size_t> active_column_;
  std::vector<size_t> reason_columns_;
  std::vector<std::string> reasons_;
  std::map<std::pair<uint32_t, uint64_t>, StallCounts> counts_;  // By kernel and offset.
};

}  // namespace xprof::tracer

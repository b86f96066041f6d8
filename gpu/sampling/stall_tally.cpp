#include "gpu/sampling/stall_tally.h"

#include <cstring>

#include "target/base/text.h"

namespace xprof::tracer {

std::optional<StallTally> StallTally::ForMetrics(const std::vector<std::string>& names) {
  constexpr const char* kReasonSuffix = "Stall";

  StallTally tally;
  bool has_address = false;
  for (size_t column = 0; column < names.size(); ++column) {
    const std::string& name = names[column];
    if (name == "IP") {
      tally.address_column_ = column;
      has_address = true;
    } else if (name == "Active") {
      tally.active_column_ = column;
    } else if (EndsWith(name, kReasonSuffix)) {
      tally.reason_columns_.push_back(column);
      tally.reasons_.push_back(name.substr(0, name.size() - std::strlen(kReasonSuffix)));
    }
  }
  if (!has_address) return std::nullopt;
  return tally;
}

void StallTally::Add(const TileRows& tiles, const FindInstruction& find) {
  // The hardware counts addresses in the size of the shortest instruction.
  constexpr uint64_t kBytesPerAddressUnit = 8;

  for (const std::vector<MetricRow>& rows : tiles) {
    for (const MetricRow& row : rows) {
      const uint64_t address = static_cast<uint64_t>(row[address_column_]) * kBytesPerAddressUnit;
      StallCounts& counts = counts_[find(address & UINT32_MAX)];
      if (active_column_) counts.active += static_cast<uint64_t>(row[*active_column_]);

      counts.stalled.resize(reason_columns_.size());
      for (size_t reason = 0; reason < reason_columns_.size(); ++reason) {
        counts.stalled[reason] += static_cast<uint64_t>(row[reason_columns_[reason]]);
      }
    }
  }
}

StallSamplesNotice StallTally::Take(uint64_t now_ns) {
  StallSamplesNotice notice;
  notice.time_ns = now_ns;
  notice.reasons = reasons_;
  for (auto& [instruction, counts] : counts_) {
    counts.kernel = instruction.first;
    counts.offset = instruction.second;
    notice.instructions.push_back(std::move(counts));
  }
  counts_.clear();
  return notice;
}

}  // namespace xprof::tracer

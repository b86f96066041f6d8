// The value of a metric or a formula, or that it has none.
#pragma once

#include <span>
#include <vector>

#include "host/model/profile.h"
#include "host/query/cell.h"

namespace xprof {

// `values` has one for each metric. Both give an empty cell for what could not be measured.
Cell MetricCell(const Profile& profile, size_t metric, std::span<const uint64_t> values);
Cell FormulaCell(const Profile& profile, const FormulaRecord& formula, std::span<const uint64_t> values);

bool IsBeyondLimit(const FormulaRecord& formula, const Cell& value);

// The counted totals, as `values` for the above.
std::vector<uint64_t> CountedTotals(const Profile& profile);

}  // namespace xprof

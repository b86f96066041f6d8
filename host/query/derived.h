// The value of a metric or a formula in one row of a report, or that it has none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "host/model/profile.h"
#include "host/query/cell.h"

namespace xprof {

// `values` is the row's, with one for each metric. The cell is empty for what could not be measured.
Cell MetricCell(const Profile& profile, size_t metric, std::span<const uint64_t> values);

// Likewise for one of Profile::formulas. Where targets define that differently, a row gets the value by the
// definition of its own targets, and none if it mixes two definitions.
Cell FormulaCell(const Profile& profile, const FormulaRecord& formula, std::span<const uint64_t> values);

// Whether the formula's advice applies.
bool IsBeyondLimit(const FormulaRecord& formula, const Cell& value);

// The counted totals, as `values` for the above.
std::vector<uint64_t> CountedTotals(const Profile& profile);

}  // namespace xprof

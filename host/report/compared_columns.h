// The columns of a comparison. Each value takes three: the first result's, the second's, and their
// difference.
#pragma once

#include <string>

#include "host/query/comparison.h"
#include "host/report/table.h"

namespace xprof {

Cell FirstMinusSecond(const Comparison::Pair& values, Unit unit);

void AppendThreeTitles(const std::string& value_title, Table& table);
// `metric` is an index into both.metrics().
void AppendThreeCells(const Comparison& both, size_t metric, const Comparison::Pair& values,
                      bool shows_percent, Row& row);

// The column that says whether the first metric differs by more than sampling explains.
void AppendNoiseTitle(Table& table);
// It also gives the row the weight of that difference.
void AppendNoiseCell(const Comparison& both, const Comparison::Pair& values, Row& row);

}  // namespace xprof

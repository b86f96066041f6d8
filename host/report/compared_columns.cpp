#include "host/report/compared_columns.h"

#include <cmath>

#include "host/report/titles.h"

namespace xprof {

Cell FirstMinusSecond(const Comparison::Pair& values, Unit unit) {
  return Cell::Change(-Comparison::Growth(values), unit);
}

void AppendThreeTitles(const std::string& value_title, Table& table) {
  table.columns.push_back(title::kFirstResultPrefix + value_title);
  table.columns.push_back(title::kSecondResultPrefix + value_title);
  table.columns.push_back(title::kDifferencePrefix + value_title);
}

void AppendThreeCells(const Comparison& both, size_t metric, const Comparison::Pair& values,
                      bool shows_percent, Row& row) {
  const auto [first, second] = values;
  if (shows_percent) {
    const auto [first_whole, second_whole] = both.nodes()[kRootNode].total[metric];
    const Cell first_share = Cell::Share(first, first_whole);
    const Cell second_share = Cell::Share(second, second_whole);
    row.cells.push_back(first_share);
    row.cells.push_back(second_share);
    row.cells.push_back(Cell::Percent(first_share.real - second_share.real));
  } else {
    const Unit unit = both.metrics()[metric].front()->unit;
    row.cells.push_back(Cell::Amount(first, unit));
    row.cells.push_back(Cell::Amount(second, unit));
    row.cells.push_back(FirstMinusSecond(values, unit));
  }
}

void AppendNoiseTitle(Table& table) { table.columns.emplace_back("Beyond Noise"); }

void AppendNoiseCell(const Comparison& both, const Comparison::Pair& values, Row& row) {
  row.weight = static_cast<uint64_t>(std::abs(Comparison::Growth(values)));
  row.cells.push_back(Cell::Text(both.IsBeyondNoise(values) ? "yes" : "no"));
}

}  // namespace xprof

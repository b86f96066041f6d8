#include "host/report/arrange.h"

#include <algorithm>
#include <compare>
#include <numeric>
#include <span>
#include <utility>

#include "host/base/choices.h"
#include "host/base/values.h"
#include "host/report/titles.h"
#include "host/report/writers.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// Whether `wanted` is the whole title, or the whole of its last parts between colons.
bool NamesColumnExactly(const std::string& wanted, const std::string& column) {
  return (":" + Lower(column)).ends_with(":" + Lower(wanted));
}

bool NamesColumnInPart(const std::string& wanted, const std::string& column) {
  const std::string lower_column = Lower(column);
  const std::string lower_wanted = Lower(wanted);
  if (Contains(lower_column, lower_wanted)) return true;

  // VTune's long name of a column ends in :Self even where the title does not.
  if (!Contains(wanted, ":") || lower_column.ends_with(Lower(title::kTotalSuffix))) return false;
  return (lower_column + Lower(title::kSelfSuffix)).ends_with(lower_wanted);
}

size_t FindColumn(const std::vector<std::string>& columns, const std::string& wanted) {
  for (const auto names_column : {NamesColumnExactly, NamesColumnInPart}) {
    for (size_t index = 0; index < columns.size(); ++index) {
      if (names_column(wanted, columns[index])) return index;
    }
  }
  throw UnknownChoice("column", wanted, columns);
}

// Any number is greater than any text and than an empty cell.
bool IsCellLess(const Cell& first, const Cell& second) {
  if (first.IsNumber() != second.IsNumber()) return second.IsNumber();
  return first.IsNumber() ? first.Number() < second.Number() : first.text < second.text;
}

void SortItemsByColumn(std::vector<uint32_t>& items, const RowOfItem& row_of, size_t column,
                       const SortKey& key) {
  struct KeyedItem {
    Cell cell;
    uint32_t item;
  };
  std::vector<KeyedItem> keyed;
  keyed.reserve(items.size());
  for (const uint32_t item : items) keyed.push_back({.cell = row_of(item).cells[column], .item = item});

  std::ranges::stable_sort(keyed, [&](const KeyedItem& first, const KeyedItem& second) {
    return key.is_ascending ? IsCellLess(first.cell, second.cell) : IsCellLess(second.cell, first.cell);
  });
  std::ranges::transform(keyed, items.begin(), &KeyedItem::item);
}

void ApplyThreshold(std::vector<uint32_t>& items, const RowOfItem& row_of, const ReportOptions& options) {
  std::vector<uint64_t> weights;
  weights.reserve(items.size());
  for (const uint32_t item : items) weights.push_back(row_of(item).weight);

  const std::vector<bool> is_kept = WithinThreshold(weights, options);
  std::vector<uint32_t> kept;
  for (size_t index = 0; index < items.size(); ++index) {
    if (is_kept[index]) kept.push_back(items[index]);
  }
  items = std::move(kept);
}

// Unlike the other steps, this needs all rows in memory.
Table ArrangeRows(const Table& table, const ReportOptions& options) {
  std::vector<Row> all_rows;
  table.rows([&](const Row& row) {
    all_rows.push_back(row);
    return true;
  });

  std::vector<uint32_t> items = AllItems(all_rows.size());
  const auto row_of = [&](uint32_t item) { return all_rows[item]; };
  ArrangeItems(items, row_of, table.columns, options);

  std::vector<Row> rows;
  rows.reserve(items.size());
  for (const uint32_t item : items) rows.push_back(std::move(all_rows[item]));
  Table arranged = Table::Of(table.columns, std::move(rows));
  arranged.key_count = table.key_count;
  arranged.last_count = table.last_count;
  return arranged;
}

// A script may count columns. So those of metrics that came after the first release go behind all others.
bool IsColumnOfLaterMetric(const std::string& column) {
  for (const MetricRole role :
       {MetricRole::kDeviceIdleTime, MetricRole::kGpuActiveSamples, MetricRole::kGpuStallSamples}) {
    if (Contains(column, TitleOf(role))) return true;
  }
  return Contains(column, kStallReasonPrefix);
}

Table LimitRows(Table table, size_t limit) {
  table.rows = [all_rows = std::move(table.rows), limit](const RowSink& sink) {
    size_t count = 0;
    all_rows([&](const Row& row) {
      ++count;
      return sink(row) && count < limit;
    });
  };
  return table;
}

}  // namespace

Table Arrange(Table table, const ReportOptions& options) {
  const bool changes_rows = !options.sort.empty() || options.HasThreshold();
  if (changes_rows && !table.is_tree) table = ArrangeRows(table, options);
  return LimitRows(ChooseColumns(std::move(table), options), options.limit);
}

void ArrangeAndWrite(Table table, const ReportOptions& options, Output& out) {
  WriteTable(Arrange(std::move(table), options), options.style, out);
}

std::vector<uint32_t> AllItems(size_t count) {
  std::vector<uint32_t> items(count);
  std::iota(items.begin(), items.end(), 0);
  return items;
}

std::vector<bool> WithinThreshold(const std::vector<uint64_t>& weights, const ReportOptions& options) {
  std::vector<bool> is_kept(weights.size(), !options.HasThreshold());
  if (!options.HasThreshold()) return is_kept;

  std::vector<uint32_t> heaviest_first = AllItems(weights.size());
  std::ranges::stable_sort(heaviest_first, std::greater(), [&](uint32_t item) { return weights[item]; });

  const double whole = std::accumulate(weights.begin(), weights.end(), 0.0);
  double missing = whole * options.threshold_percent / 100;
  for (const uint32_t item : heaviest_first) {
    if (missing <= 0) break;
    is_kept[item] = true;
    missing -= static_cast<double>(weights[item]);
  }
  return is_kept;
}

void SortItems(std::vector<uint32_t>& items, const RowOfItem& row_of, const std::vector<std::string>& columns,
               const ReportOptions& options) {
  // Each sort is stable, so the key that is applied last decides first.
  for (auto key = options.sort.rbegin(); key != options.sort.rend(); ++key) {
    SortItemsByColumn(items, row_of, FindColumn(columns, key->column), *key);
  }
}

void ArrangeItems(std::vector<uint32_t>& items, const RowOfItem& row_of,
                  const std::vector<std::string>& columns, const ReportOptions& options) {
  if (options.HasThreshold()) ApplyThreshold(items, row_of, options);
  SortItems(items, row_of, columns, options);
  items.resize(std::min(items.size(), options.limit));
}

bool AsksForLastColumn(const Table& table, size_t column, const ReportOptions& options) {
  const auto older_columns = std::span(table.columns).first(table.columns.size() - table.last_count);
  const auto names_only_it = [&](const std::string& wanted) {
    const auto is_named = [&](const std::string& title) { return NamesColumnInPart(wanted, title); };
    return is_named(table.columns[column]) && std::ranges::none_of(older_columns, is_named);
  };
  return std::ranges::any_of(options.columns, names_only_it) ||
         std::ranges::any_of(options.sort, names_only_it, &SortKey::column);
}

bool IsColumnChosen(const std::string& column, const ReportOptions& options) {
  const auto names_it = [&](const std::string& wanted) { return NamesColumnInPart(wanted, column); };
  return options.columns.empty() || std::ranges::any_of(options.columns, names_it);
}

Table ChooseColumns(Table table, const ReportOptions& options) {
  // A wrong name must be refused before any row is written, and even if there is nothing to sort.
  for (const SortKey& key : options.sort) FindColumn(table.columns, key.column);
  for (const std::string& wanted : options.columns) FindColumn(table.columns, wanted);
  if (options.columns.empty() && std::ranges::none_of(table.columns, IsColumnOfLaterMetric)) return table;

  const size_t older_count = table.columns.size() - table.last_count;
  std::vector<size_t> shown;
  for (size_t column = 0; column < table.columns.size(); ++column) {
    const bool is_key = column < table.key_count;
    const bool is_chosen = column < older_count || options.columns.empty()
                               ? IsColumnChosen(table.columns[column], options)
                               : AsksForLastColumn(table, column, options);
    if (is_key || is_chosen) shown.push_back(column);
  }
  const auto first_of_last = std::ranges::lower_bound(shown, older_count);
  std::stable_partition(shown.begin(), first_of_last,
                        [&](size_t column) { return !IsColumnOfLaterMetric(table.columns[column]); });

  std::vector<std::string> shown_titles;
  shown_titles.reserve(shown.size());
  for (const size_t column : shown) shown_titles.push_back(table.columns[column]);
  table.columns = std::move(shown_titles);
  table.rows = [whole_rows = std::move(table.rows), shown](const RowSink& sink) {
    whole_rows([&](const Row& whole_row) {
      Row row{.depth = whole_row.depth};
      for (const size_t column : shown) row.cells.push_back(whole_row.cells[column]);
      return sink(row);
    });
  };
  return table;
}

}  // namespace xprof

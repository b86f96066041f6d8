#include "host/report/arrange.h"

#include <algorithm>
#include <numeric>

#include "host/base/choices.h"
#include "host/base/values.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// VTune's long names end in :Self even where the header does not.
bool Matches(const std::string& header, const std::string& wanted) {
  const std::string name = Lower(header);
  return Contains(name, Lower(wanted)) ||
         (!name.ends_with(":total") && (name + ":self").ends_with(Lower(wanted)) && Contains(wanted, ":"));
}

size_t FindColumn(const std::vector<std::string>& columns, const std::string& wanted) {
  if (wanted == "?") throw ChoicesWanted{columns};
  auto found = std::ranges::find_if(columns, [&](const std::string& header) {
    return (":" + Lower(header)).ends_with(":" + Lower(wanted));
  });
  if (found == columns.end())
    found = std::ranges::find_if(columns, [&](const std::string& header) { return Matches(header, wanted); });
  if (found == columns.end()) throw UnknownChoice("column", wanted, columns);
  return static_cast<size_t>(found - columns.begin());
}

std::partial_ordering CompareCells(const Cell& a, const Cell& b) {
  if (a.IsNumber() != b.IsNumber()) return a.IsNumber() <=> b.IsNumber();
  return a.IsNumber() ? a.Number() <=> b.Number() : a.text <=> b.text;
}

std::vector<uint32_t> Numbers(size_t count) {
  std::vector<uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Table ArrangeRows(const Table& table, const ReportOptions& options) {
  std::vector<Row> all;
  table.rows([&](const Row& row) {
    all.push_back(row);
    return true;
  });
  std::vector<uint32_t> items = Numbers(all.size());
  ArrangeItems(
      items, [&](uint32_t item) { return all[item]; }, table.columns, options);
  std::vector<Row> rows;
  rows.reserve(items.size());
  for (const uint32_t item : items) rows.push_back(std::move(all[item]));
  Table arranged = Table::Of(table.columns, std::move(rows));
  arranged.key_count = table.key_count;
  return arranged;
}

}  // namespace

std::vector<bool> WithinThreshold(const std::vector<uint64_t>& weights, const ReportOptions& options) {
  std::vector<bool> is_kept(weights.size(), options.threshold_percent >= 100);
  if (options.threshold_percent >= 100) return is_kept;
  std::vector<uint32_t> order = Numbers(weights.size());
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t item) { return weights[item]; });
  double missing = std::accumulate(weights.begin(), weights.end(), 0.0) * options.threshold_percent / 100;
  for (auto item = order.begin(); item != order.end() && missing > 0; ++item) {
    is_kept[*item] = true;
    missing -= static_cast<double>(weights[*item]);
  }
  return is_kept;
}

void SortItems(std::vector<uint32_t>& items, const RowOf& row_of, const std::vector<std::string>& columns,
               const ReportOptions& options) {
  for (auto key = options.sort.rbegin(); key != options.sort.rend(); ++key) {
    const size_t column = FindColumn(columns, key->column);
    std::vector<std::pair<Cell, uint32_t>> keyed;
    keyed.reserve(items.size());
    for (const uint32_t item : items) keyed.emplace_back(row_of(item).cells[column], item);
    std::ranges::stable_sort(keyed, [&](const auto& a, const auto& b) {
      return std::is_lt(key->is_ascending ? CompareCells(a.first, b.first) : CompareCells(b.first, a.first));
    });
    std::ranges::transform(keyed, items.begin(), [](const auto& entry) { return entry.second; });
  }
}

void ArrangeItems(std::vector<uint32_t>& items, const RowOf& row_of, const std::vector<std::string>& columns,
                  const ReportOptions& options) {
  if (options.threshold_percent < 100) {
    std::vector<uint64_t> weights(items.size());
    std::ranges::transform(items, weights.begin(), [&](uint32_t item) { return row_of(item).weight; });
    const std::vector<bool> is_kept = WithinThreshold(weights, options);
    size_t kept = 0;
    for (size_t index = 0; index < items.size(); ++index) {
      if (is_kept[index]) items[kept++] = items[index];
    }
    items.resize(kept);
  }
  SortItems(items, row_of, columns, options);
  items.resize(std::min(items.size(), options.limit));
}

bool IsColumnChosen(const std::string& header, const ReportOptions& options) {
  const auto names_it = [&](const std::string& wanted) { return Matches(header, wanted); };
  return options.columns.empty() || std::ranges::any_of(options.columns, names_it);
}

Table ChooseColumns(Table table, const ReportOptions& options) {
  for (const SortKey& key : options.sort) FindColumn(table.columns, key.column);
  for (const std::string& wanted : options.columns) FindColumn(table.columns, wanted);
  if (options.columns.empty()) return table;
  std::vector<size_t> shown;
  std::vector<std::string> headers;
  for (size_t column = 0; column < table.columns.size(); ++column) {
    if (column >= table.key_count && !IsColumnChosen(table.columns[column], options)) continue;
    shown.push_back(column);
    headers.push_back(table.columns[column]);
  }
  table.columns = std::move(headers);
  table.rows = [all = std::move(table.rows), shown](const RowSink& sink) {
    all([&](const Row& row) {
      Row narrow{{}, row.depth};
      for (const size_t column : shown) narrow.cells.push_back(row.cells[column]);
      return sink(narrow);
    });
  };
  return table;
}

Table Arrange(Table table, const ReportOptions& options) {
  if (!table.is_tree && (!options.sort.empty() || options.threshold_percent < 100))
    table = ArrangeRows(table, options);
  table = ChooseColumns(std::move(table), options);
  table.rows = [all = std::move(table.rows), &options](const RowSink& sink) {
    size_t count = 0;
    all([&](const Row& row) { return sink(row) && ++count < options.limit; });
  };
  return table;
}

void Present(Table table, const ReportOptions& options, Output& out) {
  WriteTable(Arrange(std::move(table), options), options.style, out);
}

}  // namespace xprof

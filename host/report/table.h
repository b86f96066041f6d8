// A report before it has a format. Rows are made on demand, so a table of any size takes no memory.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "host/query/cell.h"

namespace xprof {

struct Row {
  std::vector<Cell> cells;
  size_t depth = 0;     // In a tree. It indents the first cell.
  uint64_t weight = 0;  // What the row adds towards -cumulative-threshold-percent.
  std::optional<uint32_t>
      function;  // For the viewer: which of the profile's it is about, where namesakes matter.
};

// Takes one row, which is valid only during the call. Returns false when it wants no more.
using RowSink = std::function<bool(const Row&)>;

// `rows` usually refers to its maker's data, so a table is written before that goes out of scope.
struct Table {
  std::vector<std::string> columns;
  std::function<void(const RowSink&)> rows;  // Called more than once for text, which is measured first.
  bool is_tree = false;
  size_t key_count = 1;   // The first columns say what a row is, and are always shown.
  size_t last_count = 0;  // So many columns came latest, and stay behind all others.

  // A table that owns its rows.
  static Table Of(std::vector<std::string> columns, std::vector<Row> rows) {
    Table table{.columns = std::move(columns)};
    table.rows = [rows = std::move(rows)](const RowSink& sink) {
      for (const Row& row : rows) {
        if (!sink(row)) return;
      }
    };
    return table;
  }
};

inline Row HeaderRow(const std::vector<std::string>& columns) {
  Row header;
  for (const std::string& title : columns) header.cells.push_back(Cell::Text(title));
  return header;
}

}  // namespace xprof

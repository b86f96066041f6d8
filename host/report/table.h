// A report before it has a format. Rows are made on demand, so a table of any size takes no memory.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/query/cell.h"

namespace xprof {

struct Row {
  std::vector<Cell> cells;
  size_t depth = 0;     // In a tree; it indents the first cell.
  uint64_t weight = 0;  // What it adds towards a cumulative threshold.
};

// Returns false when it wants no more.
using RowSink = std::function<bool(const Row&)>;

struct Table {
  std::vector<std::string> columns;
  std::function<void(const RowSink&)> rows;  // May be called more than once.
  bool is_tree = false;
  size_t key_count = 1;  // The columns that say what a row is, and are always shown.

  static Table Of(std::vector<std::string> columns, std::vector<Row> rows) {
    return {std::move(columns), [rows = std::move(rows)](const RowSink& sink) {
              for (const Row& row : rows) {
                if (!sink(row)) return;
              }
            }};
  }
};

}  // namespace xprof

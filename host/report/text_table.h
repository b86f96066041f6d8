// A table as aligned text. Its size grows only with the number of rows, however long the names and however
// deep the tree.
#pragma once

#include "host/report/output.h"
#include "host/report/table.h"

namespace xprof {

// Unless `width` is kUnlimitedWidth, it drops and narrows columns to fit, and says so in a last line.
void WriteTextTable(const Table& table, size_t width, Output& out);

}  // namespace xprof

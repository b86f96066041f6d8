// Writes a table in any format. CSV and JSON are here, and the others have files of their own.
#pragma once

#include "host/report/output.h"
#include "host/report/style.h"
#include "host/report/table.h"

namespace xprof {

void WriteTable(const Table& table, const Style& style, Output& out);

// The parts from which an outline is written.
void WriteCsvRow(const Row& row, const Style& style, Output& out);
// The members "columns" and "rows", without the braces round them.
void WriteJsonMembers(const Table& table, Output& out);

}  // namespace xprof

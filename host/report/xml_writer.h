// Tables and outlines as XML documents, for programs. Numbers are spelled as in CSV.
#pragma once

#include "host/report/outline.h"
#include "host/report/output.h"
#include "host/report/table.h"

namespace xprof {

void WriteXmlDocument(const Table& table, Output& out);
void WriteXmlDocument(const Outline& outline, Output& out);

}  // namespace xprof

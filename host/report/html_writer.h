// Tables and outlines as plain HTML documents, for people. Values are spelled as in text, and none is cut.
// The interactive page is in host/viewer.
#pragma once

#include "host/report/outline.h"
#include "host/report/output.h"
#include "host/report/table.h"

namespace xprof {

void WriteHtmlDocument(const Table& table, Output& out);
void WriteHtmlDocument(const Outline& outline, Output& out);

}  // namespace xprof

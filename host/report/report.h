// The reports. A new one is a new file and a new row in report.cpp.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/profile/query.h"
#include "host/report/writers.h"

namespace xprof {

struct ReportOptions {
  Style style;
  Query query;
  std::vector<const Dimension*> group_by;
  std::string source_function;
  size_t limit = SIZE_MAX;
  bool summary_has_warnings = true;  // False when they are printed beside it anyway.
};

struct Report {
  std::string_view name;
  std::string_view help;
  void (*write)(const Profile&, const ReportOptions&, Output&);
};

std::span<const Report> Reports();

void WriteSummary(const Profile& profile, const ReportOptions& options, Output& out);
void WriteHotspots(const Profile& profile, const ReportOptions& options, Output& out);
void WriteHardwareEvents(const Profile& profile, const ReportOptions& options, Output& out);
void WriteSourceView(const Profile& profile, const ReportOptions& options, Output& out);
void WriteTopDown(const Profile& profile, const ReportOptions& options, Output& out);
void WriteFolded(const Profile& profile, const ReportOptions& options, Output& out);

// Applies the options that act on any table, and writes it.
void Present(Table table, const ReportOptions& options, Output& out);

}  // namespace xprof

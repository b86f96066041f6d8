// The table behind -report NAME. A new report is a new file in host/report or host/export, and a new row.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "host/diagnosis/diagnosis.h"
#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

// It decides which options a report takes.
enum class ReportShape : uint8_t {
  kSummary,  // It tells of the whole run, even of one without samples, and has every warning.
  kGroups,   // A table with a row for each value of any grouping. It also takes -source-object.
  kTable,    // Any other table.
  kFile,     // For another program, and not for a terminal.
};

struct ReportKind {
  std::string_view name;
  std::string_view help;
  void (*write)(const Profile& profile, const ReportOptions& options, Output& out) = nullptr;
  // Null if it cannot take two results.
  void (*compare)(const Profile& first, const Profile& second, const ReportOptions& options,
                  Output& out) = nullptr;
  ReportShape shape = ReportShape::kTable;
  Callers callers = Callers::kShown;  // Whether incomplete stacks matter to it.
  Detail detail = Detail::kSums;      // What it needs to have loaded.
  bool has_lines = false;             // It shows source lines whatever the grouping.

  bool IsTable() const { return shape == ReportShape::kGroups || shape == ReportShape::kTable; }
};

std::span<const ReportKind> ReportKinds();

// What -fail-on-regression prints when no report is named.
const ReportKind& DefaultReportOfGate();

}  // namespace xprof

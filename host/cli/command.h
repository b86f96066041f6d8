// A parsed command line.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host/base/files.h"
#include "host/base/search_paths.h"
#include "host/cli/action.h"
#include "host/cli/report_kinds.h"
#include "host/collect/analysis.h"
#include "host/query/selection.h"
#include "host/remote/agent.h"
#include "host/report/report_options.h"

namespace xprof {

struct Command {
  Action action = Action::kCollect;
  std::string action_option;       // The full name of the option that chose it; empty for `xprof -- app`.
  std::vector<std::string> words;  // After the options: the app and its arguments, or the topic of -help.

  // Where things are.
  TargetOptions target;
  bool names_target_system = false;  // The target was named in VTune's way, with -target-system.
  // The machines to which the app sends work. If there are any, `target` is this machine.
  TargetOptions offload_targets;
  std::vector<std::string> results;
  fs::path user_data_dir;
  SearchPaths paths;
  std::string exchange_file;  // Of -import or -archive.

  // Of a collection.
  const Analysis* analysis = &Analyses().front();
  std::vector<std::string> knobs;
  CollectionPlan plan;
  std::set<uint32_t> ranks;     // Empty for all.
  bool names_duration = false;  // It may be 'unlimited', which leaves the plan as it is.
  Control control = Control::kNone;
  bool prints_summary = true;
  bool returns_app_exit_code = false;

  // Of a report.
  const ReportKind* report = nullptr;
  ReportOptions report_options;
  Selection selection;
  std::string report_output;  // Also the result that -merge makes.
  std::string metric;
  std::optional<size_t> report_width;
  std::optional<double> regression_percent;

  // Under an explicit action such as -collect, xprof prints what VTune does, and where VTune does.
  bool NamesAction() const { return !action_option.empty(); }
  bool Offloads() const { return !offload_targets.name.empty(); }
};

}  // namespace xprof

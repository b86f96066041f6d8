// A parsed command line, and the actions that carry one out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <set>
#include "host/collect/analysis.h"
#include "host/query/selection.h"
#include "host/report/report.h"

namespace xprof {

// Bits, so that an option can name the actions that it serves.
enum Action : uint16_t {
  kCollect = 1,
  kReport = 2,
  kFinalize = 4,
  kSelfTest = 8,
  kTargetInfo = 16,
  kHelp = 32,
  kVersion = 64,
  kListEvents = 128,
  kControl = 256,
  kArchive = 512,
  kImport = 1024,
};

struct Command {
  Action action = kCollect;
  std::string action_option;       // As it is named in the option table; empty for a plain `xprof -- app`.
  std::vector<std::string> words;  // The app and its arguments, or the topic of -help.

  TargetOptions target;
  std::vector<std::string> results;
  fs::path user_data_dir;
  SearchPaths paths;

  const Analysis* analysis = Analyses().data();
  std::vector<std::string> knobs;
  CollectionPlan plan;
  std::set<uint32_t> ranks;  // Empty for all.
  Control control = Control::kNone;
  bool prints_summary = true;
  bool returns_app_exit_code = false;

  const Report* report = nullptr;
  ReportOptions report_options;
  std::string report_output;
  std::string exchange_file;  // Of -import or -archive.
  std::string metric;
  Selection selection;
  std::optional<size_t> report_width;
  std::optional<double> regression_percent;
  bool names_target_system = false;
};

// Each returns the exit status, or throws an Error.
int CollectAction(Command& command);
int ReportAction(Command& command);
int FinalizeAction(Command& command);
int ControlAction(Command& command);
int ImportAction(Command& command);
int ArchiveAction(Command& command);
int SelfTestAction(Command& command);
int TargetInfoAction(Command& command);
int ListEventsAction(Command& command);
int HelpAction(Command& command);

// Applies VTune's ways to name a card and a command for it.
void ResolveLaunchStyle(Command& command);
// The name for a new result.
std::string ResultPattern(const Command& command);
// Finalizes a new result, prints its summary, and returns the exit status.
int Conclude(const Command& command, const ResultDir& result, const ImageStore& store);
// The result that -r names, or the latest.
ResultDir OpenResult(const Command& command, size_t index = 0);
// Prints the profile's warnings, and returns the exit status that it earns.
int Judge(const Profile& profile);
// Prints the findings that are not warnings.
void SayNotes(const Profile& profile);

}  // namespace xprof

// Proves an installation, stage by stage, by really profiling ls.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "host/collect/collection.h"

namespace xprof {

enum class Verdict : uint8_t { kOk, kWarn, kFail, kSkipped };

struct StageResult {
  Verdict verdict = Verdict::kOk;
  std::string detail;
  std::string remedy;
};

struct SelfTestOptions {
  TargetOptions target;
  CollectionPlan plan;  // Its knobs and environment; the app is the test's.
  SearchPaths paths;
  fs::path result_parent = ".";
};

using StageSink = std::function<void(std::string_view stage, const StageResult&)>;

// True if no stage failed.
bool RunSelfTest(const SelfTestOptions& options, const StageSink& sink);

}  // namespace xprof

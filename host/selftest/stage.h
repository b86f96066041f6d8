// What one stage of the self-test has found.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace xprof {

enum class Verdict : uint8_t {
  kOk,
  kWarn,     // Profiling works, but with a limit that the user may want to lift.
  kFail,     // Profiling does not work.
  kSkipped,  // An earlier stage has failed.
};

// Scripts depend on these words.
const char* VerdictName(Verdict verdict);

struct StageResult {
  Verdict verdict = Verdict::kOk;
  std::string detail;
  std::string remedy;

  static StageResult Ok(std::string detail);
  static StageResult Warn(std::string cause, std::string remedy);
  static StageResult Fail(std::string cause, std::string remedy);

  // Makes the verdict a warning, and adds to the detail. A remedy that is there already is not repeated.
  void AddWarning(const std::string& cause, const std::string& its_remedy);
};

// Gets each stage as soon as it has ended.
using StageSink = std::function<void(std::string_view stage, const StageResult& result)>;

}  // namespace xprof

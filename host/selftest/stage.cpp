#include "host/selftest/stage.h"

#include <utility>

#include "target/base/text.h"

namespace xprof {

const char* VerdictName(Verdict verdict) {
  switch (verdict) {
    case Verdict::kOk:
      return "ok";
    case Verdict::kWarn:
      return "warn";
    case Verdict::kFail:
      return "FAIL";
    case Verdict::kSkipped:
      break;
  }
  return "skip";
}

StageResult StageResult::Ok(std::string detail) {
  return {.verdict = Verdict::kOk, .detail = std::move(detail)};
}

StageResult StageResult::Warn(std::string cause, std::string remedy) {
  return {.verdict = Verdict::kWarn, .detail = std::move(cause), .remedy = std::move(remedy)};
}

StageResult StageResult::Fail(std::string cause, std::string remedy) {
  return {.verdict = Verdict::kFail, .detail = std::move(cause), .remedy = std::move(remedy)};
}

void StageResult::AddWarning(const std::string& cause, const std::string& its_remedy) {
  verdict = Verdict::kWarn;
  detail += "; " + cause;
  if (Contains(remedy, its_remedy)) return;
  if (!remedy.empty()) remedy += "; ";
  remedy += its_remedy;
}

}  // namespace xprof

#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace xprof {

// Part of the user contract.
enum class ExitStatus : uint8_t { kOk = 0, kUsage = 1, kFailed = 2, kAppNotStarted = 3, kRegression = 4 };

// Something that the user can understand and act on: what failed and why, and what cures it.
class Error : public std::runtime_error {
 public:
  Error(const std::string& cause, std::string remedy, ExitStatus status = ExitStatus::kFailed)
      : std::runtime_error(cause), remedy_(std::move(remedy)), status_(status) {}

  const std::string& remedy() const { return remedy_; }
  ExitStatus status() const { return status_; }

 private:
  std::string remedy_;
  ExitStatus status_;
};

inline Error UsageError(const std::string& cause, std::string remedy) {
  return {cause, std::move(remedy), ExitStatus::kUsage};
}

}  // namespace xprof

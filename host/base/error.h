// The host's one type of error, and the exit statuses that errors lead to.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace xprof {

// Users' scripts depend on these numbers.
enum class ExitStatus : uint8_t {
  kOk = 0,             // The profile or the report was made.
  kUsage = 1,          // The command line is wrong.
  kFailed = 2,         // The collection or the report failed, is incomplete, or has no samples.
  kAppNotStarted = 3,  // The app could not be started.
  kRegression = 4,     // A comparison found a regression.
};

// Something that the user can understand and act on. what() says what failed and why, and remedy() what cures
// it. Both start in lower case and have no full stop, since they are printed after a label.
class Error : public std::runtime_error {
 public:
  Error(const std::string& cause, std::string remedy, ExitStatus status = ExitStatus::kFailed)
      : std::runtime_error(cause), remedy_(std::move(remedy)), status_(status) {}

  // Empty when the user can do nothing about it.
  const std::string& remedy() const { return remedy_; }
  ExitStatus status() const { return status_; }

  // For an error that becomes part of a warning.
  std::string CauseAndRemedy() const { return remedy_.empty() ? what() : what() + ("; " + remedy_); }

  // Empty unless the user has typed "?" in place of a name. No table has that name, so the lookup fails like
  // any other, but the command line answers with this list and not with the message.
  const std::vector<std::string>& choices_asked_for() const { return choices_asked_for_; }
  void set_choices_asked_for(std::vector<std::string> choices) { choices_asked_for_ = std::move(choices); }

 private:
  std::string remedy_;
  ExitStatus status_;
  std::vector<std::string> choices_asked_for_;
};

inline Error UsageError(const std::string& cause, std::string remedy) {
  return {cause, std::move(remedy), ExitStatus::kUsage};
}

}  // namespace xprof

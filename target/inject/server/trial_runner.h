// Answers the app's requests for trial builds. Each takes seconds, so each gets a thread of its own.
#pragma once

#include <atomic>
#include <cstdint>
#include <future>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "target/base/posix.h"
#include "target/inject/abi/trial.h"
#include "target/record/trace_sink.h"

namespace xprof {

// Only the tracer server's thread calls it, and the main thread once that has ended.
class TrialRunner {
 public:
  TrialRunner(std::string probe_path, TraceSink& sink) : probe_path_(std::move(probe_path)), sink_(sink) {}
  TrialRunner(const TrialRunner&) = delete;
  TrialRunner& operator=(const TrialRunner&) = delete;
  ~TrialRunner() { WaitForAll(); }

  // Returns at once. The outcome goes to the connection, on which the app waits.
  void Start(const TrialRequest& trial, UniqueFd connection);
  void WaitForAll();

  // How long the app has waited for trials. Those that hung are left out, since they have their own warning.
  uint64_t waited_ns() const { return waited_ns_; }

 private:
  void ForgetFinished();

  // The trials' threads call these.
  TrialOutcome Run(const TrialRequest& trial, int apps_socket);
  bool HasHung(const std::string& device);
  void MarkHung(const std::string& device);

  const std::string probe_path_;
  TraceSink& sink_;
  std::atomic<uint64_t> waited_ns_{0};
  std::mutex hung_devices_mutex_;
  std::set<std::string> hung_devices_;
  std::vector<std::future<void>> trials_;
};

}  // namespace xprof

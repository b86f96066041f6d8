#include "target/inject/server/trial_runner.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <system_error>

#include "target/base/unix_socket.h"
#include "target/inject/abi/requests.h"
#include "target/inject/server/trial_build.h"

namespace xprof {
namespace {

// If this fails, the app is gone or has stopped waiting.
void SendTrialOutcome(int socket, TrialOutcome outcome) {
  TraceReply reply;
  reply.number = static_cast<uint32_t>(outcome);
  (void)SendWhole(socket, EncodeRecord(reply));
}

bool IsTrialOver(const std::future<void>& trial) {
  return trial.wait_for(std::chrono::seconds::zero()) == std::future_status::ready;
}

}  // namespace

void TrialRunner::Start(const TrialRequest& trial, UniqueFd connection) {
  ForgetFinished();

  // It is shared so that it is still here if the thread does not start.
  const auto socket = std::make_shared<UniqueFd>(std::move(connection));
  const auto run_and_answer = [this, trial, socket] {
    const TrialOutcome outcome = Run(trial, socket->get());
    SendTrialOutcome(socket->get(), outcome);
  };
  try {
    trials_.push_back(std::async(std::launch::async, run_and_answer));
  } catch (const std::system_error&) {  // The user may have no more threads.
    SendTrialOutcome(socket->get(), TrialOutcome::kNotTried);
  }
}

// The destructor of a future from std::async waits for its thread.
void TrialRunner::WaitForAll() { trials_.clear(); }

void TrialRunner::ForgetFinished() {
  trials_.erase(std::remove_if(trials_.begin(), trials_.end(), IsTrialOver), trials_.end());
}

TrialOutcome TrialRunner::Run(const TrialRequest& trial, int apps_socket) {
  // An app with many programs is to wait only once for a compiler that hangs.
  if (HasHung(trial.device)) return TrialOutcome::kHangs;

  const uint64_t start_ns = NowNs();
  TrialOutcome outcome = TrialOutcome::kNotTried;
  try {
    outcome = RunTrialBuild(probe_path_, trial, apps_socket);
  } catch (const std::system_error&) {  // There are no descriptors left for a pipe.
    return TrialOutcome::kNotTried;
  }

  const uint64_t end_ns = NowNs();
  sink_.AddTrialBuild({start_ns, end_ns});
  if (outcome == TrialOutcome::kHangs) {
    MarkHung(trial.device);
  } else {
    waited_ns_ += end_ns - start_ns;
  }
  return outcome;
}

bool TrialRunner::HasHung(const std::string& device) {
  const std::lock_guard<std::mutex> lock(hung_devices_mutex_);
  return hung_devices_.count(device) != 0;
}

void TrialRunner::MarkHung(const std::string& device) {
  const std::lock_guard<std::mutex> lock(hung_devices_mutex_);
  hung_devices_.insert(device);
}

}  // namespace xprof

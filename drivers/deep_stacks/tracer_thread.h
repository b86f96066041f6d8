// A thread that traces, and its dealings with the agent's main thread.
//
// PTRACE_DETACH needs the tracee stopped, and stopping it would interrupt the call that it is in. But when a
// tracer's thread ends, the kernel lets go of its tracee wherever that is. So a tracer leaves by ending, and
// a fresh thread takes its place.
#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>

namespace xprof {

class TracerThread {
 public:
  // `body` runs again on a fresh thread after each Leave(). `wake_main` must lead to a call of Tend().
  TracerThread(std::function<void()> body, std::function<void()> wake_main);
  TracerThread(const TracerThread&) = delete;
  TracerThread& operator=(const TracerThread&) = delete;
  ~TracerThread();

  // For the main thread. Starts or replaces the thread as needed. False once the body is done for good.
  bool Tend();
  // For the main thread, which gets every status from waitpid.
  void OnTraceeStatus();
  // From any thread: asks the body to return.
  void Close();

  // The rest is for the body.
  bool is_closed();
  // The real-time signal that the thread blocks, and that Close() sends.
  static int WakeSignal();
  void AwaitTraceeStatus(uint64_t timeout_ns);
  // True if `may_leave` agrees, and then the body must return. A signal that the tracee stops for is lost if
  // its status is collected and the tracer then ends, so the main thread is held from before that question
  // until the tracer is gone.
  bool Leave(const std::function<bool()>& may_leave);

 private:
  enum class State : uint8_t { kNew, kRunning, kAsksToLeave, kMayLeave, kLeaving, kDone };

  void Run();
  void Join();

  const std::function<void()> body_;
  const std::function<void()> wake_main_;
  std::mutex mutex_;
  std::condition_variable changed_;
  State state_ = State::kNew;
  bool has_status_ = false;
  bool is_closed_ = false;
  bool is_destroyed_ = false;
  pid_t tid_ = 0;
  std::thread thread_;
};

}  // namespace xprof

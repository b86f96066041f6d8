// A thread that traces, and its dealings with the agent's main thread.
//
// PTRACE_DETACH needs the tracee stopped, and stopping it would interrupt the system call that it is in. But
// when a tracer's thread ends, the kernel lets go of its tracee wherever that is. So a tracer leaves by
// ending, and a fresh thread takes its place.
#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>

namespace xprof {

// What the code on a tracer's thread may ask of that thread. This is an interface so that tests can script
// it.
class Tracer {
 public:
  virtual ~Tracer() = default;

  // Sleeps until the main thread has collected a status of the tracee, but no longer than the timeout.
  virtual void AwaitTraceeStatus(uint64_t timeout_ns) = 0;
  // True if `may_leave` agrees, and then the body must return. A signal that the tracee stops for is lost if
  // its status is collected and the tracer then ends. So the main thread, which collects all statuses, is
  // held from before that question until the tracer is gone.
  virtual bool Leave(const std::function<bool()>& may_leave) = 0;
};

class TracerThread final : public Tracer {
 public:
  // `body` runs again on a fresh thread after each Leave(). `wake_main` must lead to a call of Tend().
  TracerThread(std::function<void()> body, std::function<void()> wake_main);
  TracerThread(const TracerThread&) = delete;
  TracerThread& operator=(const TracerThread&) = delete;
  ~TracerThread() override;

  // For the main thread. Starts or replaces the thread as needed. False once the body is done for good.
  bool Tend();
  // For the main thread, which gets every status from waitpid.
  void OnTraceeStatus();
  // For any thread. Asks the body to return.
  void Close();
  bool is_closed();

  // The real-time signal that the thread blocks, and that Close() sends. The body may wait for it.
  static int WakeSignal();

  void AwaitTraceeStatus(uint64_t timeout_ns) override;
  bool Leave(const std::function<bool()>& may_leave) override;

 private:
  enum class State : uint8_t {
    kNew,          // There is no thread. Tend() starts one.
    kRunning,      // The body runs.
    kAsksToLeave,  // The body waits for the main thread to come into Tend().
    kMayLeave,     // The main thread is held in Tend(), while the body decides: kRunning or kLeaving.
    kLeaving,      // The body returns. The main thread waits until the thread is gone, and goes on to kNew.
    kDone,         // The body has returned without leaving, or no thread could be started.
  };

  void Run();
  void Join();

  const std::function<void()> body_;
  const std::function<void()> wake_main_;

  std::mutex mutex_;  // For all that follows, except that only the main thread uses `thread_`.
  std::condition_variable changed_;
  State state_ = State::kNew;
  bool has_status_ = false;  // One has come since the body last waited for one.
  bool is_closed_ = false;
  bool is_destroyed_ = false;  // The main thread will not come into Tend() again.
  pid_t tid_ = 0;              // Zero until the thread has blocked WakeSignal().
  std::thread thread_;
};

}  // namespace xprof

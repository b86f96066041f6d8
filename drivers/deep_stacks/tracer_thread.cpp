#include "drivers/deep_stacks/tracer_thread.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <system_error>
#include <utility>

#include "target/system/thread_priority.h"

namespace xprof {

using UniqueLock = std::unique_lock<std::mutex>;

TracerThread::TracerThread(std::function<void()> body, std::function<void()> wake_main)
    : body_(std::move(body)), wake_main_(std::move(wake_main)) {}

TracerThread::~TracerThread() {
  Close();
  {
    const UniqueLock lock(mutex_);
    is_destroyed_ = true;
    changed_.notify_all();
  }
  if (thread_.joinable()) thread_.join();
}

int TracerThread::WakeSignal() { return SIGRTMIN; }

bool TracerThread::Tend() {
  UniqueLock lock(mutex_);
  if (state_ == State::kAsksToLeave) {
    state_ = State::kMayLeave;
    changed_.notify_all();
    changed_.wait(lock, [this] { return state_ != State::kMayLeave; });
  }

  if (state_ == State::kLeaving) {
    lock.unlock();
    Join();
    lock.lock();
    tid_ = 0;
    state_ = State::kNew;
  }

  if (state_ == State::kNew) {
    try {
      thread_ = std::thread([this] { Run(); });
      state_ = State::kRunning;
    } catch (const std::system_error&) {
      state_ = State::kDone;
    }
  }
  return state_ != State::kDone;
}

// A join returns a moment before the kernel lets go of the thread's tracees. The thread's id lasts until
// after that, so we wait until the id is gone.
void TracerThread::Join() {
  constexpr useconds_t kPauseMicroseconds = 10;
  thread_.join();
  while (syscall(SYS_tgkill, getpid(), tid_, /*signal=*/0) == 0) usleep(kPauseMicroseconds);
}

void TracerThread::OnTraceeStatus() {
  const UniqueLock lock(mutex_);
  has_status_ = true;
  changed_.notify_all();
}

void TracerThread::Close() {
  const UniqueLock lock(mutex_);
  is_closed_ = true;
  if (state_ == State::kRunning && tid_ != 0) syscall(SYS_tgkill, getpid(), tid_, WakeSignal());
}

bool TracerThread::is_closed() {
  const UniqueLock lock(mutex_);
  return is_closed_;
}

void TracerThread::AwaitTraceeStatus(uint64_t timeout_ns) {
  UniqueLock lock(mutex_);
  changed_.wait_for(lock, std::chrono::nanoseconds(timeout_ns), [this] { return has_status_; });
  has_status_ = false;
}

bool TracerThread::Leave(const std::function<bool()>& may_leave) {
  UniqueLock lock(mutex_);
  state_ = State::kAsksToLeave;
  wake_main_();
  changed_.wait(lock, [this] { return state_ == State::kMayLeave || is_destroyed_; });

  const bool leaves = is_destroyed_ || may_leave();
  state_ = leaves ? State::kLeaving : State::kRunning;
  changed_.notify_all();
  return leaves;
}

void TracerThread::Run() {
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, WakeSignal());
  sigaddset(&blocked, SIGIO);  // It stands in for a real-time signal that cannot be queued.
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  RaiseThreadPriority();
  {
    const UniqueLock lock(mutex_);
    tid_ = static_cast<pid_t>(syscall(SYS_gettid));
  }

  body_();

  const UniqueLock lock(mutex_);
  if (state_ == State::kLeaving) return;
  state_ = State::kDone;
  wake_main_();
}

}  // namespace xprof

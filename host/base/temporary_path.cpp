#include "host/base/temporary_path.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <string_view>

#include "target/base/posix.h"

namespace xprof {
namespace {

// What terminals, users and batch systems end a process with.
constexpr int kEndingSignals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE, SIGALRM,
                                  SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};

TemporaryPath* first_temporary_path = nullptr;
std::atomic_flag is_path_list_locked;
std::atomic<pid_t> path_list_owner = 0;

// A lock that a signal handler can take: its holder has all signals blocked, so the handler never waits for
// the thread that it has interrupted.
class PathListLock {
 public:
  PathListLock() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier_mask_);
    while (is_path_list_locked.test_and_set()) sched_yield();
  }
  PathListLock(const PathListLock&) = delete;
  PathListLock& operator=(const PathListLock&) = delete;
  ~PathListLock() {
    is_path_list_locked.clear();
    pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
  }

 private:
  sigset_t earlier_mask_;
};

// As fs::remove_all, but safe in a signal handler. Links are not followed.
void RemoveTree(int parent, const char* name) {  // NOLINT(misc-no-recursion): our trees are shallow.
  if (unlinkat(parent, name, 0) == 0) return;
  const UniqueFd directory(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!directory) return;
  constexpr int kMaxPasses = 8;  // Another thread may still be adding files.
  for (int pass = 0; pass < kMaxPasses && unlinkat(parent, name, AT_REMOVEDIR) != 0; ++pass) {
    lseek(directory.get(), 0, SEEK_SET);
    alignas(dirent64) char entries[2048];
    for (;;) {
      // glibc 2.17, which the portable build uses, has no wrapper for this call.
      const ssize_t size = syscall(SYS_getdents64, directory.get(), entries, sizeof entries);
      if (size <= 0) break;
      for (ssize_t offset = 0; offset < size;) {
        const auto* entry = reinterpret_cast<const dirent64*>(entries + offset);
        const std::string_view child = entry->d_name;
        if (child != "." && child != "..") RemoveTree(directory.get(), entry->d_name);
        offset += entry->d_reclen;
      }
    }
  }
}

// The parent must see that it was this signal which ended us.
void EndBySignal(int number) {
  (void)signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  (void)raise(number);
  // The first process of a pid namespace is not ended by its own signals.
  constexpr int kShellSignalBase = 128;
  _exit(kShellSignalBase + number);
}

}  // namespace

void TemporaryPath::RemoveAllAndEnd(int signal) {
  // A forked child has this handler until it runs exec.
  if (getpid() != path_list_owner) return EndBySignal(signal);
  const PathListLock lock;
  for (const TemporaryPath* entry = first_temporary_path; entry != nullptr; entry = entry->next_)
    RemoveTree(AT_FDCWD, entry->path_.c_str());
  EndBySignal(signal);
}

// A handler, unlike SIG_IGN, does not pass on to the app.
void TemporaryPath::CatchEndingSignals() {
  path_list_owner = getpid();
  for (const int number : kEndingSignals) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_DFL) continue;
    action.sa_handler = RemoveAllAndEnd;
    sigfillset(&action.sa_mask);
    sigaction(number, &action, nullptr);
  }
}

bool TemporaryPath::Create(std::string path, const std::function<bool(char*)>& create) {
  Remove();
  CatchEndingSignals();
  const PathListLock lock;
  if (!create(path.data())) return false;
  path_.swap(path);
  next_ = std::exchange(first_temporary_path, this);
  return true;
}

bool TemporaryPath::RenameTo(const std::string& lasting_path) {
  if (rename(path_.c_str(), lasting_path.c_str()) != 0) return false;
  Forget();
  return true;
}

void TemporaryPath::Remove() {
  if (path_.empty()) return;
  RemoveTree(AT_FDCWD, path_.c_str());
  Forget();
}

void TemporaryPath::Forget() {
  const PathListLock lock;
  TemporaryPath** link = &first_temporary_path;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
  path_.clear();
}

}  // namespace xprof

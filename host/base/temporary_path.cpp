#include "host/base/temporary_path.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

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

// All the TemporaryPaths that have something to remove form a list, which PathListLock guards.
TemporaryPath* first_temporary_path = nullptr;
std::atomic_flag is_path_list_locked;
std::atomic<pid_t> path_list_owner = 0;  // The process that made the paths.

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

// NOLINTBEGIN(misc-no-recursion): our trees are shallow.
void RemoveTree(int parent, const char* name);

// Not readdir, which allocates.
void RemoveEntriesOf(int directory) {
  lseek(directory, 0, SEEK_SET);
  alignas(dirent64) char entries[2048];
  while (true) {
    // glibc 2.17, which the portable build uses, has no wrapper for this system call.
    const ssize_t size = syscall(SYS_getdents64, directory, entries, sizeof entries);
    if (size <= 0) return;

    ssize_t offset = 0;
    while (offset < size) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries + offset);
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") RemoveTree(directory, entry->d_name);
      offset += entry->d_reclen;
    }
  }
}

// As fs::remove_all, but safe in a signal handler. Links are not followed.
void RemoveTree(int parent, const char* name) {
  const bool was_a_file = unlinkat(parent, name, 0) == 0;
  if (was_a_file) return;
  const UniqueFd directory(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!directory) return;

  constexpr int kMaxPasses = 8;  // Another thread may still be adding files.
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0) return;
    RemoveEntriesOf(directory.get());
  }
}
// NOLINTEND(misc-no-recursion)

// The parent must see that it was this signal which ended us.
[[noreturn]] void EndBySignal(int number) {
  std::signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);

  // The first process of a pid namespace is not ended by its own signals.
  constexpr int kShellSignalBase = 128;
  _exit(kShellSignalBase + number);
}

}  // namespace

void TemporaryPath::RemoveAllAndEnd(int signal) {
  // A forked child has this handler until it runs exec.
  if (getpid() != path_list_owner) EndBySignal(signal);

  const PathListLock lock;
  for (const TemporaryPath* entry = first_temporary_path; entry != nullptr; entry = entry->next_) {
    RemoveTree(AT_FDCWD, entry->path_.c_str());
  }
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
  next_ = first_temporary_path;
  first_temporary_path = this;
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

// A file or directory that does not outlive the process, even if a signal ends that.
#pragma once

#include <functional>
#include <string>

namespace xprof {

// Whatever lies at the path is removed by the destructor, or by the handler of a signal that would otherwise
// have ended the process at once. Signals that are ignored, or that other code handles, are left as they are.
// Usable from any thread.
class TemporaryPath {
 public:
  TemporaryPath() = default;
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;
  ~TemporaryPath() { Remove(); }

  // `create` makes a file or directory at the path, whose letters it may change as mkdtemp does. It runs with
  // the signal handler locked out, so that the new file cannot be missed, and therefore must only make system
  // calls and not allocate. Returns what `create` returns, and keeps its errno.
  [[nodiscard]] bool Create(std::string path, const std::function<bool(char* path)>& create);
  // Gives it a lasting name. False, with errno set, if that fails.
  [[nodiscard]] bool RenameTo(const std::string& lasting_path);
  void Remove();

  // Empty when there is nothing to remove.
  const std::string& path() const { return path_; }

 private:
  static void RemoveAllAndEnd(int signal);
  static void CatchEndingSignals();
  void Forget();

  std::string path_;
  TemporaryPath* next_ = nullptr;  // In the list that the signal handler walks.
};

}  // namespace xprof

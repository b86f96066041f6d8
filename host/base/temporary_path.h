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

  // `create` makes something at the path, whose letters it may change as mkdtemp does. No signal can end the
  // process between that and our knowing of it, so it must make system calls only, and not allocate. Returns
  // what `create` returns, and keeps its errno.
  bool Create(std::string path, const std::function<bool(char* path)>& create);
  // Gives it a lasting name. False, with errno set, if that fails.
  bool RenameTo(const std::string& lasting_path);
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

// Takes the words of a command line one by one.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace xprof {

// The words must outlive it.
class ArgumentReader {
 public:
  explicit ArgumentReader(std::span<const std::string> words) : rest_(words) {}

  bool AtEnd() const { return rest_.empty(); }

  // Neither may be called at the end.
  const std::string& Peek() const { return rest_.front(); }
  const std::string& Take() {
    const std::string& word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  std::vector<std::string> Rest() const { return {rest_.begin(), rest_.end()}; }

 private:
  std::span<const std::string> rest_;
};

}  // namespace xprof

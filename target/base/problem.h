// The agent's one error type. The host turns a Problem into its own Error (host/base/error.h).
#pragma once

#include <string>
#include <utility>

#include "target/base/check.h"

namespace xprof {

// What went wrong, and what cures it, in words for the user. A default Problem means success.
struct XPROF_MUST_USE Problem {
  std::string what;
  std::string remedy;  // Empty when the user can do nothing about it.

  bool failed() const { return !what.empty(); }

  // Lets it travel in a message; see target/format/fields.h.
  template <typename Visitor>
  void Visit(Visitor& visitor) {
    visitor(what, remedy);
  }
  template <typename Visitor>
  void Visit(Visitor& visitor) const {
    visitor(what, remedy);
  }
};

// A value, or the Problem that kept it from being made. `Value` must have a default constructor.
template <typename Value>
class XPROF_MUST_USE Result {
 public:
  // Both convert implicitly, so that a function can return either.
  Result(Value value) : value_(std::move(value)) {}
  Result(Problem problem) : problem_(std::move(problem)) { XPROF_CHECK(problem_.failed()); }

  bool failed() const { return problem_.failed(); }
  const Problem& problem() const { return problem_; }

  Value& value() {
    XPROF_CHECK(!failed());
    return value_;
  }
  const Value& value() const {
    XPROF_CHECK(!failed());
    return value_;
  }

 private:
  Value value_{};
  Problem problem_;
};

}  // namespace xprof

// What one invocation of xprof does, and sets of such actions.
#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>

namespace xprof {

enum class Action : uint8_t {
  kCollect,  // Also a plain `xprof -- app`.
  kReport,
  kFinalize,
  kSelfTest,
  kTargetInfo,
  kHelp,
  kVersion,
  kListEvents,
  kControl,  // Pauses, resumes or stops a collection that another xprof runs.
  kArchive,
  kImport,
  kMerge,
};

class ActionSet {
 public:
  constexpr ActionSet(std::initializer_list<Action> actions) {
    for (const Action action : actions) bits_ |= BitOf(action);
  }

  constexpr bool Contains(Action action) const { return (bits_ & BitOf(action)) != 0; }
  // The set must not be empty.
  constexpr Action First() const { return static_cast<Action>(std::countr_zero(bits_)); }

  constexpr ActionSet With(Action action) const {
    ActionSet larger = *this;
    larger.bits_ |= BitOf(action);
    return larger;
  }

 private:
  static constexpr uint32_t BitOf(Action action) { return uint32_t{1} << static_cast<uint8_t>(action); }

  uint32_t bits_ = 0;
};

}  // namespace xprof

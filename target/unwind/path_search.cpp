#include "target/unwind/path_search.h"

#include "target/unwind/address_range.h"
#include "target/unwind/unwind_module.h"

namespace xprof {
namespace {

// A sample waits for the search, so it must end soon even in a huge function.
constexpr size_t kMostVisitedInstructions = 6000;

}  // namespace

PathSearch::PathSearch(UnwindModule& module, CodeReader& code, CodePlace start)
    : module_(module), code_(code) {
  path_.link_address = start.link_address;
  if (start.is_return) {
    PutOffAfterCall();
  } else {
    pending_.push_back(path_);
  }
}

bool PathSearch::Next() {
  const bool has_started = visited_.size() != 0;
  const bool path_goes_on = has_started && RunInstruction();
  if (path_goes_on && Visit()) return true;

  while (!pending_.empty() && !was_cut_short_) {
    path_ = pending_.front();
    pending_.pop_front();
    if (Visit()) return true;
  }
  return false;
}

// Decodes the instruction at the end of the path. False if another path has been there.
bool PathSearch::Visit() {
  was_cut_short_ = visited_.size() >= kMostVisitedInstructions;
  if (was_cut_short_ || path_.link_address == FlatMap<bool>::kEmpty) return false;

  const bool is_new = visited_.Insert(path_.link_address).second;
  if (is_new) instruction_ = code_.DecodeAt(path_.link_address);
  return is_new;
}

// False when the path ends there, or is put off.
bool PathSearch::RunInstruction() {
  path_.state.Apply(instruction_);
  path_.link_address += instruction_.length;

  // A frame that grows after a call looks like the prologue of the next function.
  const SymbolicValue& sp = path_.state.sp();
  const SymbolicValue& sp_at_call = path_.highest_sp_at_call;
  const bool has_grown = sp.IsAddress() && sp.origin == sp_at_call.origin && sp.offset < sp_at_call.offset;
  if (has_grown) path_.may_have_left_function = true;

  const uint64_t target = AddOffset(path_.link_address, instruction_.distance);
  switch (instruction_.flow) {
    case Flow::kNext:
      return true;
    case Flow::kJump:
      path_.link_address = target;
      return true;
    case Flow::kBranch:
      pending_.push_front(path_);
      pending_.front().link_address = target;
      return true;
    case Flow::kCall:
    case Flow::kIndirectCall:
      PutOffAfterCall();
      return false;
    default:
      return false;
  }
}

void PathSearch::PutOffAfterCall() {
  // A call that ends its function never returns.
  const KnownFunction function = module_.FunctionAround(path_.link_address - 1);
  if (path_.link_address == function.range.end) return;

  path_.state.PassCall();
  if (!function.is_end_exact) {
    const SymbolicValue& sp = path_.state.sp();
    SymbolicValue& highest = path_.highest_sp_at_call;
    const bool is_highest = sp.origin != highest.origin || sp.offset > highest.offset;
    if (sp.IsAddress() && is_highest) highest = sp;
    if (code_.DecodeAt(path_.link_address).is_padding) path_.may_have_left_function = true;
  }
  pending_.push_back(path_);
}

}  // namespace xprof

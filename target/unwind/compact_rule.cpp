#include "target/unwind/compact_rule.h"

namespace xprof {
namespace {

bool FitsCompactRule(int64_t offset) { return offset >= INT32_MIN && offset <= INT32_MAX; }

// A slot of zero has another meaning in a compact rule.
bool IsSavedInSlot(const RegisterRule& rule) {
  return rule.kind == RegisterRule::Kind::kAtOffset && rule.number != 0 && FitsCompactRule(rule.number);
}

bool HasCompactCfa(const CfiRow& row, const RegisterRoles& roles) {
  const bool has_compact_base = row.cfa_register == roles.sp || row.cfa_register == roles.fp;
  return row.cfa_expression.empty() && has_compact_base && FitsCompactRule(row.cfa_offset);
}

bool HasCompactRegisters(const CfiRow& row, const Arch& arch) {
  if (row.return_register != arch.roles.return_address) return false;

  const RegisterRule& return_rule = row.return_rule();
  const bool is_in_link_register = arch.has_link_register && return_rule.is_unchanged();
  if (!is_in_link_register && !IsSavedInSlot(return_rule)) return false;

  const RegisterRule& fp_rule = row.rules[arch.roles.fp];
  if (!fp_rule.is_unchanged() && !IsSavedInSlot(fp_rule)) return false;
  return row.rules[arch.roles.sp].is_unchanged();
}

}  // namespace

CompactRule Compact(const CfiRow& row, const Arch& arch) {
  if (row.return_rule().kind == RegisterRule::Kind::kUndefined) return {CompactRule::Kind::kOutermost};

  const bool fits = !row.is_signal_frame && HasCompactCfa(row, arch.roles) && HasCompactRegisters(row, arch);
  if (!fits) return {CompactRule::Kind::kNeedsFullRow};

  CompactRule rule;
  rule.kind = row.cfa_register == arch.roles.sp ? CompactRule::Kind::kFromSp : CompactRule::Kind::kFromFp;
  rule.cfa_offset = static_cast<int32_t>(row.cfa_offset);
  rule.return_slot = static_cast<int32_t>(row.return_rule().number);
  rule.fp_slot = static_cast<int32_t>(row.rules[arch.roles.fp].number);
  return rule;
}

}  // namespace xprof

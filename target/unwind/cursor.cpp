#include "target/unwind/cursor.h"

namespace xprof {
namespace {

ResolvedAddress ResolveInRegion(const CodeRegion& region, uint64_t address, bool is_return) {
  ResolvedAddress resolved;
  resolved.is_code = true;
  resolved.file_offset = region.OffsetOf(address);
  if (region.module == nullptr) return resolved;

  // A return address may lie just past its segment, so the last byte of the call is looked up.
  const uint64_t bytes_past_inside = is_return ? 1 : 0;
  uint64_t inside = 0;
  if (region.module->layout().OffsetToAddress(resolved.file_offset - bytes_past_inside, inside)) {
    resolved.module = region.module;
    resolved.place = {inside + bytes_past_inside, is_return};
  }
  return resolved;
}

}  // namespace

ResolvedAddress Cursor::Here() const {
  return ResolveInRegion(region, registers.pc, /*is_return=*/!pc_is_exact);
}

ResolvedAddress Cursor::CallerAt(uint64_t return_address) const {
  const uint64_t address = return_address & code_address_mask;
  if (region.Contains(address - 1)) return ResolveInRegion(region, address, /*is_return=*/true);

  CodeRegion other;
  if (!code.Find(address - 1, other)) return {};
  return ResolveInRegion(other, address, /*is_return=*/true);
}

}  // namespace xprof

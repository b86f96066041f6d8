#include "gpu/common/device_identity.h"

#include <algorithm>
#include <cstdio>

#include "target/base/bytes.h"

namespace xprof::tracer {

std::string UuidText(const uint8_t* bytes, size_t size) {
  const bool is_all_zeros = std::all_of(bytes, bytes + size, [](uint8_t byte) { return byte == 0; });
  if (is_all_zeros) return {};
  return ToHex(std::string(bytes, bytes + size));
}

std::string PciAddressText(uint32_t domain, uint32_t bus, uint32_t device, uint32_t function) {
  char text[sizeof "ffffffff:ffffffff:ffffffff.ffffffff"];
  (void)std::snprintf(text, sizeof text, "%04x:%02x:%02x.%x", domain, bus, device, function);
  return text;
}

}  // namespace xprof::tracer

// Writes the parts of a DeviceIdentity. Both APIs use these, so that they agree on a device that both see.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "target/format/timeline.h"

namespace xprof::tracer {

// Empty for a UUID of zeros, which a runtime gives when it has none.
std::string UuidText(const uint8_t* bytes, size_t size);

// As lspci prints it, such as 0000:3a:00.0.
std::string PciAddressText(uint32_t domain, uint32_t bus, uint32_t device, uint32_t function);

// Whether the runtime has said which piece of hardware the device is.
inline bool NamesHardware(const DeviceIdentity& identity) {
  return !identity.uuid.empty() || !identity.bus_address.empty();
}

}  // namespace xprof::tracer

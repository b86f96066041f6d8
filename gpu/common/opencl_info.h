// OpenCL's query functions, made easy to call and to stand in for.
#pragma once

#include <CL/cl_icd.h>

#include <cstring>
#include <string>
#include <vector>

namespace xprof {

template <typename T, typename Query, typename... Keys>
T Info(Query query, Keys... keys) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
  return query(keys..., sizeof value, &value, nullptr) == CL_SUCCESS
             ? value
             : T{};  // NOLINT(bugprone-sizeof-expression)
}

template <typename T, typename Query, typename... Keys>
std::vector<T> InfoList(Query query, Keys... keys) {
  constexpr size_t kItemBytes = sizeof(T);  // NOLINT(bugprone-sizeof-expression)
  size_t bytes = 0;
  if (query(keys..., 0, nullptr, &bytes) != CL_SUCCESS) return {};
  std::vector<T> values(bytes / kItemBytes);
  return query(keys..., values.size() * kItemBytes, values.data(), nullptr) == CL_SUCCESS ? values
                                                                                          : std::vector<T>();
}

template <typename Query, typename... Keys>
std::string InfoText(Query query, Keys... keys) {
  const std::vector<char> text = InfoList<char>(query, keys...);
  return text.empty() ? "" : std::string(text.data(), strnlen(text.data(), text.size()));
}

// Answers a query with these bytes.
inline cl_int Answer(const void* bytes, size_t size, size_t room, void* value, size_t* size_out) {
  if (value != nullptr && room < size) return CL_INVALID_VALUE;
  if (value != nullptr && size > 0) std::memcpy(value, bytes, size);
  if (size_out != nullptr) *size_out = size;
  return CL_SUCCESS;
}

// Names a device in a way that another process can find.
inline std::string DeviceIdentity(const cl_icd_dispatch& api, cl_device_id device) {
  auto* platform = Info<cl_platform_id>(api.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  return InfoText(api.clGetPlatformInfo, platform, CL_PLATFORM_NAME) + " " +
         InfoText(api.clGetDeviceInfo, device, CL_DRIVER_VERSION) + ", " +
         InfoText(api.clGetDeviceInfo, device, CL_DEVICE_NAME);
}

}  // namespace xprof

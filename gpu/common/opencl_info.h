// OpenCL's clGet...Info functions, made easy to call and to stand in for. Each of them takes some keys (a
// handle and a name), the room in a buffer, the buffer, and a place for the answer's size.
#pragma once

#include <CL/cl_icd.h>

#include <cstring>
#include <string>
#include <vector>

#include "target/base/text.h"

namespace xprof::tracer {

// Zero or null if the query fails.
template <typename Value, typename Query, typename... Keys>
Value QueryValue(Query query, Keys... keys) {
  constexpr size_t kValueBytes = sizeof(Value);  // NOLINT(bugprone-sizeof-expression): handles are pointers.
  Value value{};
  if (query(keys..., kValueBytes, &value, nullptr) != CL_SUCCESS) return Value{};
  return value;
}

// Empty if the query fails.
template <typename Item, typename Query, typename... Keys>
std::vector<Item> QueryList(Query query, Keys... keys) {
  constexpr size_t kItemBytes = sizeof(Item);  // NOLINT(bugprone-sizeof-expression): handles are pointers.
  size_t bytes = 0;
  if (query(keys..., 0, nullptr, &bytes) != CL_SUCCESS) return {};

  std::vector<Item> items(bytes / kItemBytes);
  if (query(keys..., items.size() * kItemBytes, items.data(), nullptr) != CL_SUCCESS) return {};
  return items;
}

// Empty if the query fails.
template <typename Query, typename... Keys>
std::string QueryText(Query query, Keys... keys) {
  const std::vector<char> text = QueryList<char>(query, keys...);
  if (text.empty()) return {};
  return {text.data(), strnlen(text.data(), text.size())};
}

// The last three arguments of a query: where the app wants its answer.
struct AnswerBuffer {
  size_t room_bytes;
  void* value;         // Null if the app only asks for the size.
  size_t* size_bytes;  // May be null.
};

// Answers a query with these bytes, as a runtime would.
inline cl_int AnswerQuery(const void* bytes, size_t size_bytes, const AnswerBuffer& buffer) {
  if (buffer.value != nullptr) {
    if (buffer.room_bytes < size_bytes) return CL_INVALID_VALUE;
    if (size_bytes > 0) std::memcpy(buffer.value, bytes, size_bytes);
  }
  if (buffer.size_bytes != nullptr) *buffer.size_bytes = size_bytes;
  return CL_SUCCESS;
}

inline bool IsCpuDevice(const cl_icd_dispatch& api, cl_device_id device) {
  return (QueryValue<cl_device_type>(api.clGetDeviceInfo, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
}

// Ask this before a query that an extension defines. Some runtimes print a complaint about an unknown query.
inline bool HasExtension(const cl_icd_dispatch& api, cl_device_id device, const char* extension) {
  return Contains(QueryText(api.clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS), extension);
}

inline std::string PlatformNameOf(const cl_icd_dispatch& api, cl_device_id device) {
  auto* platform = QueryValue<cl_platform_id>(api.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  return QueryText(api.clGetPlatformInfo, platform, CL_PLATFORM_NAME);
}

// Lets another process find a device that compiles as this one does. Equal devices have the same text.
inline std::string RuntimeAndDeviceName(const cl_icd_dispatch& api, cl_device_id device) {
  const std::string version = QueryText(api.clGetDeviceInfo, device, CL_DRIVER_VERSION);
  const std::string name = QueryText(api.clGetDeviceInfo, device, CL_DEVICE_NAME);
  return PlatformNameOf(api, device) + " " + version + ", " + name;
}

inline std::vector<cl_platform_id> ListPlatforms(const cl_icd_dispatch& api) {
  cl_uint count = 0;
  if (api.clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};

  std::vector<cl_platform_id> platforms(count);
  if (api.clGetPlatformIDs(count, platforms.data(), nullptr) != CL_SUCCESS) return {};
  return platforms;
}

// This starts the platform's runtime, if the app has not done so.
inline std::vector<cl_device_id> ListDevices(const cl_icd_dispatch& api, cl_platform_id platform) {
  cl_uint count = 0;
  if (api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0)
    return {};

  std::vector<cl_device_id> devices(count);
  if (api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr) != CL_SUCCESS)
    return {};
  return devices;
}

}  // namespace xprof::tracer

#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

namespace xprof {

// What a tracer knows of a runtime's objects. An entry lasts until its address is used for another object.
template <typename Value>
class HandleTable {
 public:
  std::shared_ptr<Value> Find(const void* handle) const {
    const std::lock_guard lock(mutex_);
    const auto found = values_.find(handle);
    return found != values_.end() ? found->second : nullptr;
  }

  std::shared_ptr<Value> Set(const void* handle, Value value) {
    const std::lock_guard lock(mutex_);
    return values_[handle] = std::make_shared<Value>(std::move(value));
  }

  void Forget(const void* handle) {
    const std::lock_guard lock(mutex_);
    values_.erase(handle);
  }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<const void*, std::shared_ptr<Value>> values_;
};

}  // namespace xprof

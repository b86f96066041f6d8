#pragma once

#include <atomic>
#include <memory>
#include <unordered_map>

#include "target/inject/client/forks.h"
#include "target/inject/client/waiting.h"

namespace xprof {

// What a tracer knows of a runtime's objects. An entry lasts until its address is used for another object.
template <typename Value>
class HandleTable {
 public:
  // A forked child keeps what its parent knew, unless the fork came in the middle of a change.
  explicit HandleTable(const HandleTable* parents) {
    if (parents != nullptr && !parents->is_changing_) values_ = parents->values_;
  }

  std::shared_ptr<Value> Find(const void* handle) const {
    const BoundedLock lock(mutex_);
    if (!lock) return nullptr;
    const auto found = values_.find(handle);
    return found != values_.end() ? found->second : nullptr;
  }

  std::shared_ptr<Value> Set(const void* handle, Value value) {
    auto entry = std::make_shared<Value>(std::move(value));
    const BoundedLock lock(mutex_);
    lock.ThrowUnlessHeld();
    is_changing_ = true;
    values_[handle] = entry;
    is_changing_ = false;
    return entry;
  }

 private:
  mutable CheckedMutex mutex_;
  std::atomic<bool> is_changing_ = false;
  std::unordered_map<const void*, std::shared_ptr<Value>> values_;
};

}  // namespace xprof

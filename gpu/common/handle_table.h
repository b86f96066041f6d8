// What a tracer knows of a runtime's objects, by their handles.
#pragma once

#include <atomic>
#include <memory>
#include <unordered_map>
#include <utility>

#include "target/inject/client/agent_link.h"
#include "target/inject/client/forks.h"
#include "target/inject/client/per_thread.h"
#include "target/inject/client/waiting.h"

namespace xprof::tracer {

// Any thread may use it, through PerProcess(). The tracer does not follow reference counts, so an entry lasts
// until the runtime uses its address for another object.
template <typename Value>
class HandleTable {
 public:
  // A forked child keeps what its parent knew, unless the fork came in the middle of a change.
  explicit HandleTable(ParentProcess<HandleTable> parent) {
    if (parent.state != nullptr && !parent.state->is_changing_) values_ = parent.state->values_;
  }

  // Null for an unknown handle.
  std::shared_ptr<Value> Find(const void* handle) const {
    const PerThread<LastFound> last;
    if (last->handle == handle && last->version == version_) return last->value;

    const BoundedLock lock(mutex_);
    if (!lock.is_held()) return nullptr;
    const auto found = values_.find(handle);
    last->handle = handle;
    last->version = version_;
    last->value = found != values_.end() ? found->second : nullptr;
    return last->value;
  }

  // Returns the new entry, or null if tracing had to be turned off.
  std::shared_ptr<Value> Set(const void* handle, Value value) {
    auto entry = std::make_shared<Value>(std::move(value));
    const BoundedLock lock(mutex_);
    if (!lock.is_held()) {
      TurnOffForLackOfLock();
      return nullptr;
    }

    is_changing_ = true;
    values_[handle] = entry;
    version_ = ++last_version;
    is_changing_ = false;
    return entry;
  }

 private:
  // A thread mostly uses the same queue and kernel again, and then takes no lock.
  struct LastFound {
    const void* handle = nullptr;
    uint64_t version = 0;
    std::shared_ptr<Value> value;
  };

  static inline std::atomic<uint64_t> last_version =
      0;  // No two tables, nor two states of one, share a version.

  std::atomic<uint64_t> version_ = ++last_version;
  mutable CheckedMutex mutex_;
  std::atomic<bool> is_changing_ = false;
  std::unordered_map<const void*, std::shared_ptr<Value>> values_;
};

}  // namespace xprof::tracer

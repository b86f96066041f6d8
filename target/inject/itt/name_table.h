// Interns the names of ITT domains and tasks.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "target/inject/client/site_key.h"

namespace xprof {
namespace tracer {

// One Object for each name, which is never freed. An Object has a `const char* name`.
//
// Any thread may use it. Its lists only grow, so it needs no lock that a fork could leave taken. Make it a
// static: all zeros are an empty table, so it then needs neither a constructor nor a guard.
template <typename Object>
class IttNameTable {
 public:
  Object* Intern(const char* name) {
    std::atomic<Node*>& list = lists_[HashOf(name) % kListCount];
    std::unique_ptr<Node> fresh;
    Node* first = list;
    while (true) {
      for (Node* node = first; node != nullptr; node = node->next) {
        if (node->name == name) return &node->object;
      }

      if (fresh == nullptr) fresh = std::make_unique<Node>(name);
      fresh->next = first;
      // If another thread has added a node meanwhile, `first` becomes that node, and the search repeats.
      if (list.compare_exchange_strong(first, fresh.get())) return &fresh.release()->object;
    }
  }

 private:
  struct Node {
    explicit Node(const char* text) : name(text) { object.name = name.c_str(); }

    const std::string name;
    Object object;
    Node* next = nullptr;
  };

  static constexpr size_t kListCount = 1 << 14;

  static uint64_t HashOf(const char* name) {
    uint64_t hash = kHashSeed;
    for (const char* letter = name; *letter != '\0'; ++letter) {
      hash = MixHash(hash, static_cast<unsigned char>(*letter));
    }
    return hash;
  }

  std::atomic<Node*> lists_[kListCount];
};

}  // namespace tracer
}  // namespace xprof

// Encodes a struct as its fields in order. A reader ignores fields past those it knows and leaves missing
// ones at their defaults, so fields may be appended but never reordered or removed.
#pragma once

#include <initializer_list>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "target/base/bytes.h"

#define XPROF_FIELDS(...)              \
  template <typename Visitor>          \
  void Visit(Visitor& visitor) {       \
    visitor(__VA_ARGS__);              \
  }                                    \
  template <typename Visitor>          \
  void Visit(Visitor& visitor) const { \
    visitor(__VA_ARGS__);              \
  }

namespace xprof {

template <typename T>
using IfUnsigned = std::enable_if_t<std::is_unsigned<T>::value, int>;
template <typename T>
using IfEnum = std::enable_if_t<std::is_enum<T>::value, int>;
template <typename T>
using IfStruct = std::enable_if_t<std::is_class<T>::value, int>;

class FieldWriter {
 public:
  explicit FieldWriter(std::string& out) : out_(out) {}

  template <typename... Fields>
  void operator()(const Fields&... fields) {
    (void)std::initializer_list<int>{(Put(fields), 0)...};
  }

  template <typename T, IfUnsigned<T> = 0>
  void Put(T value) {
    AppendVarint(out_, value);
  }
  template <typename T, IfEnum<T> = 0>
  void Put(T value) {
    AppendVarint(out_, static_cast<uint64_t>(value));
  }
  void Put(int64_t value) {
    const auto bits = static_cast<uint64_t>(value);
    AppendVarint(out_, value < 0 ? ~(bits << 1) : bits << 1);
  }
  void Put(const std::string& text) {
    AppendVarint(out_, text.size());
    out_ += text;
  }
  template <typename T>
  void Put(const std::vector<T>& items) {
    AppendVarint(out_, items.size());
    for (const T& item : items) Put(item);
  }
  template <typename T, IfStruct<T> = 0>
  void Put(const T& nested) {
    const size_t start = out_.size();
    nested.Visit(*this);
    std::string length;
    AppendVarint(length, out_.size() - start);
    out_.insert(start, length);
  }

 private:
  std::string& out_;
};

class FieldReader {
 public:
  explicit FieldReader(ByteReader in) : in_(in) {}
  bool ok() const { return in_.ok(); }

  template <typename... Fields>
  void operator()(Fields&... fields) {
    (void)std::initializer_list<int>{(in_.empty() ? 0 : (Get(fields), 0))...};
  }

 private:
  // Keeps a one-byte item from growing into a large object many times over.
  static constexpr size_t kMaxListBytes = size_t{64} << 20;

  template <typename T, IfUnsigned<T> = 0>
  void Get(T& value) {
    const uint64_t wide = in_.Varint();
    if (wide > uint64_t{std::numeric_limits<T>::max()}) in_.Fail();
    value = static_cast<T>(wide);
  }
  template <typename T, IfEnum<T> = 0>
  void Get(T& value) {
    std::underlying_type_t<T> number = 0;
    Get(number);
    value = static_cast<T>(number);
  }
  void Get(int64_t& value) {
    const uint64_t bits = in_.Varint();
    value = static_cast<int64_t>((bits & 1) != 0 ? ~(bits >> 1) : bits >> 1);
  }
  void Get(std::string& text) { text = in_.Take(in_.Varint()).Rest(); }
  template <typename T>
  void Get(std::vector<T>& items) {
    const uint64_t count = in_.Varint();
    if (count > in_.remaining() || count > kMaxListBytes / sizeof(T)) return in_.Fail();
    items.assign(count, T{});
    for (T& item : items) Get(item);
  }
  template <typename T, IfStruct<T> = 0>
  void Get(T& nested) {
    FieldReader inner(in_.Take(in_.Varint()));
    nested.Visit(inner);
    if (!inner.ok()) in_.Fail();
  }

  ByteReader in_;
};

// A record is its type, the length of its fields, and the fields.
template <typename Record>
void AppendRecord(std::string& out, const Record& record) {
  AppendVarint(out, Record::kType);
  FieldWriter(out).Put(record);
}

template <typename Record>
std::string EncodeRecord(const Record& record) {
  std::string out;
  AppendRecord(out, record);
  return out;
}

// One record of any type, still encoded.
struct RecordView {
  uint64_t type = 0;
  ByteReader fields;

  // False when the record has another type or is malformed.
  template <typename Record>
  bool As(Record& record) const {
    if (type != Record::kType) return false;
    FieldReader reader(fields);
    record.Visit(reader);
    return reader.ok();
  }
};

inline bool NextRecord(ByteReader& in, RecordView& record) {
  if (in.empty()) return false;
  record.type = in.Varint();
  record.fields = in.Take(in.Varint());
  return in.ok();
}

template <typename Record>
bool DecodeRecord(const std::string& bytes, Record& record) {
  ByteReader in(bytes);
  RecordView view;
  return NextRecord(in, view) && view.As(record);
}

}  // namespace xprof

// The record codec. A struct is encoded as its fields in order. A reader ignores the fields past those that
// it knows and leaves missing ones at their defaults, so fields may be appended but never reordered or
// removed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "target/base/bytes.h"

// Lists a struct's fields, in the order in which they are stored.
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

// Zigzag coding maps 0, -1, 1, -2 ... to 0, 1, 2, 3 ..., so that a small negative number makes a short
// varint.
inline uint64_t ZigzagEncode(int64_t value) {
  const uint64_t doubled = static_cast<uint64_t>(value) << 1;
  return value < 0 ? ~doubled : doubled;
}

inline int64_t ZigzagDecode(uint64_t code) {
  const bool is_negative = (code & 1) != 0;
  const uint64_t halved = code >> 1;
  return static_cast<int64_t>(is_negative ? ~halved : halved);
}

// Appends fields to a string.
class FieldWriter {
 public:
  explicit FieldWriter(std::string& out) : out_(out) {}

  void operator()() {}
  template <typename First, typename... Rest>
  void operator()(const First& first, const Rest&... rest) {
    Put(first);
    (*this)(rest...);
  }

  template <typename T, IfUnsigned<T> = 0>
  void Put(T value) {
    AppendVarint(out_, value);
  }

  template <typename T, IfEnum<T> = 0>
  void Put(T value) {
    AppendVarint(out_, static_cast<uint64_t>(value));
  }

  void Put(int64_t value) { AppendVarint(out_, ZigzagEncode(value)); }

  void Put(const std::string& text) {
    AppendVarint(out_, text.size());
    out_ += text;
  }

  template <typename T>
  void Put(const std::vector<T>& items) {
    AppendVarint(out_, items.size());
    for (const T& item : items) Put(item);
  }

  // The length stands in front of the fields, but is known only after them. It nearly always takes one byte,
  // so that much is left for it, and the fields need not move.
  template <typename T, IfStruct<T> = 0>
  void Put(const T& nested) {
    const size_t length_position = out_.size();
    out_.push_back('\0');
    nested.Visit(*this);

    const size_t length = out_.size() - length_position - 1;
    if (length <= kLeb128ValueMask) {
      out_[length_position] = static_cast<char>(length);
      return;
    }
    std::string long_length;
    AppendVarint(long_length, length);
    out_.replace(length_position, 1, long_length);
  }

 private:
  std::string& out_;
};

// Reads fields from untrusted bytes. After a malformed field ok() is false, and the fields mean nothing.
class FieldReader {
 public:
  explicit FieldReader(ByteReader in) : in_(in) {}

  bool ok() const { return in_.ok(); }

  void operator()() {}
  template <typename First, typename... Rest>
  void operator()(First& first, Rest&... rest) {
    if (in_.empty()) return;
    Get(first);
    (*this)(rest...);
  }

 private:
  // An item of one byte may decode to a large struct, so the size of the input alone bounds memory poorly.
  static constexpr size_t kMaxListBytes = size_t{64} << 20;

  template <typename T, IfUnsigned<T> = 0>
  void Get(T& value) {
    const uint64_t wide = in_.Varint();
    if (wide > uint64_t{std::numeric_limits<T>::max()}) in_.Fail();
    value = static_cast<T>(wide);
  }

  // A value that the enum does not name is kept, since a later version may have added it.
  template <typename T, IfEnum<T> = 0>
  void Get(T& value) {
    std::underlying_type_t<T> number = 0;
    Get(number);
    value = static_cast<T>(number);
  }

  void Get(int64_t& value) { value = ZigzagDecode(in_.Varint()); }

  void Get(std::string& text) { text = in_.Take(in_.Varint()).Rest(); }

  template <typename T>
  void Get(std::vector<T>& items) {
    const uint64_t count = in_.Varint();
    if (count > in_.remaining() || count > kMaxListBytes / sizeof(T)) {
      in_.Fail();
      return;
    }
    items.assign(static_cast<size_t>(count), T{});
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

// One record of any type, still encoded. It points into the bytes that it was read from.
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

// False at the end of the input. It is also false for a record that is cut short, and then `in` is not ok().
inline bool NextRecord(ByteReader& in, RecordView& record) {
  if (in.empty()) return false;
  record.type = in.Varint();
  record.fields = in.Take(in.Varint());
  return in.ok();
}

// Decodes the first record of `bytes`.
template <typename Record>
bool DecodeRecord(const std::string& bytes, Record& record) {
  ByteReader in(bytes);
  RecordView view;
  return NextRecord(in, view) && view.As(record);
}

}  // namespace xprof

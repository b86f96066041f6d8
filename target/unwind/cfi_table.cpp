#include "target/unwind/cfi_table.h"

#include <algorithm>
#include <utility>

namespace xprof {
namespace {

// DW_CFA_*. The first three keep an operand in their low six bits.
enum Opcode : uint8_t {
  kAdvanceLoc = 0x40,
  kOffset = 0x80,
  kRestore = 0xc0,
  kNop = 0x00,
  kSetLoc,
  kAdvanceLoc1,
  kAdvanceLoc2,
  kAdvanceLoc4,
  kOffsetExtended,
  kRestoreExtended,
  kUndefined,
  kSameValue,
  kRegister,
  kRememberState,
  kRestoreState,
  kDefCfa,
  kDefCfaRegister,
  kDefCfaOffset,
  kDefCfaExpression,
  kExpression,
  kOffsetExtendedSf,
  kDefCfaSf,
  kDefCfaOffsetSf,
  kValOffset,
  kValOffsetSf,
  kValExpression,
  kNegateRaState = 0x2d,
  kGnuArgsSize,
  kGnuNegativeOffsetExtended,
};

constexpr size_t kMaxRememberedStates = 64;

template <typename Signed>
uint64_t SignExtended(ByteReader& in) {
  return static_cast<uint64_t>(int64_t{in.Fixed<Signed>()});
}

}  // namespace

uint64_t ReadEncodedPointer(ByteReader& in, uint8_t encoding, uint64_t field_address) {
  constexpr uint8_t kPcRelative = 0x10;
  const uint64_t base = (encoding & 0x70) == kPcRelative ? field_address : 0;
  switch (encoding & 0x0f) {
    case 0x00:
    case 0x04:
    case 0x0c:
      return base + in.Fixed<uint64_t>();
    case 0x01:
      return base + in.Varint();
    case 0x02:
      return base + in.Fixed<uint16_t>();
    case 0x03:
      return base + in.Fixed<uint32_t>();
    case 0x09:
      return base + static_cast<uint64_t>(in.SignedLeb128());
    case 0x0a:
      return base + SignExtended<int16_t>(in);
    case 0x0b:
      return base + SignExtended<int32_t>(in);
    default:
      in.Fail();
      return 0;
  }
}

struct CfiTable::Record {
  bool is_cie = false;
  uint64_t cie_offset = 0;
  uint64_t next_offset = 0;
  ByteReader body;
};

struct CfiTable::Cie {
  uint64_t code_alignment = 1;
  int64_t data_alignment = 1;
  uint64_t return_register = 0;
  uint8_t pointer_encoding = 0;
  bool has_augmentation_data = false;
  bool is_signal_frame = false;
  ByteReader instructions;
};

// Runs a function's instructions until its location passes the wanted address.
class CfiTable::Interpreter {
 public:
  Interpreter(const CfiTable& table, const Cie& cie, uint64_t start, uint64_t wanted, CfiRow& row)
      : table_(table), cie_(cie), location_(start), wanted_(wanted), row_(row) {}

  bool Run(ByteReader function_instructions) {
    row_ = CfiRow();
    row_.return_register = cie_.return_register;
    row_.is_signal_frame = cie_.is_signal_frame;
    if (!Execute(cie_.instructions)) return false;
    initial_ = row_;
    return Execute(function_instructions) && row_.return_register < kRegisterCount;
  }

 private:
  using Kind = RegisterRule::Kind;

  bool Execute(ByteReader instructions) {
    in_ = instructions;
    while (!in_.empty() && location_ <= wanted_) Step(in_.Fixed<uint8_t>());
    return in_.ok();
  }

  void Step(uint8_t byte) {
    const uint8_t operand = byte & 0x3f;
    switch (byte >= kAdvanceLoc ? byte & 0xc0 : byte) {
      case kAdvanceLoc:
        return Advance(operand);
      case kAdvanceLoc1:
        return Advance(in_.Fixed<uint8_t>());
      case kAdvanceLoc2:
        return Advance(in_.Fixed<uint16_t>());
      case kAdvanceLoc4:
        return Advance(in_.Fixed<uint32_t>());
      case kSetLoc:
        location_ = table_.ReadPointer(in_, cie_.pointer_encoding);
        return;
      case kOffset:
        return SetRule(operand, {Kind::kAtOffset, Scaled(in_.Varint()), {}});
      case kRestore:
        return Restore(operand);
      case kRememberState:
        if (remembered_.size() == kMaxRememberedStates) return in_.Fail();
        return remembered_.push_back(row_);
      case kRestoreState:
        if (remembered_.empty()) return in_.Fail();
        row_ = remembered_.back();
        return remembered_.pop_back();
      case kDefCfaOffset:
        row_.cfa_offset = static_cast<int64_t>(in_.Varint());
        return;
      case kDefCfaOffsetSf:
        row_.cfa_offset = SignedScaled();
        return;
      case kDefCfaExpression:
        row_.cfa_expression = Block();
        return;
      case kGnuArgsSize:
        in_.Varint();
        return;
      case kNop:
      case kNegateRaState:  // Authentication bits are stripped from every return address.
        return;
      default:
        return StepOnRegister(byte, in_.Varint());
    }
  }

  void StepOnRegister(uint8_t opcode, uint64_t number) {
    switch (opcode) {
      case kOffsetExtended:
        return SetRule(number, {Kind::kAtOffset, Scaled(in_.Varint()), {}});
      case kOffsetExtendedSf:
        return SetRule(number, {Kind::kAtOffset, SignedScaled(), {}});
      case kGnuNegativeOffsetExtended:
        return SetRule(number, {Kind::kAtOffset, Scaled(0 - in_.Varint()), {}});
      case kValOffset:
        return SetRule(number, {Kind::kIsOffset, Scaled(in_.Varint()), {}});
      case kValOffsetSf:
        return SetRule(number, {Kind::kIsOffset, SignedScaled(), {}});
      case kRestoreExtended:
        return Restore(number);
      case kUndefined:
        return SetRule(number, {Kind::kUndefined, 0, {}});
      case kSameValue:
        return SetRule(number, {});
      case kRegister:
        return SetRule(number, {Kind::kInRegister, static_cast<int64_t>(in_.Varint()), {}});
      case kExpression:
        return SetRule(number, {Kind::kAtExpression, 0, Block()});
      case kValExpression:
        return SetRule(number, {Kind::kIsExpression, 0, Block()});
      case kDefCfa:
        return SetCfa(number, static_cast<int64_t>(in_.Varint()));
      case kDefCfaSf:
        return SetCfa(number, SignedScaled());
      case kDefCfaRegister:
        return SetCfa(number, row_.cfa_offset);
      default:
        return in_.Fail();
    }
  }

  void Advance(uint64_t units) { location_ += units * cie_.code_alignment; }
  int64_t Scaled(uint64_t units) const {
    return static_cast<int64_t>(units * static_cast<uint64_t>(cie_.data_alignment));
  }
  int64_t SignedScaled() { return Scaled(static_cast<uint64_t>(in_.SignedLeb128())); }
  ByteReader Block() { return in_.Take(in_.Varint()); }

  // Vector registers play no part in finding frames.
  void SetRule(uint64_t number, const RegisterRule& rule) {
    if (number < kRegisterCount) row_.rules[number] = rule;
  }
  void Restore(uint64_t number) {
    if (number < kRegisterCount) row_.rules[number] = initial_.rules[number];
  }
  void SetCfa(uint64_t number, int64_t offset) {
    row_.cfa_register = number;
    row_.cfa_offset = offset;
    row_.cfa_expression = {};
  }

  const CfiTable& table_;
  const Cie& cie_;
  uint64_t location_;
  const uint64_t wanted_;
  CfiRow& row_;
  ByteReader in_;
  CfiRow initial_;
  std::vector<CfiRow> remembered_;
};

CfiTable::CfiTable(Flavor flavor, std::string bytes, uint64_t section_address)
    : flavor_(flavor), bytes_(std::move(bytes)), section_address_(section_address) {
  Cie cie;
  uint64_t cie_offset = ~uint64_t{0};
  bool cie_ok = false;
  Record record;
  for (uint64_t offset = 0; offset <= UINT32_MAX && ReadRecord(offset, record); offset = record.next_offset) {
    if (record.is_cie) continue;
    if (record.cie_offset != cie_offset) {
      cie_offset = record.cie_offset;
      cie_ok = ReadCie(cie_offset, cie);
    }
    if (!cie_ok) continue;
    const AddressRange range = ReadFdeHeader(record.body, cie);
    // Linkers leave the entries of discarded functions at address zero.
    if (!record.body.ok() || range.start == 0 || range.end <= range.start) continue;
    if (range.end - range.start > UINT32_MAX) continue;
    entries_.push_back(
        {range.start, static_cast<uint32_t>(range.end - range.start), static_cast<uint32_t>(offset)});
  }
  std::stable_sort(entries_.begin(), entries_.end(),
                   [](const Entry& a, const Entry& b) { return a.start < b.start; });
}

size_t CfiTable::CountUpTo(uint64_t address) const {
  const auto after =
      std::upper_bound(entries_.begin(), entries_.end(), address,
                       [](uint64_t wanted, const Entry& entry) { return wanted < entry.start; });
  return static_cast<size_t>(after - entries_.begin());
}

const CfiTable::Entry* CfiTable::Find(uint64_t address) const {
  const size_t count = CountUpTo(address);
  return count > 0 && entries_[count - 1].range().Contains(address) ? &entries_[count - 1] : nullptr;
}

bool CfiTable::FindRow(uint64_t address, CfiRow& row) const {
  const Entry* entry = Find(address);
  Record record;
  Cie cie;
  if (entry == nullptr || !ReadRecord(entry->section_offset, record) || !ReadCie(record.cie_offset, cie)) {
    return false;
  }
  ReadFdeHeader(record.body, cie);
  return Interpreter(*this, cie, entry->start, address, row).Run(record.body);
}

bool CfiTable::ReadRecord(uint64_t offset, Record& record) const {
  ByteReader in(bytes_);
  in.Skip(offset);
  uint64_t length = in.Fixed<uint32_t>();
  const bool is_64_bit = length == UINT32_MAX;
  if (is_64_bit) length = in.Fixed<uint64_t>();
  const uint64_t id_offset = bytes_.size() - in.remaining();
  record.body = in.Take(length);
  record.next_offset = id_offset + length;
  if (flavor_ == Flavor::kEhFrame) {
    const auto distance = record.body.Fixed<uint32_t>();
    record.is_cie = distance == 0;
    record.cie_offset = id_offset - distance;
  } else {
    record.cie_offset = is_64_bit ? record.body.Fixed<uint64_t>() : record.body.Fixed<uint32_t>();
    record.is_cie = record.cie_offset == (is_64_bit ? UINT64_MAX : UINT32_MAX);
  }
  return record.body.ok();  // The terminator, of length zero, fails here too.
}

bool CfiTable::ReadCie(uint64_t offset, Cie& cie) const {
  Record record;
  if (!ReadRecord(offset, record) || !record.is_cie) return false;
  ByteReader& in = record.body;
  cie = Cie();
  const auto version = in.Fixed<uint8_t>();
  const std::string augmentation = in.CString();
  if (version >= 4) in.Skip(2);  // Address and segment sizes.
  cie.code_alignment = in.Varint();
  cie.data_alignment = in.SignedLeb128();
  cie.return_register = version == 1 ? in.Fixed<uint8_t>() : in.Varint();
  cie.has_augmentation_data = !augmentation.empty() && augmentation[0] == 'z';
  if (!cie.has_augmentation_data && !augmentation.empty() && augmentation != "S") return false;
  ByteReader data = cie.has_augmentation_data ? in.Take(in.Varint()) : ByteReader();
  for (const char letter : augmentation) {
    if (letter == 'R') cie.pointer_encoding = data.Fixed<uint8_t>();
    if (letter == 'L') data.Skip(1);
    if (letter == 'P') ReadEncodedPointer(data, data.Fixed<uint8_t>(), 0);
    if (letter == 'S') cie.is_signal_frame = true;
  }
  cie.instructions = in;
  return in.ok() && data.ok();
}

AddressRange CfiTable::ReadFdeHeader(ByteReader& body, const Cie& cie) const {
  const uint64_t start = ReadPointer(body, cie.pointer_encoding);
  const uint64_t length = ReadEncodedPointer(body, cie.pointer_encoding, 0);
  if (cie.has_augmentation_data) body.Skip(body.Varint());
  return {start, start + length};
}

uint64_t CfiTable::ReadPointer(ByteReader& in, uint8_t encoding) const {
  return ReadEncodedPointer(in, encoding,
                            section_address_ + static_cast<uint64_t>(in.position() - bytes_.data()));
}

}  // namespace xprof

#include "target/unwind/cfi_table.h"

#include <algorithm>
#include <utility>

namespace xprof {

// A CIE or an FDE.
struct CfiTable::Record {
  bool is_cie = false;
  uint64_t cie_offset = 0;  // Of an FDE's CIE.
  uint64_t next_offset = 0;
  ByteReader body;  // What follows the length and the id.
};

CfiTable::CfiTable(Flavor flavor, std::string bytes, uint64_t section_address, unsigned word_bytes)
    : flavor_(flavor), bytes_(std::move(bytes)), section_address_(section_address), word_bytes_(word_bytes) {
  IndexFunctions();
  std::stable_sort(entries_.begin(), entries_.end(),
                   [](const Entry& a, const Entry& b) { return a.start < b.start; });
}

size_t CfiTable::CountUpTo(uint64_t link_address) const {
  const auto is_before = [](uint64_t wanted, const Entry& entry) { return wanted < entry.start; };
  const auto after = std::upper_bound(entries_.begin(), entries_.end(), link_address, is_before);
  return static_cast<size_t>(after - entries_.begin());
}

const CfiTable::Entry* CfiTable::Find(uint64_t link_address) const {
  const size_t count = CountUpTo(link_address);
  if (count == 0) return nullptr;
  const Entry& entry = entries_[count - 1];
  return entry.range().Contains(link_address) ? &entry : nullptr;
}

bool CfiTable::FindRow(uint64_t link_address, CfiRow& row) const {
  const Entry* entry = Find(link_address);
  Record record;
  if (entry == nullptr || !ReadRecord(entry->section_offset, record)) return false;

  CfiProgram program;
  if (!ReadCie(record.cie_offset, program.cie)) return false;
  program.function_start = ReadFdeHeader(record.body, program.cie).start;
  program.instructions = record.body;
  return RunCfiProgram(program, pointers(), link_address, row);
}

void CfiTable::IndexFunctions() {
  // Nearly every FDE has the same CIE as the one before it.
  Cie cie;
  uint64_t cie_offset = UINT64_MAX;
  bool is_cie_sound = false;

  Record record;
  while (record.next_offset <= UINT32_MAX) {
    const auto offset = static_cast<uint32_t>(record.next_offset);
    if (!ReadRecord(offset, record)) return;
    if (record.is_cie) continue;
    if (record.cie_offset != cie_offset) {
      cie_offset = record.cie_offset;
      is_cie_sound = ReadCie(cie_offset, cie);
    }
    if (!is_cie_sound) continue;

    const AddressRange range = ReadFdeHeader(record.body, cie);
    const bool is_discarded = range.start == 0;  // Linkers leave the entries of discarded functions there.
    const bool has_sound_length = range.end > range.start && range.end - range.start <= UINT32_MAX;
    if (record.body.ok() && !is_discarded && has_sound_length) {
      entries_.push_back({range.start, static_cast<uint32_t>(range.end - range.start), offset});
    }
  }
}

bool CfiTable::ReadRecord(uint64_t offset, Record& record) const {
  ByteReader in(bytes_);
  in.Skip(offset);
  uint64_t length = in.Fixed<uint32_t>();
  const bool is_dwarf64 = length == UINT32_MAX;
  if (is_dwarf64) length = in.Fixed<uint64_t>();

  const uint64_t id_offset = bytes_.size() - in.remaining();
  record.body = in.Take(length);
  record.next_offset = id_offset + length;
  if (flavor_ == Flavor::kEhFrame) {
    const auto distance_to_cie = record.body.Fixed<uint32_t>();
    record.is_cie = distance_to_cie == 0;
    record.cie_offset = id_offset - distance_to_cie;
  } else {
    record.cie_offset = is_dwarf64 ? record.body.Fixed<uint64_t>() : record.body.Fixed<uint32_t>();
    record.is_cie = record.cie_offset == (is_dwarf64 ? UINT64_MAX : UINT32_MAX);
  }
  return record.body.ok();  // The terminator, whose length is zero, fails here too.
}

bool CfiTable::ReadCie(uint64_t offset, Cie& cie) const {
  constexpr uint8_t kFirstVersionWithSizes = 4;
  constexpr uint64_t kAddressAndSegmentSizeBytes = 2;
  Record record;
  if (!ReadRecord(offset, record) || !record.is_cie) return false;

  ByteReader& body = record.body;
  const auto version = body.Fixed<uint8_t>();
  const std::string augmentation = body.CString();
  if (version >= kFirstVersionWithSizes) body.Skip(kAddressAndSegmentSizeBytes);

  cie = Cie();
  cie.code_alignment = body.Varint();
  cie.data_alignment = body.SignedLeb128();
  cie.return_register = version == 1 ? body.Fixed<uint8_t>() : body.Varint();
  if (!ReadAugmentation(augmentation, body, cie)) return false;
  cie.instructions = body;
  return body.ok();
}

// Each letter of the augmentation announces an extension. After a leading 'z', the extensions' data has a
// length, so unknown ones can be skipped.
bool CfiTable::ReadAugmentation(const std::string& augmentation, ByteReader& body, Cie& cie) const {
  cie.has_augmentation_data = !augmentation.empty() && augmentation[0] == 'z';
  if (!cie.has_augmentation_data) {
    cie.is_signal_frame = augmentation == "S";
    return augmentation.empty() || cie.is_signal_frame;
  }

  ByteReader data = body.Take(body.Varint());
  for (const char letter : augmentation) {
    if (letter == 'R') {
      cie.pointer_encoding = data.Fixed<uint8_t>();
    } else if (letter == 'S') {
      cie.is_signal_frame = true;
    } else if (letter == 'L') {  // How the pointer to each function's exception table is encoded.
      data.Skip(sizeof(uint8_t));
    } else if (letter == 'P') {  // The personality routine.
      const auto encoding = data.Fixed<uint8_t>();
      pointers().ReadNumber(data, encoding);
    }
  }
  return data.ok();
}

// Leaves `body` at the function's instructions.
AddressRange CfiTable::ReadFdeHeader(ByteReader& body, const Cie& cie) const {
  const uint64_t start = pointers().ReadPointer(body, cie.pointer_encoding);
  const uint64_t length = pointers().ReadNumber(body, cie.pointer_encoding);
  if (cie.has_augmentation_data) body.Skip(body.Varint());
  return {start, start + length};
}

}  // namespace xprof

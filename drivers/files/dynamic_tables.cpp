#include "drivers/files/dynamic_tables.h"

#include <algorithm>

#include "target/base/bytes.h"

namespace xprof {
namespace {

// Both kinds of hash table have words of 32 bits in either ELF class, but for GNU's Bloom filter.
using HashWord = uint32_t;

// The chains that follow have one word for each symbol.
struct ClassicHashHeader {
  HashWord bucket_count;
  HashWord chain_count;
};

// The Bloom filter, the buckets and the chains follow, in that order.
struct GnuHashHeader {
  HashWord bucket_count;
  HashWord first_hashed_symbol;
  HashWord bloom_word_count;
  HashWord bloom_shift;
};

}  // namespace

bool DynamicTableReader::Read(const ElfSegment& dynamic, uint64_t address, DynamicTables& tables) const {
  constexpr uint64_t kMostEntries = 4096;
  const uint64_t entry_bytes = layout_.format.SizeOf<ElfDynamicEntry>();
  const uint64_t count = std::min<uint64_t>(dynamic.p_filesz / entry_bytes, kMostEntries);
  const std::string entries = memory_.Read(address, count * entry_bytes);

  tables = {};
  ByteReader in(entries);
  while (!in.empty()) {
    const auto entry = layout_.format.Read<ElfDynamicEntry>(in);
    if (entry.d_tag == DT_NULL) break;
    if (entry.d_tag == DT_SYMTAB) tables.symbols_link_address = LinkAddressOf(entry.d_un.d_ptr);
    if (entry.d_tag == DT_STRTAB) tables.strings_link_address = LinkAddressOf(entry.d_un.d_ptr);
    if (entry.d_tag == DT_HASH) tables.hash_link_address = LinkAddressOf(entry.d_un.d_ptr);
    if (entry.d_tag == DT_GNU_HASH) tables.gnu_hash_link_address = LinkAddressOf(entry.d_un.d_ptr);
    if (entry.d_tag == DT_STRSZ) tables.strings_bytes = entry.d_un.d_val;
    if (entry.d_tag == DT_SONAME) tables.soname_index = entry.d_un.d_val;
  }
  return IsInFile(tables.symbols_link_address) && IsInFile(tables.strings_link_address) &&
         tables.strings_bytes > 0;
}

std::string DynamicTableReader::ReadSoname(const DynamicTables& tables) const {
  constexpr uint64_t kLongestName = 256;
  if (tables.soname_index == 0) return {};
  const std::string bytes = ReadLinked(tables.strings_link_address + tables.soname_index, kLongestName);
  return ByteReader(bytes).CString();
}

// The dynamic section has no size for the symbol table. Only the hash tables tell.
uint64_t DynamicTableReader::CountSymbols(const DynamicTables& tables) const {
  if (tables.gnu_hash_link_address != 0) return CountSymbolsOfGnuHash(tables.gnu_hash_link_address);
  if (tables.hash_link_address == 0) return 0;
  const std::string header = ReadLinked(tables.hash_link_address, sizeof(ClassicHashHeader));
  return ByteReader(header).Fixed<ClassicHashHeader>().chain_count;
}

bool DynamicTableReader::IsInFile(uint64_t link_address) const {
  uint64_t file_offset = 0;
  uint64_t available = 0;
  return link_address != 0 && layout_.AddressToOffset(link_address, file_offset, available);
}

// glibc adds the load bias to the pointers of the dynamic section, and other loaders do not.
uint64_t DynamicTableReader::LinkAddressOf(uint64_t pointer) const {
  return IsInFile(pointer) ? pointer : pointer - placement_.base();
}

std::string DynamicTableReader::ReadLinked(uint64_t link_address, uint64_t size) const {
  constexpr uint64_t kLargestTableBytes = uint64_t{16} << 20;
  uint64_t file_offset = 0;
  uint64_t available = 0;
  if (!layout_.AddressToOffset(link_address, file_offset, available)) return {};
  const uint64_t address = placement_.AddressOf(file_offset, link_address);
  return memory_.Read(address, std::min({size, available, kLargestTableBytes}));
}

// Each bucket holds the first symbol of its chain, and a chain ends at an odd word. So the last symbol is at
// the end of the chain that starts last.
uint64_t DynamicTableReader::CountSymbolsOfGnuHash(uint64_t link_address) const {
  constexpr uint64_t kLongestChain = 4096;
  constexpr uint64_t kWordBytes = sizeof(HashWord);

  const std::string header_bytes = ReadLinked(link_address, sizeof(GnuHashHeader));
  const auto header = ByteReader(header_bytes).Fixed<GnuHashHeader>();
  const uint64_t bloom_bytes = uint64_t{header.bloom_word_count} * layout_.format.word_bytes();
  const uint64_t buckets_link_address = link_address + sizeof header + bloom_bytes;
  const uint64_t buckets_bytes = header.bucket_count * kWordBytes;

  const std::string buckets = ReadLinked(buckets_link_address, buckets_bytes);
  uint64_t last_symbol = 0;
  ByteReader bucket_reader(buckets);
  while (!bucket_reader.empty())
    last_symbol = std::max<uint64_t>(last_symbol, bucket_reader.Fixed<HashWord>());
  if (last_symbol < header.first_hashed_symbol) return header.first_hashed_symbol;

  const uint64_t chain_link_address =
      buckets_link_address + buckets_bytes + (last_symbol - header.first_hashed_symbol) * kWordBytes;
  const std::string chain = ReadLinked(chain_link_address, kLongestChain * kWordBytes);
  ByteReader chain_reader(chain);
  while (!chain_reader.empty()) {
    const bool ends_chain = chain_reader.Fixed<HashWord>() % 2 == 1;
    if (ends_chain) break;
    ++last_symbol;
  }
  return last_symbol + 1;
}

}  // namespace xprof

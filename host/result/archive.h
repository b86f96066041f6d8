// A result in one file: an SQLite archive, which `sqlite3 -Ax` also unpacks.
#pragma once

#include "host/result/image_symbols.h"
#include "host/result/result_dir.h"

namespace xprof {

// `symbols` take the place of those that the result has stored. Without `includes_source`, the archive has
// names and line numbers, but no source text and no machine code.
void WriteArchive(const ResultDir& result, SymbolsByIdentity symbols, bool includes_source,
                  const fs::path& path);

// The archive is not trusted. Whatever could not be a file of a result is passed over.
void UnpackArchive(const fs::path& archive, const fs::path& directory);

}  // namespace xprof

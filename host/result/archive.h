// A result in one file: an SQLite archive, which `sqlite3 -Ax` also unpacks.
#pragma once

#include "host/result/image_symbols.h"
#include "host/result/result_dir.h"

namespace xprof {

void WriteArchive(const ResultDir& result, SymbolsByIdentity symbols, bool includes_source,
                  const fs::path& path);
void UnpackArchive(const fs::path& archive, const fs::path& directory);

}  // namespace xprof

#include "host/export/gzip_writer.h"

#include <new>

namespace xprof {

GzipWriter::GzipWriter(Output& out) : out_(out) {
  constexpr int kGzipWrapper = 16;  // Added to the window bits, it replaces zlib's own header and trailer.
  constexpr int kDefaultMemoryLevel = 8;
  const int status = deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kGzipWrapper,
                                  kDefaultMemoryLevel, Z_DEFAULT_STRATEGY);
  if (status != Z_OK) throw std::bad_alloc();
}

void GzipWriter::Compress(std::string_view bytes, int flush_mode) {
  // zlib only reads its input, though the pointer is not declared const.
  stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream_.avail_in = static_cast<uInt>(bytes.size());

  // A full block means that there may be more to come.
  do {
    char block[64 << 10];
    stream_.next_out = reinterpret_cast<Bytef*>(block);
    stream_.avail_out = sizeof block;
    deflate(&stream_, flush_mode);
    out_.Write({block, sizeof block - stream_.avail_out});
  } while (stream_.avail_out == 0);
}

}  // namespace xprof

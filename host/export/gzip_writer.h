// Compresses a stream of bytes into an Output, in the format of gzip.
#pragma once

#include <zlib.h>

#include <string_view>

#include "host/report/output.h"

namespace xprof {

class GzipWriter {
 public:
  explicit GzipWriter(Output& out);
  GzipWriter(const GzipWriter&) = delete;
  GzipWriter& operator=(const GzipWriter&) = delete;
  ~GzipWriter() { deflateEnd(&stream_); }

  void Write(std::string_view bytes) { Compress(bytes, Z_NO_FLUSH); }
  // Also ends the stream.
  void WriteLast(std::string_view bytes) { Compress(bytes, Z_FINISH); }

 private:
  void Compress(std::string_view bytes, int flush_mode);

  Output& out_;
  z_stream stream_{};
};

}  // namespace xprof

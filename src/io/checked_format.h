// The container of the manifest and of every file of a segment. Little-endian:
//
//   page 0     FileHeader, then zeros
//   sections   each starts on a page and is padded with zeros to the next
//   trailer    u64 count | Extent of each section | u64 count | u32 checksum of each page above
//   footer     u64 offset of the trailer | u64 seal
//
// Checksums sit apart from the data so that a section can be mapped and used as it is. The seal is
// the hash of the trailer; it therefore covers the whole file, and serves as its identity.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"

namespace winnow {

inline constexpr std::size_t kPageBytes = 4096;
inline constexpr std::array<char, 8> kFileMagic = {'w', 'i', 'n', 'n', 'o', 'w', '\r', '\n'};

// What a file holds, and the version of that layout.
struct FileFormat {
  std::array<char, 4> kind;
  std::uint32_t version;
};

struct FileHeader {
  std::array<char, 8> magic;
  FileFormat format;
};

struct Extent {
  std::uint64_t offset;
  std::uint64_t size;
};

struct FileFooter {
  std::uint64_t trailer_offset;
  std::uint64_t seal;
};

// A page that moved fails too, since each checksum has its own place in the trailer.
inline std::uint32_t PageChecksum(Bytes page) { return static_cast<std::uint32_t>(Hash(page)); }

}  // namespace winnow

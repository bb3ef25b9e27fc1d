#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "io/file_system.h"
#include "table/schema.h"
#include "table/segment_files.h"

namespace winnow {

struct TableEntry {
  Schema schema;
  std::int64_t next_id = 0;
  std::vector<SegmentFiles> segments;  // Oldest first.
};

// What a data folder holds. A file that it does not name is garbage. It is only ever replaced
// whole, so every change is all or nothing.
//
// The file has one section, in which a list is a u64 count and then its elements:
//   u64 next file number | list of tables
//   table    list of name bytes | u32 dimension | u8 metric | u8 quantization | u32 m |
//            u32 ef_construction | i64 next id | list of segments
//   segment  i64 first id | u32 rows | file of vectors | file of codes | u8 has graph | [its file]
//   file     u64 number | u64 seal
struct Manifest {
  std::uint64_t next_file_number = 1;
  std::map<std::string, TableEntry, std::less<>> tables;
};

inline constexpr std::string_view kManifestName = "MANIFEST";
inline constexpr std::string_view kNewManifestName = "MANIFEST.new";

Result<Manifest> ReadManifest(FileSystem& files, const std::string& folder);

// Writes the next manifest beside the current one, and makes it and the names of all new files
// durable. This changes nothing yet.
Result<void> StageManifest(FileSystem& files, const std::string& folder, const Manifest& manifest);

// Makes the staged manifest the current one, durably. After a failure it may be either.
Result<void> InstallManifest(FileSystem& files, const std::string& folder);

}  // namespace winnow

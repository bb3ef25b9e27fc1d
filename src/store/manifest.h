#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "io/file_system.h"
#include "table/live_table.h"

namespace winnow {

struct SegmentEntry {
  SegmentFiles files;
  std::optional<StoredFile> changes;
};

struct TableEntry {
  Table definition;
  // The segments hold every write up to this, and maybe the deletes and patches of later ones. The
  // log has all of those, and applying them a second time does no harm.
  Sequence flushed = 0;
  std::int64_t next_serial = 0;
  std::vector<SegmentEntry> segments;  // Oldest first.
};

// A log file that has bodies, and the positions from its first record to the end of its last body.
struct BodyFile {
  std::uint64_t number;
  std::uint64_t begin;
  std::uint64_t end;

  [[nodiscard]] std::uint64_t bytes() const { return end - begin; }
};

// What a data folder holds besides its log. It is only ever replaced whole.
//
// The file has one section, in which a list is a u64 count and then its elements:
//   u64 sequence | u64 next file number | u64 last table id | u64 log position | list of BodyFile
//   | list of tables
//   table    definition | u64 flushed | i64 next serial | list of segments
//   segment  its files | u8 has changes | [their file]
struct Manifest {
  Sequence sequence = 0;  // The list of tables and their definitions are as of this batch.
  std::uint64_t next_file_number = 1;
  TableId last_table_id = 0;
  std::uint64_t log_position = 0;         // No later record has a lower one.
  std::vector<BodyFile> body_files = {};  // Those that recovery does not read, by number.
  std::map<TableId, TableEntry> tables;

  // The first batch that recovery needs from the log.
  [[nodiscard]] Sequence replay_from() const;
  // How far a table is flushed, which need not be here yet.
  [[nodiscard]] Sequence FlushedOf(const LiveTable& table) const;
  [[nodiscard]] std::vector<StoredFile> AllFiles() const;

  void Write(ByteWriter& out) const;
  static Manifest Read(ByteReader& in);
};

inline constexpr FileFormat kManifestFormat{{'m', 'a', 'n', 'i'}, 3};
inline constexpr std::string_view kManifestName = "MANIFEST";
inline constexpr std::string_view kNewManifestName = "MANIFEST.new";
// An empty file that is there until a restore has written the manifest.
inline constexpr std::string_view kRestoringName = "RESTORING";

Result<Manifest> ReadManifest(FileSystem& files, const std::string& folder);

// Writes the next manifest beside the current one, and makes its contents durable. This changes
// nothing yet.
Result<void> StageManifest(FileSystem& files, const std::string& folder, const Manifest& manifest);

// Makes the names of all new files durable, and then the staged manifest the current one. After a
// failure it may be either.
Result<void> InstallManifest(FileSystem& files, const std::string& folder);

}  // namespace winnow
